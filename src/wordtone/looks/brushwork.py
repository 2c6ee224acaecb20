"""The part of a look that repaints a picture."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from wordtone.errors import LookError
from wordtone.looks.texture import check_range

CODE = 384  # numbers in a texture code
NOISE = 4  # planes of chance that the painter takes


def check_stroke_size(size: float) -> None:
    check_range("the stroke size", size, 0.5, 4)


@dataclass(frozen=True)
class Brushwork:
    """`amount` blends from the photo (0) to the painting (1). `size` scales the strokes."""

    code: tuple[float, ...] = field(repr=False)
    amount: float = 1.0
    size: float = 1.0
    model: Path | None = None  # the folder of its painter, or None for the shipped one

    def __post_init__(self) -> None:
        if len(self.code) != CODE or not all(math.isfinite(number) for number in self.code):
            raise LookError(f"a texture code is {CODE} numbers")
        check_range("the amount of brushwork", self.amount, 0, 1)
        check_stroke_size(self.size)
