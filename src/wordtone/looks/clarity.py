"""Local contrast and glow, worked out on a small sample of the picture.

Both come out as two smooth maps, `gain` and `bias`: a pixel's lightness moves by `gain * lightness + bias`. The maps
enlarge to any size, and the detail comes from the full-size lightness, so the result is sharp.
"""

import numpy as np

from wordtone.looks.table import Floats

SAMPLE_SIDE = 160

_RADIUS = 3
_CONTRAST = 1.1
_EDGE_VARIANCE = 0.07**2  # Lightness that varies more than this is an edge, where added contrast would make a halo.
_GLOW = 0.45


def _blur(layers: Floats) -> Floats:
    """A box blur over the last two axes."""
    for _ in range(2):
        width = layers.shape[-2]
        padded = layers.take(np.arange(-_RADIUS, width + _RADIUS), axis=-2, mode="clip")
        total = padded[..., :width, :].copy()
        for start in range(1, 2 * _RADIUS + 1):
            total += padded[..., start : start + width, :]
        layers = (total * np.float32(1 / (2 * _RADIUS + 1))).swapaxes(-1, -2)
    return layers


def clarity_maps(lightness: Floats, weight: Floats, clarity: float) -> Floats:
    """`gain` and `bias`, stacked, for a sample whose `weight` is 1 where it is visible and 0 where it is not."""
    lightness, weight = lightness * weight, weight + np.float32(1e-4)
    total, first, second = _blur(np.stack([weight, weight * lightness, weight * lightness**2]))
    mean, mean_square = first / total, second / total
    if clarity > 0:
        # Add what a guided filter (He, Sun and Tang, 2010) would remove, with a sharper cut-off at edges.
        variance = np.maximum(mean_square - mean**2, 0)
        flatness = 1 / (1 + (variance / _EDGE_VARIANCE) ** 2)
        maps = np.stack([flatness, -flatness * mean]) * (clarity * _CONTRAST)
    else:
        # Mix with a blur of the squares, in which highlights spread farther than shadows, as light does.
        maps = np.stack([-np.ones_like(mean), np.sqrt(mean_square)]) * (-clarity * _GLOW)
    maps = _blur(maps.astype(np.float32))
    effect = weight * (lightness * (1 - lightness) + 1e-4)
    maps[1] -= np.average(maps[0] * lightness + maps[1], weights=effect)  # Keep the picture's mean.
    return maps
