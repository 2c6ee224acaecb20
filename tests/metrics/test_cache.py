import weakref

import numpy as np
import pytest

from wordtone.errors import DataError
from wordtone.metrics import cache
from wordtone.metrics.cache import features


class Counting:
    def __init__(self, name="means"):
        self.name, self.seen = name, 0

    def __call__(self, pictures):
        self.seen += len(pictures)
        return np.array([[one.mean(), *one.shape[:2]] for one in pictures])


def greys(*levels, shape=(2, 6, 3)):
    return (np.full(shape, level, np.uint8) for level in levels)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "location", lambda: tmp_path / "cache" / "features.sqlite")


def test_a_larger_run_computes_only_what_is_new():
    means = Counting()
    features(means, greys(*range(10)), reference=True)
    assert features(means, greys(*range(25, -1, -1), 3), reference=True)[:, 0].tolist() == [*range(25, -1, -1), 3]
    assert means.seen == 26


def test_an_interrupted_run_is_kept():
    def interrupted():
        yield from greys(*range(2 * cache.BATCH + 1))
        raise KeyboardInterrupt

    means = Counting()
    with pytest.raises(KeyboardInterrupt):
        features(means, interrupted())
    features(means, greys(*range(30)))
    assert means.seen == 30


def test_the_key_holds_the_extractor_and_the_shape():
    features(Counting(), greys(1))
    features(other := Counting("other"), greys(1))
    assert other.seen == 1
    assert features(Counting(), greys(1, shape=(6, 2, 3))).tolist() == [[1, 6, 2]]


def test_old_results_go_and_references_stay(monkeypatch):
    monkeypatch.setattr(cache, "KEPT_RESULTS", 4)
    means = Counting()
    features(means, greys(0, 1))
    features(means, greys(0), reference=True)
    features(means, greys(*range(2, 20)))
    means.seen = 0
    features(means, greys(0, 19))
    assert means.seen == 0
    features(means, greys(1))
    assert means.seen == 1


def test_pictures_are_not_held():
    alive, most = [], []

    def watched():
        for picture in greys(*range(100)):
            alive.append(weakref.ref(picture))
            most.append(sum(one() is not None for one in alive))
            yield picture

    assert len(features(Counting(), watched())) == 100
    assert max(most) <= 2 * cache.BATCH


def test_a_damaged_cache_is_named():
    cache.location().parent.mkdir()
    cache.location().write_text("not a database" * 100)
    with pytest.raises(DataError, match=r"safe to delete .*features\.sqlite"):
        features(Counting(), greys(1))
