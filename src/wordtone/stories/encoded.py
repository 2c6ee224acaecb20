"""A picture as a book holds it."""

import hashlib
from base64 import b64encode
from dataclasses import dataclass, field

_MEDIA_TYPES = {"jpg": "image/jpeg", "png": "image/png", "gif": "image/gif"}


@dataclass(frozen=True)
class Encoded:
    data: bytes = field(repr=False)
    suffix: str

    @property
    def name(self) -> str:
        """A file name that comes from the content, so that it can never be another picture's."""
        return f"{hashlib.sha256(self.data).hexdigest()[:12]}.{self.suffix}"

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[self.suffix]

    @property
    def url(self) -> str:
        """A `data:` address, for an `img`."""
        return f"data:{self.media_type};base64,{b64encode(self.data).decode()}"
