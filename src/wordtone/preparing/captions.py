"""Caption files as text, and what counts as a caption."""

import unicodedata
from pathlib import Path

import ftfy

from wordtone.errors import DataError
from wordtone.text.cleaning import MAX_CHARACTERS, written

FEWEST_CHARACTERS = 5
_REPAIRS = ftfy.TextFixerConfig(uncurl_quotes=False, fix_character_width=False, explain=False)


def read_text(path: Path, megabytes: int) -> str:
    try:
        if path.stat().st_size > megabytes << 20:
            raise DataError(f"{path} is over the limit of {megabytes} MB")
        return ftfy.guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise DataError(f"cannot read {path}: it is damaged, or is not text") from error


def tidy(text: str) -> str:
    """One line of plain text. U+FFFD stands where a space was in the published captions of CUB and Oxford-102."""
    if len(text) <= MAX_CHARACTERS and ("&" in text or not (text.isascii() and text.isprintable())):
        text = ftfy.fix_text(text, _REPAIRS).replace("\ufffd", " ")
    return " ".join(text.split())


def is_short(caption: str) -> bool:
    """Punctuation and addresses do not count. Letters, digits, emoji and the spaces between words do."""
    valid = (c for c in written(caption) if c.isalnum() or c == " " or unicodedata.category(c) in ("So", "Mc", "Mn"))
    return len(" ".join("".join(valid).split())) < FEWEST_CHARACTERS
