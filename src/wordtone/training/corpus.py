"""Training texts as padded batches of tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from wordtone.text.cleaning import spelt_out, written
from wordtone.text.tokens import Tokeniser

_KEPT = 100_000


class Corpus:
    """Encodes a text when it is first drawn, so a short run starts at once."""

    def __init__(self, tokeniser: Tokeniser, device: torch.device) -> None:
        self._tokeniser, self._device = tokeniser, device
        self._encoded: dict[str, tuple[NDArray[Any], NDArray[np.float32]]] = {}

    def _encode(self, text: str) -> tuple[NDArray[Any], NDArray[np.float32]]:
        if text in self._encoded:
            return self._encoded[text]
        tokens, mask = self._tokeniser.encode(spelt_out(written(text)))
        encoded = tokens if self._tokeniser.lstm else tokens.astype(np.float16), mask
        if len(self._encoded) < _KEPT:
            self._encoded[text] = encoded
        return encoded

    def batch(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        parts = zip(*map(self._encode, texts), strict=True)
        tokens, mask = (pad_sequence([*map(torch.from_numpy, part)], True).to(self._device) for part in parts)
        return tokens if self._tokeniser.lstm else tokens.float(), mask
