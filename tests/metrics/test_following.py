import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from wordtone.errors import DataError
from wordtone.metrics.change import Change
from wordtone.metrics.following import colour_agreement, mood_separation, wrong_texts


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=12))
def test_a_wrong_text_is_never_the_right_one(texts):
    assume(len(set(texts)) > 1)
    assert all(texts[other] != text for text, other in zip(texts, wrong_texts(texts), strict=True))


def test_different_texts_are_each_used_once_and_one_text_is_refused():
    assert wrong_texts("abcd") == [1, 2, 3, 0]
    with pytest.raises(DataError, match="two different texts"):
        wrong_texts("aaa")


@given(st.integers(0, 99))
def test_colour_agreement_is_spearmans(seed):
    moves, noise = np.random.default_rng(seed).integers(0, 9, (2, 60, 3))
    score, each = colour_agreement(moves, moves + noise)
    assert each == pytest.approx([spearmanr(moves[:, axis], (moves + noise)[:, axis])[0] for axis in range(3)])
    assert score.value == pytest.approx(each.mean()) and score.sign == 1


def test_no_move_agrees_with_nothing():
    score = colour_agreement(np.zeros((9, 3)), np.arange(27).reshape(9, 3))[0]
    assert (score.value, score.sign) == (0, 0)


def test_mood_separation_counts_pairs_in_the_right_order():
    glad, low = ([Change(gain, 0, 0, gain, 0, 0, 0) for gain in gains] for gains in ([1, 3], [0, 2]))
    assert mood_separation(glad, low) == 0.75
