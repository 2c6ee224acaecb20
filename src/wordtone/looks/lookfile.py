"""wordtone's own look file: JSON, with the table as base64 of little-endian 32-bit floats."""

import base64
import json
from typing import Any

import numpy as np

from wordtone.errors import LookError
from wordtone.looks.table import Table
from wordtone.looks.texture import Texture

_FORMAT = "wordtone look"
_VERSION = 1


def format_look(table: Table, texture: Texture, text: str | None) -> str:
    """The contents of a look file."""
    record = {
        "format": _FORMAT,
        "version": _VERSION,
        "text": text,
        "texture": {"clarity": float(texture.clarity), "grain": float(texture.grain), "seed": int(texture.seed)},
        "painter": None,
        "size": len(table),
        "table": base64.b64encode(table.astype("<f4").tobytes()).decode("ascii"),
    }
    return json.dumps(record, indent=2) + "\n"


def parse_look(contents: bytes) -> tuple[Table, Texture, str | None]:
    """The table, texture and text in a look file."""
    try:
        record: Any = json.loads(contents)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict) or record.get("format") != _FORMAT:
        raise LookError("it is not a whole look file, nor named as a .cube or a Hald .png")
    if record.get("version") != _VERSION or record.get("painter") is not None:
        raise LookError("it was saved by a later version of wordtone, so upgrade to use it")
    try:
        size = record["size"]
        table = np.frombuffer(base64.b64decode(record["table"], validate=True), "<f4").reshape(size, size, size, 3)
        return table, Texture(**record["texture"]), record["text"]
    except KeyError as error:
        raise LookError(f"it has no {error} field") from error
    except (TypeError, ValueError) as error:
        raise LookError(f"it is damaged ({error})") from error
