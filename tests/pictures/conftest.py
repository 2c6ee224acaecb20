import struct
import zlib

import numpy as np
import pytest


@pytest.fixture
def noise():
    """Seeded random pixels of any shape and type."""

    def make(height=12, width=20, channels=3, dtype=np.uint8):
        return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (height, width, channels), dtype, True)

    return make


@pytest.fixture
def ramp():
    """A smooth 8-bit picture with no symmetry, which lossy formats keep well."""
    y, x = np.mgrid[:48, :64]
    return np.dstack([40 + 3 * x, 60 + 3 * y, 200 - x - y]).astype(np.uint8)


@pytest.fixture
def icc_profile():
    """Build a small ICC profile from a curve tag: Adobe RGB's primaries, or grey."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))

    def make(curve=b"curv\0\0\0\0\0\0\0\1\2\x33\0\0", model=b"RGB "):
        tags = {b"wtpt": xyz(0.9642, 1, 0.8249)}
        if model == b"GRAY":
            tags[b"kTRC"] = curve
        else:
            tags |= {b"rTRC": curve, b"gTRC": curve, b"bTRC": curve, b"rXYZ": xyz(0.60974, 0.31111, 0.01947)}
            tags |= {b"gXYZ": xyz(0.20528, 0.62567, 0.06087), b"bXYZ": xyz(0.14919, 0.06322, 0.74457)}
        start, table, data = 132 + 12 * len(tags), b"", b""
        for name, tag in tags.items():
            table += struct.pack(">4sII", name, start + len(data), len(tag))
            data += tag
        header = struct.pack(">I4xI4s4s4s12x4s28x", start + len(data), 0x02100000, b"mntr", model, b"XYZ ", b"acsp")
        return (header + tags[b"wtpt"][8:]).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data

    return make


@pytest.fixture
def png_chunk():
    def make(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    return make
