"""A report as sections, shown in a terminal or as one self-contained page."""

import base64
import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from wordtone.files import atomic
from wordtone.metrics.change import Bytes
from wordtone.metrics.scores import Score

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)


@dataclass(frozen=True)
class Figure:
    """A picture, which only the page shows."""

    address: str
    caption: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    table: Sequence[Sequence[str]] = ()  # the first row is its head
    notes: Sequence[str] = ()
    grid: Sequence[Sequence[str | Figure]] = ()  # a table with pictures in it
    chart: Figure | None = None


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]

    def text(self) -> str:
        parts = [self.title]
        for section in self.sections:
            if section.table or section.notes:
                notes = [textwrap.fill(f"- {note}", 116, subsequent_indent="  ") for note in section.notes]
                parts.append("\n".join([section.title, *_aligned(section.table), *notes]))
        return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n\n".join(parts))

    def write(self, path: Path, force: bool = False) -> None:
        write_page(path, "document.html", force, document=self)


def write_page(path: Path, template: str, force: bool, **values: Any) -> None:
    page = _TEMPLATES.get_template(template).render(values)
    with atomic(path, force=force) as temporary:
        temporary.write_text(page, "utf-8", "replace")


def embedded(data: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def jpeg(pixels: Bytes) -> str:
    """An address that holds the pixels and nothing else of their file."""
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=90)
    return embedded(file.getvalue(), "image/jpeg")


def shown(score: Score | None, decimals: int = 2) -> str:
    if score is None:
        return "-"
    value = f"{score.value:z.{decimals}f}"
    if score.low is None or score.high is None:
        return value
    return f"{value} ± {max(score.high - score.value, score.value - score.low):.{decimals}f}"


def _aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
