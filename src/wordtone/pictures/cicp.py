"""Colour that a file describes by code points (ITU-T H.273) instead of a profile, which is how HDR stills come."""

from typing import NamedTuple

import numpy as np

from wordtone.errors import PictureError
from wordtone.pictures.icc import Floats
from wordtone.pictures.picture import Pixels, as_depth
from wordtone.pictures.profiles import Colours, decode_srgb, display_p3, encode_srgb, transform

_BT709, _BT2020, _DISPLAY_P3 = 1, 9, 12
_PRIMARIES = {
    _BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    _BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
# Viewers show "unspecified" and the old television primaries as sRGB, and cinema P3 as Display P3.
_SHOWN_AS = {0: _BT709, 2: _BT709, 4: _BT709, 5: _BT709, 6: _BT709, 7: _BT709, 11: _DISPLAY_P3}
_D65 = (0.3127, 0.3290)

_LINEAR, _PQ, _HLG = 8, 16, 18
_REFERENCE_WHITE = 203  # cd/m2: where HDR puts a sheet of white paper (ITU-R BT.2408)
_HLG_PEAK = 1000
_KNEE = 0.5  # light below this share of reference white is left as it is
_BLOCK = 1 << 16


class Cicp(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_PQ, _HLG)


def to_display(pixels: Pixels, cicp: Cicp) -> tuple[Pixels, bytes | None]:
    """RGB(A) pixels as sRGB, or as Display P3 if they are wider, with that profile. HDR is tone-mapped."""
    primaries = _SHOWN_AS.get(cicp.primaries, cicp.primaries)
    if primaries not in _PRIMARIES:
        raise PictureError(f"its colour primaries (H.273 code {cicp.primaries}) are not supported")
    target, profile = (_BT709, None) if primaries == _BT709 else (_DISPLAY_P3, display_p3())
    if primaries == target and cicp.transfer not in (_LINEAR, _PQ, _HLG):
        return pixels, profile

    to_xyz = _to_xyz(primaries)
    matrix = np.linalg.solve(_to_xyz(target), to_xyz)
    result = pixels.copy()
    colours = result.reshape(-1, result.shape[2])[:, :3]
    for start in range(0, len(colours), _BLOCK):
        block = colours[start : start + _BLOCK]
        light = transform(_light(as_depth(block, np.float32), cicp.transfer, to_xyz[1]), matrix).clip(0, None)
        block[:] = as_depth(encode_srgb(_tone_map(light) if cicp.is_hdr else light.clip(0, 1)), result.dtype)
    return result, profile


def _to_xyz(primaries: int) -> Floats:
    points = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*_PRIMARIES[primaries], _D65)]).T
    matrix: Floats = points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3])
    return matrix


def _light(signal: Colours, transfer: int, luminance: Floats) -> Colours:
    """Display light, with reference white at 1. The HDR curves are those of ITU-R BT.2100."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        light: Colours = ((root - 0.8359375).clip(0, None) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light *= 10_000 / _REFERENCE_WHITE
    elif transfer == _HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        light = scene * (scene @ luminance.astype(scene.dtype))[:, None] ** 0.2
        light *= _HLG_PEAK / _REFERENCE_WHITE
    else:
        light = signal if transfer == _LINEAR else decode_srgb(signal)
    return light


def _tone_map(light: Colours) -> Colours:
    """Roll highlights off towards white. All three channels are scaled alike, so hues hold."""
    peak = np.maximum(np.maximum(light[:, 0], light[:, 1]), np.maximum(light[:, 2], _KNEE))
    excess = (peak - _KNEE) / (1 - _KNEE)
    mapped: Colours = light * ((_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak)[:, None]
    return mapped
