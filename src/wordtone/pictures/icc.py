"""The numbers in a matrix ICC profile.

Little CMS applies profiles, but Pillow and libvips reach it only with integers, clipped to the gamut. Extending a look
past sRGB needs the matrix and the curves themselves.
"""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RAMP = np.linspace(0, 1, 4097)


class MatrixProfile(NamedTuple):
    to_xyz: Floats
    """3 x 3, from linear RGB to XYZ under D50."""
    curves: Floats
    """The linear light of each channel at the values in `RAMP`."""


def colour_model(profile: bytes | None) -> str:
    """What a profile describes: "RGB", "GRAY", "CMYK" and so on, or "" if it is not a profile."""
    return profile[16:20].decode("latin-1").strip() if profile and profile[36:40] == b"acsp" else ""


def has_table(profile: bytes) -> bool:
    """Whether a profile describes its colours by a lookup table, which takes precedence over a matrix."""
    return b"A2B0" in _tags(profile)


def parse(profile: bytes) -> MatrixProfile | None:
    """None unless the profile is a sound RGB one that a matrix and three curves describe in full."""
    if colour_model(profile) != "RGB" or has_table(profile):
        return None
    tags = _tags(profile)
    try:
        matrix = np.stack([_fixed(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")], axis=1)
        with np.errstate(all="ignore"):
            curves = np.stack([_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC")])
    except (LookupError, ValueError):
        return None
    sound = abs(np.linalg.det(matrix)) > 1e-4 and np.isfinite(curves).all() and (curves[:, -1] > curves[:, 0]).all()
    return MatrixProfile(matrix, curves) if sound else None


def _tags(profile: bytes) -> dict[bytes, memoryview]:
    count = min(int.from_bytes(profile[128:132]), (len(profile) - 132) // 12)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * i) for i in range(count))
    return {name: memoryview(profile)[start : start + size] for name, start, size in entries}


def _fixed(tag: memoryview, offset: int, count: int) -> Floats:
    return np.frombuffer(tag, ">i4", count, offset).astype(np.float64) / 65536


def _curve(tag: memoryview) -> Floats:
    if bytes(tag[:4]) == b"curv":
        table = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12).astype(np.float64)
        if len(table) < 2:
            return RAMP ** float(table[0] / 256 if len(table) else 1)
        return np.interp(RAMP, np.linspace(0, 1, len(table)), table / 65535)
    if bytes(tag[:4]) != b"para":
        raise ValueError("not a curve")
    # The five parametric curves are all cases of: (a x + b) ** g + e from d upwards, and c x + f below.
    kind = int.from_bytes(tag[8:10])
    given = _fixed(tag, 12, (1, 3, 4, 5, 7)[kind])
    g, a, b, c, d, e, f = np.append(given, [1, 1, 0, 0, 0, 0, 0][len(given) :])
    if kind == 2:
        c, e = 0, c
    curve: Floats = np.where(d <= RAMP, np.maximum(a * RAMP + b, 0) ** g + e, c * RAMP + f)
    return curve
