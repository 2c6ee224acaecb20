"""The pretrained sentence encoder. It is downloaded once and read from the cache from then on."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordtone.errors import ModelError
from wordtone.models.graph import Graph

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WIDTH = 384


def _fetch(name: str) -> Path:
    from huggingface_hub import constants

    cached = Path(constants.HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION, name)
    if cached.is_file():  # the hub's own look-up takes longer to import than a photo takes to restyle
        return cached
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # which class depends on the hub's HTTP library
        raise ModelError(
            f"the text encoder ({REPOSITORY}, 23 MB) is not on this computer yet and could not be downloaded "
            f"({type(error).__name__}): connect to huggingface.co and run this once; after that it works offline"
        ) from error


class MiniLM:
    def __init__(self) -> None:
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(str(_fetch("tokenizer.json")))
        # tokenizers 1 encodes through a compiled copy; transformers holds some installs at 0.x, which has none.
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._graph = Graph(_fetch("onnx/model_quantized.onnx"))

    def _ids(self, text: str) -> NDArray[np.int64]:
        encoding = self._tokenizer.encode(text)
        return np.array(encoding.ids[: sum(encoding.attention_mask)], np.int64)

    def knows(self, word: str) -> bool:
        """Whether the word is a single token, between the two that open and close every text."""
        return len(self._ids(word)) == 3

    def encode(self, passage: str) -> NDArray[np.float32]:
        """T x 384 features, one row for each token.

        One passage at a time: the quantised graph scales by the range of its whole batch, so neighbours would leak in.
        """
        ids = self._ids(passage)[None]
        return self._graph(input_ids=ids, attention_mask=np.ones_like(ids), token_type_ids=0 * ids)[0].squeeze(0)


@cache
def minilm() -> MiniLM:
    return MiniLM()
