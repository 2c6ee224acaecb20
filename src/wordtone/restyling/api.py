"""The public functions for restyling."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from PIL import Image

from wordtone.errors import LookError
from wordtone.files import StrPath
from wordtone.looks import FixedLook
from wordtone.looks.look import check_amounts
from wordtone.pictures import Picture, Source, as_picture, like_source, preview, read
from wordtone.restyling.restyler import restyler

SAMPLES = Path(__file__).parent.parent / "samples"
MOST_FITTED = 32
Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int = MOST_FITTED) -> list[Item]:
    """At most `count` of the items, evenly from first to last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


def thumbnail(source: Source) -> Picture:
    """All that a fit needs of a picture, so that many can be held at once."""
    return Picture(np.dstack(preview(as_picture(source))))


@cache
def samples() -> list[Picture]:
    return [read(path, max_size=128) for path in sorted(SAMPLES.glob("*.jpg"))]


class Look(FixedLook):
    """A colour table and a texture, fitted once and then the same for every picture."""

    @classmethod
    def make(
        cls,
        text: str | None = None,
        *,
        on: Source | Iterable[Source] | None = None,
        seed: int = 0,
        model: StrPath | None = None,
    ) -> Self:
        """Fit the look of `text` on one picture, on several, or by default on the shipped samples."""
        if on is None:
            return cls.fitted(samples(), text, seed, model)
        one = isinstance(on, str | os.PathLike | np.ndarray | Image.Image) or not isinstance(on, Iterable)
        sources: list[Any] = [on] if one else list(on)  # type: ignore[arg-type]
        if not sources:
            raise LookError("`on` holds no pictures: leave it out to fit the look on the shipped samples")
        return cls.fitted([thumbnail(source) for source in spread(sources)], text, seed, model)

    @classmethod
    def fitted(cls, pictures: Sequence[Picture], text: str | None, seed: int, model: StrPath | None) -> Self:
        """`make`, for pictures that are already read."""
        text = "" if text is None else text
        return cls(*restyler(model).fit(pictures, text, seed), text)


def restyle(
    image: Source,
    text: str | None = None,
    *,
    strength: float = 1.0,
    texture: float | None = None,
    seed: int = 0,
    model: StrPath | None = None,
) -> Any:
    """Give a picture the colour and texture of `text`, at full size.

    A PIL image or an array comes back as the same type and size; a path gives a PIL image. `strength` runs from 0 (no
    change) to 2, and `texture` from 0 (colour alone) to 1. Each `seed` is another take on the same mood. `model` is a
    folder written by `wordtone train`. Input that cannot be used raises a `WordtoneError`, which is a `ValueError`.
    """
    check_amounts(strength, texture)
    picture = as_picture(image)
    return like_source(Look.fitted([picture], text, seed, model).scaled(strength, texture).render(picture), image)
