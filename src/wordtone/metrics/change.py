"""How a restyled picture differs from its original."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from skimage.color import rgb2lab
from skimage.filters import sobel

Bytes = NDArray[np.uint8]

# Each direction is the sign of a change in one of the mean L, a, b and chroma.
DIRECTIONS = {
    **{"darker": ("lightness", -1), "lighter": ("lightness", 1), "muted": ("chroma", -1), "vivid": ("chroma", 1)},
    **{"cooler": ("b", -1), "warmer": ("b", 1), "greener": ("a", -1), "redder": ("a", 1)},
}


class Change(NamedTuple):
    """The first four are the move: changes in the picture's mean CIELAB values."""

    lightness: float
    a: float
    b: float
    chroma: float
    distance: float  # the mean CIE76 difference
    edges: float  # the correlation of Sobel magnitudes
    clipped: float  # the gain in the share of pixels with a channel at 0 or 255

    def along(self, direction: str) -> float:
        name, sign = DIRECTIONS[direction]
        return float(sign * getattr(self, name))


def lab(pixels: Bytes) -> NDArray[np.float32]:
    values: NDArray[np.float32] = rgb2lab(pixels / np.float32(255))
    return values


def mean_colour(pixels: Bytes) -> NDArray[np.float64]:
    """L, a and b."""
    mean: NDArray[np.float64] = lab(pixels).reshape(-1, 3).mean(0, np.float64)
    return mean


def difference(one: Bytes, other: Bytes) -> float:
    """The mean ΔE."""
    return _distance(lab(one), lab(other))


def _distance(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    return float(np.linalg.norm(one - other, axis=2).mean())


def change(before: Bytes, after: Bytes) -> Change:
    """Both are H x W x 3 in sRGB."""
    old, new = lab(before), lab(after)
    chroma = [np.hypot(values[..., 1], values[..., 2]).mean() for values in (old, new)]
    clipped = [((pixels == 0) | (pixels == 255)).any(2).mean() for pixels in (before, after)]
    edges = np.corrcoef(sobel(old[..., 0]).ravel(), sobel(new[..., 0]).ravel())[0, 1]
    move, distance = (new - old).mean((0, 1), np.float64), _distance(new, old)
    return Change(*map(float, [*move, chroma[1] - chroma[0], distance, edges, clipped[1] - clipped[0]]))


def hue_difference(before: Bytes, after: Bytes) -> float:
    """The mean CIELAB ΔH: what is left of a colour difference once lightness and chroma are taken out."""
    old, new = lab(before)[..., 1:], lab(after)[..., 1:]
    chroma = np.linalg.norm(new, axis=-1) - np.linalg.norm(old, axis=-1)
    return float(np.sqrt(np.maximum(np.square(new - old).sum(-1) - chroma**2, 0)).mean())
