"""Telling English words from typos, and mending the typos."""

import re
from functools import cache
from typing import TYPE_CHECKING

from wordtone.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from spellchecker import SpellChecker


@cache
def _dictionary() -> "SpellChecker":
    """Slow to load, so only words that the model never met are looked up."""
    from spellchecker import SpellChecker

    return SpellChecker(distance=1)


def is_word(word: str, vocabulary: Vocabulary) -> bool:
    return word in vocabulary or word in _dictionary()


def mended(word: str, vocabulary: Vocabulary) -> str:
    """The model's commonest word that is one slip away, or that was stretched ("soooo"); else the word as it is."""
    if not 4 <= len(word) <= 24 or not word.isascii() or is_word(word, vocabulary):
        return word
    unstretched = {re.sub(r"(.)\1\1+", letters, word) for letters in (r"\1", r"\1\1")} - {word}
    guesses = [guess for guess in unstretched or _dictionary().edit_distance_1(word) if guess in vocabulary]
    return min((guess for guess in guesses if guess[0] == word[0]), key=vocabulary.indices.__getitem__, default=word)
