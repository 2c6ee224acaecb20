"""The one form that a document has in memory: a tree of safe, well-formed HTML."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from lxml import html

from wordtone.stories.encoded import Encoded

Element: TypeAlias = html.HtmlElement

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


@dataclass
class Document:
    path: Path
    body: Element
    """Its children are all blocks. An `img` has no `src` until its picture is in `files`."""
    addresses: dict[Element, str]
    """Where the author said that each `img` is."""
    fields: dict[str, str] = field(default_factory=dict)
    """The title, the author and so on."""
    front_matter: str = ""
    markdown: dict[str, str] = field(default_factory=dict)
    """The author's own Markdown for each block that has its key as `data-source`."""
    files: dict[str, Encoded] = field(default_factory=dict)
    """Pictures, by `src`."""
    sources: list[Path] = field(default_factory=list)
    """The files that those were made from."""
    lost: list[str] = field(default_factory=list)
    """A line for each picture that the reader could not keep."""

    @property
    def opening_heading(self) -> Element | None:
        """The heading that comes before any text, if it is of the first rank."""
        first = next((block for block in self.body if block.tag != "figure" and text_of(block)), None)
        return first if first is not None and first.tag == "h1" else None

    @property
    def title(self) -> str:
        heading = self.opening_heading
        return self.fields.get("title") or (self.path.stem if heading is None else text_of(heading))


def new(tag: str, text: str | None = None, **attributes: str) -> Element:
    element = html.Element(tag, attributes)
    element.text = text
    return element


def text_of(element: Element) -> str:
    return " ".join(element.text_content().split())


def has_picture(element: Element) -> bool:
    return next(element.iter("img"), None) is not None
