"""Telling grey and toned pictures from those in colour."""

import numpy as np
from PIL import Image

_SIDE = 40
_STRONGEST_TINT = 30.0  # chroma is in YCbCr's 255 steps


def is_monochrome(image: Image.Image) -> bool:
    """Whether it is one flat colour, or grey, or has one soft tint that follows from its lightness, as sepia does."""
    small = image.resize((min(_SIDE, image.width), min(_SIDE, image.height)), Image.Resampling.BOX)
    values = np.asarray(small.convert("YCbCr"), np.float64).reshape(-1, 3)
    if values.std(axis=0).max() < 2:
        return True
    chroma = values[:, 1] - 127.5 + 1j * (values[:, 2] - 127.5)
    tint = abs(chroma.mean())
    turned = chroma * np.exp(-1j * np.angle(chroma.mean()))  # so that the real part is the tint's own hue
    powers = np.vander(values[:, 0] / 128 - 1, 6)
    tone = powers @ np.linalg.solve(powers.T @ powers + 1e-5 * np.eye(6), powers.T @ turned)
    stray = turned - tone
    # JPEG bleeds a tint across edges. Only browns get the full allowance, as sea, snow and haze are nearly one blue.
    slack = tint if chroma.mean().real < 0 < chroma.mean().imag else tint / 4
    coloured = (abs(stray.imag) > 2 + 0.3 * slack) | (abs(stray.real) > 2.5 + 0.45 * slack) | (tone.real < -3)
    one_hue = abs(tone.imag).mean() < 1 + 0.2 * slack
    return bool(coloured.mean() < 0.005 and abs(stray).mean() < 1 + 0.04 * slack and one_hue and tint < _STRONGEST_TINT)
