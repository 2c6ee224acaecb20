"""How large a document may be."""

import re

from wordtone.errors import StoryError

MAX_BYTES = 100_000_000  # pictures inside it included
MAX_CHARACTERS = 1_000_000
MAX_TAGS = 200_000
MAX_DEPTH = 200
TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"

_STORED_PICTURE = re.compile(r";base64,[\w+/=]+")


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS and len(_STORED_PICTURE.sub("", text)) > MAX_CHARACTERS:
        raise StoryError(f"its text is over the limit of {MAX_CHARACTERS:,} characters: take a chapter at a time")


def check_tags(count: int) -> None:
    if count > MAX_TAGS:
        raise StoryError(f"it is over the limit of {MAX_TAGS:,} tags: take a chapter at a time")
