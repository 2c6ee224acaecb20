"""The small sRGB copy of a picture that the networks see."""

import numpy as np
from numpy.typing import NDArray

from wordtone.pictures.picture import Picture, Pixels, white_level
from wordtone.pictures.profiles import to_srgb


def preview(picture: Picture, side: int = 256) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """H x W x 3 sRGB and H x W opacity, both float32 in 0..1, with the longer side at most `side`.

    Each pixel is the mean of 2 x 2 samples, so the cost does not grow with the picture. Samples count by their
    opacity, and wholly transparent places get the mean visible colour: what is hidden has no influence.
    """
    samples = _samples(picture.pixels, side)
    white = white_level(samples.dtype)
    if picture.has_alpha:
        rgb, weight = _visible_mean(samples, white)
    else:
        rgb = samples.sum(axis=0, dtype=np.float32) / (len(samples) * white)
        weight = np.ones(rgb.shape[:2], np.float32)
    return to_srgb(rgb, picture.profile).clip(0, 1).astype(np.float32, copy=False), weight


def fitted_size(width: int, height: int, side: int) -> tuple[int, int]:
    """The size with the same shape whose longer side is at most `side`."""
    scale = min(1, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _samples(pixels: Pixels, side: int) -> Pixels:
    """Samples x H x W x C, evenly spread over each pixel of the preview."""
    height, width, channels = pixels.shape
    if max(width, height) <= side:
        return pixels[None]
    small_width, small_height = fitted_size(width, height, side)
    taps = np.array([[0.25], [0.75]])
    rows = ((np.arange(small_height) + taps) * (height / small_height)).astype(np.intp)
    columns = ((np.arange(small_width) + taps) * (width / small_width)).astype(np.intp)
    places = rows[:, None, :, None] * width + columns[None, :, None, :]
    samples: Pixels = pixels.reshape(-1, channels).take(places.reshape(4, small_height, small_width), axis=0)
    return samples


def _visible_mean(samples: Pixels, white: int) -> tuple[Pixels, Pixels]:
    planes = np.moveaxis(samples, -1, 0).astype(np.float32, order="C")  # whole rows of one channel are far quicker
    opacity = planes[3].sum(axis=0)
    sums = np.einsum("cshw,shw->chw", planes[:3], planes[3])
    visible = opacity > 0
    filler = sums.sum(axis=(1, 2), keepdims=True) / opacity.sum() if visible.any() else white / 2
    rgb = np.where(visible, sums / np.where(visible, opacity, 1), filler) / white
    return np.stack(list(rgb), axis=-1), opacity / (len(samples) * white)
