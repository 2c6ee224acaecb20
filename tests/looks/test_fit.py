import numpy as np

from wordtone.looks import identity, lookup
from wordtone.looks.fit import fit_table

COLOURS = np.random.default_rng(0).random((3000, 3), np.float32)
EVEN = np.ones(len(COLOURS), np.float32)


def graded(colours):
    return 0.1 + 0.8 * (0.7 * colours + 0.3 * np.roll(colours, 1, -1)) ** 1.4


def test_no_change_gives_the_identity():
    np.testing.assert_allclose(fit_table(COLOURS, COLOURS, EVEN), identity(), atol=1e-6)


def test_a_smooth_grade_is_recovered_within_a_level():
    table = fit_table(COLOURS, graded(COLOURS), EVEN)
    assert np.abs(lookup(table, COLOURS[::-1] ** 2) - graded(COLOURS[::-1] ** 2)).mean() < 1 / 255


def test_colours_of_no_weight_have_no_say():
    after, weight = graded(COLOURS), EVEN.copy()
    after[::2], weight[::2] = 0, 0
    assert np.abs(fit_table(COLOURS, after, weight) - graded(identity())).mean() < 1 / 255


def test_a_harsh_grade_does_not_reach_black_or_white():
    table = fit_table(COLOURS, 3 * COLOURS - 1, EVEN)
    assert table.min() > 2 / 255 and table.max() < 253 / 255
