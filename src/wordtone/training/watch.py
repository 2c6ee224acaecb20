"""Telling when a run has gone wrong."""

import math
from dataclasses import dataclass

from wordtone.errors import DataError
from wordtone.training.recipe import VARIETY

_SOARING, _SOARING_STEPS = 100, 20  # losses so many times the first step's, for so many steps
_WORSE, _WORSE_REVIEWS = 2, 2  # a score so many times that of knowing nothing, at so many reviews
_NARROW, _COPIES, _NARROW_REVIEWS = 0.15, 0.01, 3  # a share of the widest variety yet, or next to none at all


class RunStoppedError(DataError):
    """A run that diverged or collapsed."""


@dataclass
class Watch:
    """It is kept in the checkpoint, so a resumed run stops at the step where an unbroken one would."""

    first_losses: float = 0
    first_score: float = 0
    widest: float = 0
    soaring: int = 0  # steps in a row
    worse: int = 0  # reviews in a row
    narrow: int = 0

    @property
    def doubtful(self) -> bool:
        return bool(self.worse or self.narrow)

    def losses(self, losses: dict[str, float]) -> str | None:
        """What has gone wrong, if it is now certain."""
        size = sum(map(abs, losses.values()))
        self.first_losses = self.first_losses or max(1, size)
        self.soaring = self.soaring + 1 if size > _SOARING * self.first_losses else 0
        if self.soaring >= _SOARING_STEPS:
            return f"diverged: its losses have grown from {self.first_losses:.3g} to {size:.3g}"
        return None

    def scores(self, scores: dict[str, float], poor: float, *, last: bool = False) -> str | None:
        """The same, from a review. After the `last` one there is no chance to recover."""
        if not scores:
            return None
        name, score = next(iter(scores.items()))
        wide = scores.get(VARIETY, math.inf)
        if not self.first_score:  # a new network's results may well be alike
            self.first_score, self.widest = max(poor, score), min(1, wide)
            return None
        self.widest = max(self.widest, min(1, wide))
        self.worse = 0 if score <= _WORSE * self.first_score else self.worse + 1
        self.narrow = 0 if wide >= max(_COPIES, _NARROW * self.widest) else self.narrow + 1
        if self.worse >= (1 if last else _WORSE_REVIEWS):
            return f"diverged: its {name} score is {score:.3g}, where {self.first_score:.3g} is poor"
        if self.narrow >= _NARROW_REVIEWS:
            return f"collapsed: its results differ from each other {wide:.1%} as much as real ones do"
        return None
