"""A picture on its way into a set, and the reasons why it may not get there."""

from dataclasses import dataclass, field
from enum import StrEnum

Box = tuple[float, float, float, float]  # left, top, width, height


class Reason(StrEnum):
    MISSING = "missing"
    OTHER_SPECIES = "other-species"
    LEFT_OUT = "left-out"
    NO_CAPTION = "no-caption"
    SHORT_CAPTION = "short-caption"
    BAD_CAPTION = "bad-caption"
    BROKEN = "broken"
    TEXT = "text"
    MONOCHROME = "monochrome"


OPTIONAL = (Reason.NO_CAPTION, Reason.SHORT_CAPTION, Reason.TEXT, Reason.MONOCHROME)
TAGS = ("label", "source", "medium", "movement")


@dataclass(slots=True)
class Item:
    original: str
    """Its path in the source folder, with forward slashes."""
    texts: list[str] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    number: str = ""
    """Its class's number, where classes have one."""
    box: Box | None = None
    split: str = ""
    """The split that the source puts it in, if any; later, the one that the set does."""
    file_name: str = ""
    reason: Reason | None = None
    detail: str = ""

    def drop(self, reason: Reason, detail: str) -> "Item":
        """The first reason stands."""
        if not self.reason:
            self.reason, self.detail = reason, detail
        return self
