"""Carrying an sRGB table into a picture's own colour space, which may hold colours that sRGB lacks."""

import numpy as np

from wordtone.looks.table import Floats, Table, identity, lookup
from wordtone.pictures import from_srgb, to_srgb

# How many times farther outside sRGB a colour is than the colour inside that gives the table's slope.
_REACH = 2


def _to_light(colours: Floats) -> Floats:
    size = np.abs(colours)
    light: Floats = np.copysign(np.where(size < 0.04045, size / 12.92, ((size + 0.055) / 1.055) ** 2.4), colours)
    return light


def _from_light(light: Floats) -> Floats:
    size = np.abs(light)
    colours: Floats = np.copysign(np.where(size < 0.0031308, size * 12.92, 1.055 * size ** (1 / 2.4) - 0.055), light)
    return colours


def extend(table: Table, colours: Floats) -> Floats:
    """Map sRGB colours that may lie outside 0..1, by continuing the table's slope in linear light.

    So a mild look leaves a wide colour wide, and a black-and-white look still turns it grey.
    """
    light = _to_light(colours)
    edge = light.clip(0, 1)
    at_edge = _to_light(lookup(table, colours))
    inside = _to_light(lookup(table, _from_light(edge - (light - edge) / _REACH)))
    return _from_light(at_edge + (at_edge - inside) * _REACH)


def bake(table: Table, profile: bytes, size: int) -> Table:
    """The table that gives the same look to colours in the space of an ICC profile."""
    graded = extend(table, to_srgb(identity(size), profile))
    return from_srgb(graded, profile).clip(0, 1).astype(np.float32)
