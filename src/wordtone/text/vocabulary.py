"""The words that a model met in training, and the mending of typos by them."""

import re
import string
from collections import Counter
from collections.abc import Callable, Iterable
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

    def mended(self, word: str, known: Callable[[str], bool]) -> str:
        """The commonest word that is one slip away from an unknown one; else the word as it is.

        A slip is a stretched letter ("soooo"), two letters swapped, or a letter dropped or added inside the word.
        In a long word it may be a wrong letter too; in a short one that would often turn one real word into another.
        """
        if word in self or not 4 <= len(word) <= 24 or not word.isascii() or known(word):
            return word
        guesses = {re.sub(r"(.)\1+", r"\1", word), re.sub(r"(.)\1\1+", r"\1", word), re.sub(r"(.)\1\1+", r"\1\1", word)}
        for at in range(1, len(word)):
            head, tail = word[:at], word[at:]
            guesses |= {head + tail[1:2] + tail[0] + tail[2:], *(head + c + tail for c in string.ascii_lowercase)}
            if len(word) > 5 and (tail[1:] or tail == head[-1]):
                guesses.add(head + tail[1:])
            if len(word) > 6 and tail[1:]:
                guesses |= {head + c + tail[1:] for c in string.ascii_lowercase}
        return min(guesses & self.indices.keys(), key=self.indices.__getitem__, default=word)
