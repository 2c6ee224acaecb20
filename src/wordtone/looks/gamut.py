"""Carrying an sRGB table into a picture's own colour space, which may hold colours that sRGB lacks."""

import numpy as np

from wordtone.looks.table import Table, identity, lookup
from wordtone.pictures.profiles import Colours, decode_srgb, encode_srgb, from_srgb, to_srgb

# How many times farther outside sRGB a colour is than the colour inside that gives the table's slope.
_REACH = 2


def extend(table: Table, colours: Colours) -> Colours:
    """Map sRGB colours that may lie outside 0..1, by continuing the table's slope in linear light.

    So a mild look leaves a wide colour wide, and a black-and-white look still turns it grey.
    """
    light = decode_srgb(colours)
    edge = light.clip(0, 1)
    at_edge = decode_srgb(lookup(table, colours))
    inside = decode_srgb(lookup(table, encode_srgb(edge - (light - edge) / _REACH)))
    return encode_srgb(at_edge + (at_edge - inside) * _REACH)


def bake(table: Table, profile: bytes, size: int) -> Table:
    """The table that gives the same look to colours in the space of an ICC profile."""
    graded = extend(table, to_srgb(identity(size), profile))
    return from_srgb(graded, profile).clip(0, 1).astype(np.float32)
