"""What a look is asked to be: words, a painting, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path

import numpy as np

from wordtone.errors import LookError, TextError
from wordtone.files import StrPath
from wordtone.looks import Table, Texture, identity
from wordtone.looks.brushwork import Brushwork, check_stroke_size
from wordtone.looks.painting import swatch
from wordtone.models.model import with_part
from wordtone.pictures import Picture, Source, as_picture
from wordtone.pictures.squares import Planes
from wordtone.restyling.restyler import restyler

STYLES = {path.stem: path for path in sorted((Path(__file__).parent.parent / "styles").glob("*.jpg"))}
_ASKED = 0.6  # how sure the model must be that words ask for brushwork


def check_painting(like: "Source | None", style: str | None, names: Sequence[str]) -> None:
    if like is not None and style is not None:
        raise LookError("give a painting or a named style, not both")
    if style is not None and style not in names:
        raise LookError(f"there is no style {style!r}: choose from {', '.join(names)}")


def check_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise LookError(f"seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)


@dataclass(frozen=True)
class Wish:
    """It is checked when made, and reads its painting once."""

    text: str | None
    like: "Source | None"
    style: str | None
    keep_colors: bool
    stroke_size: float
    model: StrPath | None

    def __post_init__(self) -> None:
        if self.text is None and self.like is None and self.style is None:
            raise LookError("say what look you want: give a text, a painting or a style")
        check_painting(self.like, self.style, list(STYLES))
        check_stroke_size(self.stroke_size)
        if self.text is not None:
            if not isinstance(self.text, str):
                raise TextError(f"the text must be a string, not {type(self.text).__name__}")
            restyler(self.model).check(self.text)

    @cached_property
    def painting(self) -> Picture | None:
        source = self.like if self.style is None else STYLES[self.style]
        return None if source is None else as_picture(source)

    @cached_property
    def _code(self) -> Planes | None:
        if self.painting is None:
            return None
        return with_part(self.model, "painter").graph("describe")(swatch=swatch(self.painting))[0].squeeze(0)

    def grant(self, pictures: Sequence[Picture], seed: int) -> tuple[Table, Texture, str | None, Brushwork | None]:
        """The parts of the look for these pictures. Given both, words set the colours and a painting the brushwork."""
        seed, colours = check_seed(seed), self.painting if self.text is None else self.text
        assert colours is not None
        table, styles = restyler(self.model).fit(pictures, colours, seed)
        code, table = self._code, identity() if self.keep_colors else table
        if code is None and styles.media.sum() > _ASKED:
            shares = styles.media**2  # the likeliest medium leads
            code = shares / shares.sum() @ np.load(with_part(self.model, "painter").file("media.npy"))
        if code is None:
            return table, styles.texture, self.text, None
        folder = None if self.model is None else Path(self.model).absolute()
        return table, Texture(seed=seed), self.text, Brushwork(tuple(code.tolist()), 1.0, self.stroke_size, folder)
