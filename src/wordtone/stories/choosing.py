"""Choosing pictures and their places together, as one assignment."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from wordtone.models.siglip import Rows

FITS = 0.045  # the least score for which a scene gets a picture unasked
_SAME = 0.96  # pictures that are nearer than this are copies, or shots from one burst
_DRIFT = 0.02  # what a picture loses of its score by lying a whole stretch from its even place


def shortlist(scores: Rows, rows: Rows, used: Rows, size: int) -> list[int]:
    """Each scene's `size` best pictures, with one of each set of copies and none that is like a `used` one."""
    depth = size
    while True:
        best = np.unique(np.argsort(-scores, axis=1, kind="stable")[:, :depth])
        best = best[np.argsort(-scores[:, best].max(0, initial=-1), kind="stable")]
        candidates, kept = rows[best], []
        free = (candidates @ used.T).max(1, initial=0) < _SAME
        for n, picture in enumerate(best.tolist()):
            if free[n]:
                kept.append(picture)
                free[n:] &= candidates[n:] @ candidates[n] < _SAME
        if len(kept) >= size or depth >= len(rows):
            return kept
        depth *= 4


def assign(scores: Rows, places: Sequence[float], taken: Collection[int], count: int | None) -> dict[int, int]:
    """A picture, which is a column of `scores`, for `count` of the scenes that are not `taken`, or all that have a fit.

    `places` says how far through the text each scene is, from 0 to 1.
    """
    scenes, pictures = scores.shape
    is_taken = np.isin(np.arange(scenes), list(taken))
    # Beside the pictures, each scene has a column of its own, which stands for leaving it bare.
    bare = np.where(np.eye(scenes, dtype=bool), 0.0, np.inf)
    if count is None:
        costs = np.hstack([FITS - scores, bare])
    else:
        # The text has an even stretch for each picture. Each stretch claims one scene's bare column, the nearer the
        # cheaper, and so drives that scene to a picture. A picture costs more than 0, so no other scene takes one.
        slots = min(count, scenes - len(taken), pictures) + len(taken)
        drift = _DRIFT * (np.asarray(places) * slots - np.arange(slots)[:, None] - 0.5) ** 2
        claims = np.hstack([np.full((slots, pictures), np.inf), drift - is_taken * (drift.sum() + 4 * slots)])
        # A scene that is taken has no row, but its column is sure to be claimed, so that the others keep away from it.
        costs = np.vstack([np.hstack([2 - scores, bare]), claims])
    open_rows = np.flatnonzero(np.pad(~is_taken, (0, len(costs) - scenes), constant_values=True))
    rows, columns = linear_sum_assignment(costs[open_rows])
    return {int(row): int(column) for row, column in zip(open_rows[rows], columns, strict=True) if column < pictures}
