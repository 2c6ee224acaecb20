"""A source picture as a set keeps it: upright, sRGB, opaque and small."""

from pathlib import Path

import numpy as np
from PIL import Image

from wordtone.errors import PictureError
from wordtone.pictures import as_depth, read, to_srgb
from wordtone.preparing.items import Box

_WIDEST = 4  # a panorama's longer side, in multiples of the size
_MARGIN = 1.5  # of a crop over its box's longer side, as StackGAN has it


def opened(path: Path, size: int, *, whole: bool = False) -> Image.Image:
    """The picture on white, with room to shrink it to `size`, or at its own size if `whole`."""
    longest = max(640, 2 * size)
    picture = read(path, max_size=None if whole else longest)
    if not whole and max(picture.size) == longest and min(picture.size) < size:
        picture = read(path, max_size=_WIDEST * size)
    pixels = picture.pixels
    if picture.profile or picture.has_alpha:
        values = as_depth(pixels, np.float32)
        colours = to_srgb(values[..., :3], picture.profile).clip(0, 1)
        pixels = 1 - (1 - colours) * values[..., 3:] if picture.has_alpha else colours
    return Image.fromarray(as_depth(pixels, np.uint8))


def around(image: Image.Image, box: Box) -> Image.Image:
    """A square around the part of the box that is in the picture, slid to fit, and cut only where it cannot."""
    ends = [
        (max(0, start), min(limit, start + length))
        for start, length, limit in zip(box[:2], box[2:], image.size, strict=True)
    ]
    if any(end <= start for start, end in ends):
        raise PictureError("its box lies outside it")
    side = max(1, round(_MARGIN * max(end - start for start, end in ends)))
    width, height = (min(side, limit) for limit in image.size)
    left, top = (
        min(max(0, round((start + end - length) / 2)), limit - length)
        for (start, end), length, limit in zip(ends, (width, height), image.size, strict=True)
    )
    return image.crop((left, top, left + width, top + height))


def shrunk(image: Image.Image, size: int) -> Image.Image:
    """With its shorter side at most `size`. Nothing is enlarged."""
    scale = min(1, size / min(image.size), _WIDEST * size / max(image.size))
    width, height = (max(1, round(side * scale)) for side in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS)
