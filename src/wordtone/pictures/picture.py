"""The one form that a picture has in memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordtone.errors import PictureError
from wordtone.pictures.metadata import Metadata

Pixels = NDArray[Any]

MAX_PIXELS = 250_000_000

_BLOCK = 1 << 18  # values converted at a time, so that no full-size temporary array is made


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture in its own colour space. `dataclasses.replace(picture, pixels=...)` keeps the rest."""

    pixels: Pixels = field(repr=False)
    """H x W x 3 RGB, or H x W x 4 with straight alpha. C-contiguous uint8, uint16, or float32 in 0..1."""
    profile: bytes | None = field(default=None, repr=False)
    """A matrix ICC profile, or None for sRGB."""
    metadata: Metadata = field(default_factory=Metadata, repr=False)

    def __post_init__(self) -> None:
        shape, dtype = self.pixels.shape, self.pixels.dtype
        if len(shape) != 3 or shape[2] not in (3, 4) or 0 in shape or dtype not in (np.uint8, np.uint16, np.float32):
            raise PictureError(
                f"expected H x W x 3 or H x W x 4 pixels of uint8, uint16 or float32, got shape {shape} of {dtype}"
            )
        object.__setattr__(self, "pixels", np.ascontiguousarray(self.pixels))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] == 4)


def white_level(dtype: DTypeLike) -> int:
    """The value that stands for white, and for opaque, in pixels of this type."""
    kind = np.dtype(dtype)
    return 1 if kind.kind == "f" else (1 << 8 * kind.itemsize) - 1


def as_depth(pixels: Pixels, dtype: DTypeLike) -> Pixels:
    """The same picture in another number type, rounded and clipped if need be. No copy if the type is the same."""
    source, target = white_level(pixels.dtype), white_level(dtype)
    if source == target:
        return pixels.astype(dtype, copy=False)
    values = pixels.reshape(-1)
    result = np.empty(values.shape, dtype)
    for start in range(0, values.size, _BLOCK):
        block = values[start : start + _BLOCK].astype(np.float32)
        block *= target
        block /= source
        result[start : start + _BLOCK] = block if target == 1 else np.rint(block.clip(0, target))
    return result.reshape(pixels.shape)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PictureError(f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")


def in_unit_range(pixels: Pixels) -> Pixels:
    """Floating-point pixels as float32 in 0..1. The slight overshoot that resampling leaves is clipped."""
    low, high = float(pixels.min()), float(pixels.max())
    if not (low >= -0.05 and high <= 1.25):
        raise PictureError(f"expected floating-point values from 0 to 1, got {low:g} to {high:g}")
    pixels = as_depth(pixels, np.float32)
    return pixels.clip(0, 1) if low < 0 or high > 1 else pixels
