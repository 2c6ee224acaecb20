"""Hald pictures: a table of size level**2 laid out as a square of side level**3, with red varying fastest."""

import numpy as np

from wordtone.errors import LookError
from wordtone.looks.table import Table, resample
from wordtone.pictures import Picture, as_depth

_LEVEL = 8


def to_hald(table: Table) -> Picture:
    """A 16-bit Hald picture of 512 x 512 pixels."""
    colours = resample(table, _LEVEL**2).transpose(2, 1, 0, 3).reshape(_LEVEL**3, _LEVEL**3, 3)
    return Picture(as_depth(colours, np.uint16))


def from_hald(picture: Picture) -> Table:
    """The table in a Hald picture of any level."""
    height, width = picture.pixels.shape[:2]
    level = round(width ** (1 / 3))
    if level < 2 or height != width or level**3 != width:
        raise LookError(f"a Hald picture is a square whose side is a cube, such as 512, and this is {width} x {height}")
    colours = as_depth(picture.pixels, np.float32)[..., :3]
    table: Table = colours.reshape(level**2, level**2, level**2, 3).transpose(2, 1, 0, 3)
    # A photo or a tiled LUT can have the same size. Read as a Hald picture, it jumps between neighbouring colours.
    if level > 3 and max(np.abs(np.diff(table, 2, axis)).mean() for axis in range(3)) > 0.03:
        raise LookError("its pixels are not laid out as a Hald colour table")
    return table
