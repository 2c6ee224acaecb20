"""What a training command was asked to do, and the folder that it does it in."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from wordtone.errors import DataError
from wordtone.files import atomic, check_free
from wordtone.models.card import CARD, SHIPPED, Card, digest
from wordtone.nets.flow import Flow
from wordtone.nets.settings import FlowSettings
from wordtone.training.sets import Row, rows_of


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

    def rows(self, **sets: Path) -> dict[str, list[Row]]:
        """Each set's training rows, less those left out."""
        rows = {role: rows_of(folder) for role, folder in sets.items()}
        if unmatched := set(self.exclude) - {row.source for some in rows.values() for row in some}:
            raise DataError(f"no row has the source '{min(unmatched)}', so --exclude would leave nothing out")
        rows = {role: [row for row in some if row.source not in self.exclude] for role, some in rows.items()}
        if not all(rows.values()):
            raise DataError("--exclude leaves no pictures to train on")
        return rows

    def parts_in_out(self) -> set[str]:
        """The parts of the model in the output folder that are not copies of the shipped ones."""
        if not (self.out / CARD).is_file():
            return set()
        card, shipped = Card.read(self.out), Card.read(SHIPPED).files
        return {part for part in card.parts if card.files.get(name := f"{part}.safetensors") != shipped.get(name)}

    def begin(self, part: str, plan: dict[str, Any], *, joins: bool = False) -> Path:
        """The folder for this part's checkpoints. A run with the same plan goes on; any other needs `force`.

        A part that `joins` the model in the output folder replaces nothing there.
        """
        folder = self.out / "training" / part
        path, text = folder / "plan.json", json.dumps(plan, indent=1) + "\n"
        check_free(path, force=True)
        resumes = path.is_file() and path.read_text("utf-8") == text
        if resumes and (part != "flow" or self.parts_in_out() <= {"flow"}) and not self.force:
            return folder
        vacant = not self.out.exists() or not any(self.out.iterdir()) or (joins and not folder.exists())
        if not vacant and not self.force:
            raise DataError(f"{self.out} holds other work than this run: choose a new folder, or --force to start over")
        if path.is_file():
            shutil.rmtree(folder)
        with atomic(path) as temporary:
            temporary.write_text(text, "utf-8")
        return folder


class Start:
    """The model that a run builds on. The run's own model is that one with a single part replaced."""

    def __init__(self, run: Run, part: str, model: Path | None) -> None:
        """With no `model`: the output folder if another part was trained there, or else the shipped model."""
        others = run.parts_in_out() - {part}
        self._run, self._part, self._folder = run, part, model or (run.out if others else SHIPPED)
        self._in_place = self._folder.resolve() == run.out.resolve()
        self._origin = SHIPPED if self._in_place else self._folder  # a run never starts from itself
        self.card = Card.read(self._folder)

    def flow(self) -> Flow:
        flow = Flow(FlowSettings(**self.card.parts["flow"]["settings"]))
        flow.load_state_dict(load_file(self.card.checked(self._folder, "flow.safetensors")))
        return flow.freeze()

    def earlier(self, settings: dict[str, Any]) -> dict[str, Any] | None:
        """The card of the part to go on from, if there is one with these settings. TSG-GAN needs its own flow too."""
        origin = Card.read(self._origin)
        if self._part == "restyle" and origin.files["flow.safetensors"] != self.card.files["flow.safetensors"]:
            return None
        part = origin.parts.get(self._part)
        return part if part and part["settings"] == json.loads(json.dumps(settings)) else None

    def file(self, name: str) -> Path:
        """A file of the `earlier` part."""
        return Card.read(self._origin).checked(self._origin, name)

    def begin(self, plan: dict[str, Any]) -> Path:
        joins = self._in_place and self._part not in self._run.parts_in_out()
        return self._run.begin(self._part, plan | {"flow": self.card.files["flow.safetensors"]}, joins=joins)

    def finish(self, part: dict[str, Any], files: Sequence[Path]) -> Card:
        self.card = Card.read(self._folder)  # another part may have been trained there meanwhile
        kept = sorted(self.card.files.keys() - {path.name for path in files})
        for name in () if self._in_place else kept:
            with atomic(self._run.out / name, force=True) as temporary:
                shutil.copyfile(self.card.checked(self._folder, name), temporary)
        parts = self.card.parts | {self._part: part}
        return write_card(self._run.out, parts, [*(self._run.out / name for name in kept), *files])


def write_card(folder: Path, parts: dict[str, dict[str, Any]], files: Sequence[Path]) -> Card:
    card = Card(parts, {path.name: digest(path) for path in sorted(files)})
    card.write(folder)
    return card
