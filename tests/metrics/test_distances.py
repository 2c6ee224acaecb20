import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.inception import InceptionScore
from torchmetrics.image.kid import KernelInceptionDistance

from wordtone.metrics.distances import fid, inception_score, kid
from wordtone.metrics.scores import Score

pytestmark = pytest.mark.filterwarnings("ignore:Metric")


def samples(seed, count, other, width=12):
    rng = np.random.default_rng(seed)
    return rng.normal(0.3, 1.4, (count, width)) @ rng.normal(size=(width, width)) / 3, rng.normal(size=(other, width))


def library(metric, made, real=None, **options):
    features = torch.nn.Identity()
    features.num_features = made.shape[1]
    scorer = metric(feature=features, **options)
    if real is None:
        scorer.update(torch.from_numpy(made))
    else:
        scorer.update(torch.from_numpy(made), real=False)
        scorer.update(torch.from_numpy(real), real=True)
    return scorer.compute()


@given(st.integers(0, 99), st.integers(2, 40), st.integers(2, 40))
def test_fid_agrees_with_torchmetrics(seed, count, other):
    made, real = samples(seed, count, other)
    assert fid(made, real).value == pytest.approx(library(FrechetInceptionDistance, made, real).item(), rel=1e-5)


@pytest.mark.parametrize("count", [2, 30, 600])
def test_kid_agrees_with_torchmetrics(count):
    made, real = samples(0, count, count)
    wanted = library(KernelInceptionDistance, made, real, subsets=1, subset_size=count)[0].item()
    assert kid(made, real).value == pytest.approx(1000 * wanted)


@pytest.mark.filterwarnings("ignore:std")
def test_inception_score_agrees_with_torchmetrics():
    logits = 3 * samples(0, 50, 2)[0]
    assert inception_score(logits).value == pytest.approx(library(InceptionScore, logits, splits=1)[0].item())


@given(st.integers(0, 99), st.integers(2, 600))
def test_a_sample_is_no_distance_from_itself(seed, count):
    made = samples(seed, count, 2)[0]
    for distance in (fid, kid):
        assert distance(made, made, paired=True)[:3] == pytest.approx((0, 0, 0), abs=1e-6)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("count", "width"), [(100, 6), (25, 60)])
@pytest.mark.parametrize("distance", [fid, kid, lambda made, real, paired: inception_score(made)])
def test_an_interval_is_as_wide_as_the_spread_between_samples(distance, count, width, paired):
    rng, scale, scores = np.random.default_rng(0), np.arange(1, width + 1) ** -0.7, []
    for _ in range(80):
        real, noise = rng.normal(size=(2, count, width)) * scale
        scores.append(distance(1.2 * (real + 0.3 * noise if paired else noise) + 0.5 * scale, real, paired=paired))
    values, _, highs, _ = np.array(scores).T
    assert np.mean(highs - values) / 2 == pytest.approx(values.std(), rel=0.3)


def test_the_interval_of_a_mean_is_students():
    assert Score.mean([1, 2, 3]) == pytest.approx((2, 2 - 2.4841, 2 + 2.4841, 3), abs=1e-4)
    assert Score.mean([4]) == (4, None, None, 1)
    assert Score.mean([np.inf, 3]) == (np.inf, None, None, 2)
