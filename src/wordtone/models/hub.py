"""Pretrained files from the Hugging Face hub. Each is downloaded once, and read from the hub's cache from then on."""

from pathlib import Path
from typing import Any

from wordtone.errors import ModelError


def fetch(repository: str, revision: str, name: str, called: str) -> Path:
    """One file of a pinned `revision`. `called` is what an error calls the model."""
    from huggingface_hub import constants

    cached = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", revision, name)
    if cached.is_file():  # the hub's own look-up takes longer to import than a photo takes to restyle
        return cached
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # which class depends on the hub's HTTP library
        raise ModelError(
            f"{called} is not on this computer yet and could not be downloaded ({type(error).__name__}): "
            "connect to huggingface.co and run this once; after that it works offline"
        ) from error


def tokenizer_in(path: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(path))
    # tokenizers 1 encodes through a compiled copy; transformers holds some installs at 0.x, which has none.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
