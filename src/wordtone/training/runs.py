"""What a training command was asked to do, and the folder that it does it in."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from wordtone.errors import DataError
from wordtone.files import atomic, check_free
from wordtone.models.card import CARD, Card


@dataclass(frozen=True)
class Run:
    data: Path
    out: Path
    steps: int
    preset: str = "default"
    changes: Sequence[str] = ()
    seed: int = 0
    exclude: Sequence[str] = ()  # values of a row's `source` to leave out
    device: str | None = None
    force: bool = False

    def torch_device(self) -> torch.device:
        if self.device == "cuda" and not torch.cuda.is_available():
            raise DataError("PyTorch finds no CUDA device here: use --device cpu")
        return torch.device(self.device or ("cuda" if torch.cuda.is_available() else "cpu"))

    def parts_in_out(self) -> set[str]:
        return set(Card.read(self.out).parts) if (self.out / CARD).is_file() else set()

    def begin(self, part: str, plan: dict[str, Any], *, joins: bool = False) -> Path:
        """The folder for this part's checkpoints. A run with the same plan goes on; any other needs `force`.

        A part that `joins` the model in the output folder replaces nothing there.
        """
        folder = self.out / "training" / part
        path, text = folder / "plan.json", json.dumps(plan, indent=1) + "\n"
        check_free(path, force=True)
        resumes = path.is_file() and path.read_text("utf-8") == text
        if resumes and self.parts_in_out() <= {"flow", part} and not self.force:
            return folder
        vacant = not self.out.exists() or not any(self.out.iterdir()) or (joins and not folder.exists())
        if not vacant and not self.force:
            raise DataError(f"{self.out} holds other work than this run: choose a new folder, or --force to start over")
        if path.is_file():
            shutil.rmtree(folder)
        with atomic(path) as temporary:
            temporary.write_text(text, "utf-8")
        return folder
