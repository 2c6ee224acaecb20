"""What a colour table cannot express: local contrast or glow, and grain."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Self

from wordtone.errors import LookError


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Refuse anything but a number from `low` to `high`."""
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise LookError(f"{name} must be a number from {low} to {high}, not {value!r}")


@dataclass(frozen=True)
class Texture:
    """`clarity` runs from -1 (a soft glow) to 1 (local contrast), `grain` from 0 to 1. `seed` picks the grain."""

    clarity: float = 0.0
    grain: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("clarity", self.clarity, -1, 1)
        check_range("grain", self.grain, 0, 1)
        if not isinstance(self.seed, Integral):
            raise LookError(f"seed must be a whole number, not {self.seed!r}")

    def __bool__(self) -> bool:
        return bool(self.clarity or self.grain)

    def scaled(self, amount: float) -> Self:
        """This texture, `amount` times as strong, as far as its ranges go."""
        return replace(self, clarity=max(-1.0, min(self.clarity * amount, 1.0)), grain=min(self.grain * amount, 1.0))
