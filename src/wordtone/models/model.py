"""A model folder, opened for use."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from wordtone.models.card import Card
from wordtone.models.graph import Graph


class Model:
    """Its graphs are checked and loaded when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, Card.read(folder)
        self.graph: Callable[[str], Graph] = cache(lambda name: Graph(self.file(f"{name}.onnx")))

    def file(self, name: str) -> Path:
        return self.card.checked(self.folder, name)
