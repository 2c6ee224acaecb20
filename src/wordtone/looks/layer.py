"""A texture laid over one picture, as a single layer that moves lightness up or down."""

import numpy as np

from wordtone.looks.clarity import SAMPLE_SIDE, clarity_maps
from wordtone.looks.graders import Grader, as_image
from wordtone.looks.grain import grain_band, grain_tile
from wordtone.looks.table import Floats, centres, stretch
from wordtone.looks.texture import Texture
from wordtone.pictures import Pixels

_GRAIN_DEVIATION = 0.04
# The layer counts in 1024ths of the range and fits a signed byte, so a channel moves at most half way to its limit.
_UNITS = 1024
_LIMIT = 127


def _lightness(graded: Pixels) -> Floats:
    if graded.dtype == np.uint8:
        return np.asarray(as_image(graded).convert("L"), np.float32) / np.float32(255)
    return np.asarray(graded[..., 0] * 0.299 + graded[..., 1] * 0.587 + graded[..., 2] * 0.114, np.float32)


class Layer:
    """Prepared once for a picture, then added to each band of it after grading."""

    def __init__(self, texture: Texture, pixels: Pixels, grade: Grader, frame: int) -> None:
        height, width = pixels.shape[:2]
        self._frame = frame
        self._grain = np.float32(texture.grain * _GRAIN_DEVIATION * _UNITS)
        self._tile = grain_tile(int(texture.seed), max(height, width)) if texture.grain else None
        self._maps: Floats | None = None
        if texture.clarity:
            counts = [max(2, round(SAMPLE_SIDE * side / max(height, width))) for side in (height, width)]
            rows, columns = (
                ((np.arange(count) + 0.5) * side / count).astype(np.intp)
                for count, side in zip(counts, (height, width), strict=True)
            )
            sample = pixels[rows[:, None], columns]
            weight = sample[..., 3] > 0 if sample.shape[2] == 4 else np.ones(counts)
            maps = clarity_maps(_lightness(grade(sample)), weight.astype(np.float32), texture.clarity)
            self._maps = stretch(maps * _UNITS, centres(width, counts[1]), 2)
            self._heights = centres(height, counts[0])

    def add(self, graded: Pixels, rows: slice) -> Pixels:
        """The band with its texture. A channel moves most in the midtones, and not at all at black or white."""
        move = np.zeros(graded.shape[:2], np.float32)
        if self._maps is not None:
            gain, move = stretch(self._maps, self._heights[rows], 1)
            gain *= _lightness(graded)
            move += gain
        if self._tile is not None:
            move += grain_band(self._tile, rows, graded.shape[1], self._frame) * self._grain
        move = move.clip(-_LIMIT, _LIMIT)
        if graded.dtype != np.uint8:
            textured: Floats = graded + graded * (1 - graded) * (move * (4 / _UNITS))[..., None]
            return textured
        # The same in 16-bit integers. Multiplying by 0x01010101 copies a pixel's move to all four channels.
        moves = np.rint(move).astype(np.int8).view(np.uint8).astype(np.uint32) * np.uint32(0x01010101)
        change = graded.astype(np.int16)
        change *= 255 - change
        change >>= 6
        change *= moves.view(np.int8).reshape(graded.shape)
        change >>= 9
        change += 1
        change >>= 1
        return graded + change.astype(np.uint8)
