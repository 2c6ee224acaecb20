"""`model.json`: what a model folder holds and how it was made."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from wordtone.errors import ModelError
from wordtone.files import atomic

FORMAT = 1
CARD = "model.json"
SHIPPED = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Card:
    parts: dict[str, dict[str, Any]]  # for "flow", "restyle" and "painter": preset, settings, data, seed, steps, scores
    files: dict[str, str]  # the SHA-256 of each

    @classmethod
    def read(cls, folder: Path) -> "Card":
        try:
            stored = json.loads((folder / CARD).read_bytes())
            later = stored["format"] > FORMAT
            card = None if later else cls(dict(stored["parts"]), dict(stored["files"]))
            if card and ("settings" not in card.parts["flow"] or any(Path(name).name != name for name in card.files)):
                raise ValueError("a model has a flow, and all its files lie in its folder")
        except OSError as error:
            raise ModelError(f"{folder} is not a model folder: cannot read its {CARD} ({error.strerror})") from error
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / CARD} is damaged, or is not a wordtone model's card") from error
        if card is None:
            raise ModelError(f"{folder} is a model of format {stored['format']}: upgrade wordtone to open it")
        return card

    def write(self, folder: Path) -> None:
        with atomic(folder / CARD, force=True) as path:
            path.write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n", "utf-8")

    def checked(self, folder: Path, name: str) -> Path:
        """The path of one of the model's files, once it is known to be the one that the card describes."""
        path = folder / name
        if not path.is_file() or digest(path) != self.files.get(name):
            raise ModelError(f"{path} is missing or does not match its checksum in {CARD}")
        return path


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
