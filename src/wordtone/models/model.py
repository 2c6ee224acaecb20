"""A model folder, opened for use."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

from wordtone.errors import ModelError
from wordtone.files import StrPath
from wordtone.models.card import CARD, SHIPPED, Card
from wordtone.models.graph import Graph

_OPENING = Lock()
_HEAVY = ("describe", "paint", "second", "styled")  # graphs that are worth more than one thread


class Model:
    """Its graphs are checked and loaded when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, Card.read(folder)
        self.graph: Callable[[str], Graph] = cache(lambda name: Graph(self.file(f"{name}.onnx"), name in _HEAVY))

    def file(self, name: str) -> Path:
        return self.card.checked(self.folder, name)


def opened(model: StrPath | None) -> Model:
    """The model in a folder, or the shipped one. It stays loaded until the folder is trained again."""
    try:
        folder = SHIPPED if model is None else Path(model).absolute()
    except TypeError as error:
        raise ModelError(f"model must be the path of a model folder, not {type(model).__name__}") from error
    with _OPENING:
        return _open(folder, (folder / CARD).stat().st_mtime_ns if (folder / CARD).is_file() else 0)


def with_part(model: StrPath | None, part: str) -> Model:
    """This model if it has the part, or else the shipped one."""
    return opened(model if part in opened(model).card.parts else None)


@lru_cache(maxsize=4)
def _open(folder: Path, _changed: int) -> Model:
    return Model(folder)
