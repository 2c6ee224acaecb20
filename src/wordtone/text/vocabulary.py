"""The words that a model met in training."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from wordtone.text.cleaning import words_of

PADDING, UNKNOWN = 0, 1


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        """`words` are in lower case, the commonest first."""
        self.indices = {word: index for index, word in enumerate(words, UNKNOWN + 1)}

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Vocabulary":
        return cls(word for word, _ in Counter(words_of(" ".join(texts).lower())).most_common())

    @classmethod
    def read(cls, path: Path) -> "Vocabulary":
        return cls(path.read_text("utf-8").split())

    def __str__(self) -> str:
        return "".join(f"{word}\n" for word in self.indices)

    def __len__(self) -> int:
        return len(self.indices) + 2

    def __contains__(self, word: str) -> bool:
        return word in self.indices
