"""Which columns of a table hold the picture and its captions."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

_FILES = "filename imagepath filepath imagefile imagename imagefilename file path image img picture photo name imageid"
_TEXTS = "text texts caption captions description prompt sentence sentences alttext alt comment title"


@lru_cache(maxsize=1024)
def key_of(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold())


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. The usual names stand in for any other."""

    file: str | None = None
    text: str | None = None

    def of_file(self, keys: Collection[str]) -> str | None:
        return next((key for key in ([key_of(self.file)] if self.file else _FILES.split()) if key in keys), None)

    def of_texts(self, keys: Collection[str]) -> list[str]:
        """The likeliest column, with its numbered fellows: caption_1, caption_2."""
        wanted = [key_of(self.text)] if self.text else _TEXTS.split()
        groups = ([key for key in keys if name in (key, key.rstrip("0123456789"))] for name in wanted)
        return next(filter(None, groups), [])
