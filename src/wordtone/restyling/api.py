"""The public functions for restyling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from wordtone.errors import LookError
from wordtone.files import StrPath
from wordtone.looks import FixedLook
from wordtone.looks.look import check_amounts
from wordtone.pictures import Picture, Source, as_picture, like_source, preview, read
from wordtone.restyling.wish import Wish

SAMPLES = Path(__file__).parent.parent / "samples"
_MOST_FITTED = 32
Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly from first to last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


@cache
def samples() -> list[Picture]:
    return [read(path, max_size=128) for path in sorted(SAMPLES.glob("*.jpg"))]


class Look(FixedLook):
    """Colours and a texture, fitted once and then the same for every picture."""

    @classmethod
    def make(
        cls,
        text: str | None = None,
        *,
        like: Source | None = None,
        style: str | None = None,
        on: Source | Iterable[Source] | None = None,
        seed: int = 0,
        keep_colors: bool = False,
        stroke_size: float = 1.0,
        model: StrPath | None = None,
    ) -> Self:
        """Fit a look `on` one picture, on several, or by default on the shipped samples. See `restyle` too."""
        wish = Wish(text, like, style, keep_colors, stroke_size, model)
        if on is None:
            return cls(*wish.grant(samples(), seed))
        if isinstance(on, str | np.ndarray) or not isinstance(on, Iterable):
            return cls(*wish.grant([as_picture(on)], seed))
        thumbnails = [Picture(np.dstack(preview(as_picture(source)))) for source in spread(list(on), _MOST_FITTED)]
        if not thumbnails:
            raise LookError("`on` holds no pictures: leave it out to fit the look on the shipped samples")
        return cls(*wish.grant(thumbnails, seed))


def restyle(
    image: Source,
    text: str | None = None,
    *,
    like: Source | None = None,
    style: str | None = None,
    strength: float = 1.0,
    texture: float | None = None,
    seed: int = 0,
    keep_colors: bool = False,
    stroke_size: float = 1.0,
    model: StrPath | None = None,
) -> Any:
    """Give a picture the colour and texture of `text`, of the painting `like`, or of a named `style`, at full size.

    With both, the text gives the colours and the painting the brushwork. A PIL image or an array comes back as the same
    type and size; a path gives a PIL image. `strength` runs from 0 (no change) to 2, and `texture` from 0 (colour
    alone) to 1. `keep_colors` takes the texture alone, and `stroke_size`, from 0.5 to 4, scales brush strokes. Each
    `seed` is another take. `model` is a folder written by `wordtone train`. Input that cannot be used raises a
    `WordtoneError`, which is a `ValueError`.
    """
    check_amounts(strength, texture)
    wish, picture = Wish(text, like, style, keep_colors, stroke_size, model), as_picture(image)
    return like_source(Look(*wish.grant([picture], seed)).scaled(strength, texture).render(picture), image)
