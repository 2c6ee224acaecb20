"""Small square pictures in the layout that the networks read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from wordtone.pictures.picture import Picture
from wordtone.pictures.previews import preview

Planes = NDArray[np.float32]


def resized(picture: Picture, width: int, height: int) -> tuple[Planes, Planes]:
    """sRGB as 1 x 3 x height x width, and each pixel's opacity, which is never quite 0, as 1 x 1 x height x width."""
    rgb, weight = preview(picture, max(256, width, height))
    counts = weight + 1e-3  # a wholly transparent place keeps the preview's filler, where black would make an edge
    planes = [*(rgb * counts[..., None]).transpose(2, 0, 1), counts]
    method = Image.Resampling.BOX if width * height <= weight.size else Image.Resampling.BILINEAR
    small = np.stack([np.asarray(Image.fromarray(p).resize((width, height), method)) for p in planes])
    return (small[:3] / small[3]).clip(0, 1)[None], small[None, 3:].clip(0, 1)


def square(pictures: Sequence[Picture], side: int) -> tuple[Planes, Planes]:
    """One picture squashed to a square, or several as equal strips of it."""
    edges = np.linspace(0, side, len(pictures) + 1).round().astype(int)
    strips = [resized(picture, width, side) for picture, width in zip(pictures, np.diff(edges), strict=True) if width]
    rgb, weight = zip(*strips, strict=True)
    return np.concatenate(rgb, 3), np.concatenate(weight, 3)
