"""A text to the tokens that a model's reader takes, in training and at run time alike."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordtone.errors import TextError
from wordtone.text.cleaning import WORD, passages, spelt_out, words_of
from wordtone.text.language import require_english
from wordtone.text.minilm import minilm
from wordtone.text.spelling import mended
from wordtone.text.vocabulary import PADDING, UNKNOWN, Vocabulary

LSTM_WORDS = 18
MINILM_WORDS = 32
Tokens = tuple[NDArray[Any], NDArray[np.float32]]  # T word indices or T x 384 features, and their mask


class Tokeniser:
    def __init__(self, encoder: str, vocabulary: Vocabulary) -> None:
        self.lstm, self.vocabulary = encoder == "lstm", vocabulary

    def read(self, text: str) -> list[Tokens]:
        """Check a user's text, mend its typos and give the tokens of each of its passages."""
        spelt = spelt_out(text)
        if not any(character.isalnum() for character in spelt):
            raise TextError("the text is empty: give at least one word or emoji")
        require_english(text, self.vocabulary)
        size = LSTM_WORDS if self.lstm else MINILM_WORDS
        return [self.encode(passage) for passage in passages(WORD.sub(self._mend, spelt), size)]

    def _mend(self, match: re.Match[str]) -> str:
        word = match[0]
        is_name = word.istitle() and match.start()
        if is_name or word.lower() in self.vocabulary or (not self.lstm and minilm().knows(word)):
            return word
        return mended(word.lower(), self.vocabulary)

    def encode(self, passage: str) -> Tokens:
        if not self.lstm:
            features = minilm().encode(passage)
            return features, np.ones(len(features), np.float32)
        indices = [self.vocabulary.indices.get(word, UNKNOWN) for word in words_of(passage.lower())] or [UNKNOWN]
        padded = np.array((indices + [PADDING] * LSTM_WORDS)[:LSTM_WORDS], np.int64)
        return padded, (padded != PADDING).astype(np.float32)
