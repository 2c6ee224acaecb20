import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordtone.pictures import Picture, as_depth, preview, to_srgb


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 40), st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_hidden_colours_have_no_influence_at_any_size(height, width, side, dtype):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (height, width, 4), np.uint8)
    hidden = rng.random((height, width)) < 0.6
    pixels[hidden, 3] = 0
    other = pixels.copy()
    other[hidden, :3] = 255
    rgb, weight = preview(Picture(as_depth(pixels, dtype)), side)
    assert np.array_equal(rgb, preview(Picture(as_depth(other, dtype)), side)[0])
    assert rgb.shape == (*weight.shape, 3)
    assert max(weight.shape) == min(side, max(height, width))
    assert rgb.dtype == weight.dtype == np.float32
    assert 0 <= rgb.min() <= rgb.max() <= 1
    assert 0 <= weight.min() <= weight.max() <= 1


def test_halving_is_a_box_filter(noise):
    pixels = noise(20, 40)
    rgb, weight = preview(Picture(pixels), 20)
    assert rgb == pytest.approx(pixels.reshape(10, 2, 20, 2, 3).mean(axis=(1, 3)) / 255, abs=1e-6)
    assert (weight == 1).all()


def test_the_preview_is_srgb(ramp, icc_profile):
    rgb, _ = preview(Picture(ramp, icc_profile()))
    assert rgb == pytest.approx(to_srgb(ramp / 255, icc_profile()).clip(0, 1), abs=1e-4)
