import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageCms

from wordtone.errors import PictureError
from wordtone.pictures import from_srgb, to_srgb
from wordtone.pictures.profiles import display_p3


def parametric(kind, *values):
    return struct.pack(f">4s4xH2x{len(values)}i", b"para", kind, *(round(value * 65536) for value in values))


CURVES = {
    "linear": b"curv\0\0\0\0\0\0\0\0",
    "gamma": b"curv\0\0\0\0\0\0\0\1\2\x33\0\0",
    "table": b"curv\0\0\0\0\0\0\1\0" + (np.linspace(0, 1, 256) ** 1.8 * 65535).astype(">u2").tobytes(),
    "power": parametric(0, 2.6),
    "offset": parametric(1, 2, 1.1, -0.1),
    "offset and floor": parametric(2, 2, 1.1, -0.1, 0),
    "two parts": parametric(3, 2.222, 0.91, 0.09, 0.2222, 0.081),
    "two parts and floor": parametric(4, 2.222, 0.91, 0.09, 0.2222, 0.081, 0, 0),
}


@pytest.mark.parametrize("curve", CURVES)
def test_colours_agree_with_little_cms_and_come_back(noise, icc_profile, curve):
    profile, pixels = icc_profile(CURVES[curve]), noise().clip(30, None)
    expected = ImageCms.profileToProfile(
        Image.fromarray(pixels), io.BytesIO(profile), ImageCms.createProfile("sRGB"), ImageCms.Intent(1)
    )
    srgb = to_srgb(pixels / 255, profile)
    assert np.abs(srgb.clip(0, 1) * 255 - expected).max() < 1.5
    assert from_srgb(srgb, profile) == pytest.approx(pixels / 255, abs=1e-9)


def test_wide_colours_are_not_clipped():
    red = to_srgb(np.array([[1, 0, 0]], np.float32), display_p3())
    assert red.dtype == np.float32
    assert red[0] == pytest.approx([1.093, -0.227, -0.150], abs=0.01)


@settings(derandomize=True, deadline=None, database=None)
@given(arrays(np.float64, (5, 3), elements=st.floats(-1, 2)))
def test_the_two_directions_are_inverses_far_outside_the_gamut(colours):
    profile = display_p3()
    assert from_srgb(to_srgb(colours, profile), profile) == pytest.approx(colours, abs=1e-6)
    assert to_srgb(from_srgb(colours, profile), profile) == pytest.approx(colours, abs=1e-6)


def test_what_is_not_a_profile_is_refused():
    with pytest.raises(PictureError, match="profile"):
        to_srgb(np.zeros((1, 3)), b"nonsense")
