"""Film grain: a tile of noise whose specks keep their size relative to the picture."""

from functools import lru_cache

import numpy as np
from PIL import Image

from wordtone.looks.table import Floats

_SPECKS_ALONG_PICTURE = 1280
_SPECKS_ALONG_TILE = 256
_MARGIN = 16


@lru_cache(maxsize=2)
def grain_tile(seed: int, long_side: int) -> Floats:
    """Seamless noise for a picture of this size. Its deviation is about 1, and less where specks are under a pixel."""
    noise = np.random.default_rng(seed % 2**64).standard_normal((_SPECKS_ALONG_TILE,) * 2, dtype=np.float32)
    # Blotches would show where the tile repeats, so take away each speck's neighbourhood.
    noise -= sum(np.roll(noise, (down, across), (0, 1)) for down in (-2, 0, 2) for across in (-2, 0, 2)) / 9
    side = max(1, round(_SPECKS_ALONG_TILE * long_side / _SPECKS_ALONG_PICTURE))
    box = (_MARGIN, _MARGIN, _MARGIN + _SPECKS_ALONG_TILE, _MARGIN + _SPECKS_ALONG_TILE)
    wrapped = Image.fromarray(np.pad(noise, _MARGIN, mode="wrap"))
    return np.asarray(wrapped.resize((side, side), Image.Resampling.BICUBIC, box))


def grain_band(tile: Floats, rows: slice, width: int, frame: int) -> Floats:
    """The grain for some rows of a picture. It lies differently on each frame of a video, as it does on film."""
    side = len(tile)
    down, across = (int(frame * stride % 1 * side) for stride in (0.7548777, 0.5698403))  # These never fall in step.
    strip = tile.take(np.arange(rows.start, rows.stop) + down, axis=0, mode="wrap")
    return np.tile(strip, (width + across) // side + 1)[:, across : across + width]
