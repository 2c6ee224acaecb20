import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.interpolate import RegularGridInterpolator

from wordtone.errors import LookError
from wordtone.looks import FixedLook, Texture, graders, identity, lookup
from wordtone.pictures import Picture, as_depth, from_srgb, to_srgb
from wordtone.pictures.profiles import decode_srgb, display_p3, encode_srgb


def random_table(seed, size):
    return np.random.default_rng(seed).random((size, size, size, 3), np.float32)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(0, 99), st.integers(2, 20))
def test_lookup_is_trilinear(seed, size):
    table, colours = random_table(seed, size), np.random.default_rng(seed).random((50, 3), np.float32)
    colours[:2] = [[0, 0, 0], [1, 1, 1]]
    expected = RegularGridInterpolator([np.linspace(0, 1, size)] * 3, table.astype(float))(colours)
    np.testing.assert_allclose(lookup(table, colours), expected, atol=1e-5)


@pytest.mark.parametrize("size", [2, 33, 64])
@pytest.mark.parametrize("maker", [graders.sparse, graders.dense])
def test_the_8_bit_graders_agree_with_the_deep_one(maker, size, noise):
    table = random_table(1, size).round() if size == 2 else 0.9 * identity(size) + 0.1 * random_table(1, size)
    noise[0, :2] = [[0, 0, 0], [255, 255, 255]]
    grade = maker(table)
    for band in (noise, np.dstack([noise, noise[..., 0]])):
        error = grade(band)[..., :3] - graders.deep(table)(band) * 255
        assert np.abs(error).max() < 1
        assert abs(error.mean()) < 0.1


def test_a_large_picture_matches_its_crop(look):
    pixels = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), dtype=np.uint8)
    assert graders.choose(pixels) is graders.dense
    assert np.abs(look.apply(pixels)[-300:].astype(int) - look.apply(pixels[-300:])).max() <= 1


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    shape=st.tuples(st.integers(1, 9), st.sampled_from([1, 2, 7, 400]), st.sampled_from([3, 4])),
    dtype=st.sampled_from([np.uint8, np.uint16, np.float32]),
    clarity=st.floats(-1, 1),
    strength=st.floats(0, 2),
)
def test_any_array_keeps_its_shape_type_and_alpha(look, shape, dtype, clarity, strength):
    pixels = as_depth(np.random.default_rng(0).random(shape, np.float32), dtype)
    before = pixels.copy()
    textured = FixedLook(look.table, Texture(clarity, 0.5))
    result = textured.apply(pixels, strength=strength)
    assert (result.shape, result.dtype) == (shape, dtype)
    assert np.isfinite(result).all()
    assert np.array_equal(result[..., 3:], before[..., 3:])
    assert np.array_equal(pixels, before)
    assert np.array_equal(textured.apply(pixels, strength=0), before)


def test_images_and_paths_give_images(look, noise, tmp_path):
    Image.fromarray(noise).save(tmp_path / "a.png")
    for source in (Image.fromarray(noise), tmp_path / "a.png"):
        assert np.array_equal(np.asarray(look.apply(source)), look.apply(noise))


def test_gradients_have_no_bands(look):
    def ramp(values):
        return np.repeat(values[None, :, None], 3, axis=2)

    assert np.abs(np.diff(look.apply(ramp(np.arange(256, dtype=np.uint8))).astype(int), axis=1)).max() <= 2
    deep = look.apply(ramp(np.arange(30000, 30256, dtype=np.uint16)))
    assert len(np.unique(deep[..., 1])) > 200


def test_strength_scales_the_move_and_does_not_clip(look):
    move = look.table - identity()
    np.testing.assert_allclose(look.scaled(0.5).table - identity(), move / 2, atol=1e-6)
    darker = FixedLook(identity() ** 1.5).scaled(2).table
    assert darker[16, 16, 16, 0] < 0.5**1.5 - 0.1
    assert darker[4, 4, 4, 0] > 0


@pytest.mark.parametrize(
    "amounts",
    [{"strength": value} for value in (-0.1, 2.1, np.nan, "1", None)] + [{"texture": 1.5}, {"texture": np.nan}],
)
def test_amounts_out_of_range_are_refused(look, noise, amounts):
    with pytest.raises(LookError, match=f"{next(iter(amounts))} must be a number from 0"):
        look.apply(noise, **amounts)


@pytest.mark.parametrize("table", [np.zeros((3, 3, 3)), np.zeros((1, 1, 1, 3)), np.full((2, 2, 2, 3), np.nan)])
def test_bad_tables_are_refused(table):
    with pytest.raises(LookError):
        FixedLook(table)


def test_a_subclass_stays_itself(look, tmp_path):
    class Look(FixedLook):
        pass

    look.save(tmp_path / "a.look")
    assert type(copy.deepcopy(Look.load(tmp_path / "a.look").scaled(0.5))) is Look


def test_threads_share_a_look(look, noise):
    fresh = FixedLook(look.table, Texture(0.5, 0.5))
    pictures = [Picture(noise, profile) for profile in (None, display_p3())] * 4
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(fresh.render, pictures))
    assert all(np.array_equal(a.pixels, fresh.render(b).pixels) for a, b in zip(results, pictures, strict=True))


class TestWideGamut:
    primaries = np.float32([[[1, 0, 0], [0, 1, 0], [0, 0.8, 0.8]]])

    def test_srgb_colours_get_the_same_look(self, look, noise):
        colours = as_depth(noise, np.float32)
        result = look.render(Picture(from_srgb(colours, display_p3()).clip(0, 1), display_p3()))
        assert result.profile == display_p3()
        assert np.abs(to_srgb(result.pixels, display_p3()) - look.apply(colours)).mean() < 0.3 / 255

    def test_wide_colours_stay_wide(self):
        result = FixedLook(identity() * 0.9).render(Picture(self.primaries, display_p3())).pixels
        np.testing.assert_allclose(decode_srgb(result), decode_srgb(self.primaries * 0.9), atol=0.02)
        assert (to_srgb(result, display_p3()).min(axis=2) < -0.1).all()

    def test_black_and_white_turns_them_grey(self):
        grey = encode_srgb(decode_srgb(identity()) @ np.float32([0.2126, 0.7152, 0.0722]))
        result = FixedLook(np.stack([grey] * 3, axis=-1)).render(Picture(self.primaries, display_p3())).pixels
        assert np.ptp(result, axis=2).max() < 1 / 255
