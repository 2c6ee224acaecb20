"""Training and scoring every row of the paper's ablations, in a folder that a later run goes on from."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wordtone.errors import DataError
from wordtone.experiments.published import TABLES, VARIANTS
from wordtone.experiments.samples import Sampling
from wordtone.experiments.score_restyling import score_restyling
from wordtone.files import atomic
from wordtone.models.model import opened
from wordtone.training.presets import GAN, choose
from wordtone.training.runs import Run
from wordtone.training.sets import Pictures, Row, describe, rows_of
from wordtone.training.train_restyle import train_restyle

FORMAT = 1
Json = dict[str, Any]


@dataclass(frozen=True)
class _SharingRun(Run):
    """All rows learn from the same pictures, so the first decodes them for the rest."""

    decoded: dict[str, Pictures] = field(default_factory=dict)

    def pictures(self, work: str, rows: Sequence[Row], side: int) -> Pictures:
        if work not in self.decoded:
            self.decoded[work] = super().pictures(work, rows, side)
        return self.decoded[work]


@dataclass(frozen=True)
class Ablations:
    sampling: Sampling
    folder: Path
    steps: int
    seeds: int
    tables: Sequence[str] = tuple(TABLES)
    changes: Sequence[str] = ()  # to every row's settings
    device: str | None = None

    def run(self) -> dict[str, list[Json]]:
        """The shipped model's report, and each variant's for each seed. All rows have one seed before any has two.

        A variant that collapses is a result, so it runs its steps like the rest.
        """
        names = list(dict.fromkeys(name for table in self.tables for name in TABLES[table].rows))
        self._check(names)
        reports = {"shipped": [self._scored(None, self.folder / "shipped.json")]}
        common = _SharingRun(self.sampling.data, self.folder, self.steps, device=self.device, keep_going=True)
        for number, (seed, name) in enumerate(((seed, name) for seed in range(self.seeds) for name in names), 1):
            print(f"run {number} of {self.seeds * len(names)}: {name}, seed {seed}", file=sys.stderr)
            model = self.folder / f"{name}-{seed}"
            preset, changes = VARIANTS[name]
            run = replace(common, out=model, preset=preset, changes=(*self.changes, *changes), seed=seed)
            reports.setdefault(name, []).append(self._scored(model, model.with_suffix(".json"), run))
        return reports

    def _check(self, names: Sequence[str]) -> None:
        """Find mistakes before the hours of work, and claim the folder."""
        varied = {change.partition("=")[0] for name in names for change in VARIANTS[name].changes}
        if fixed := varied & {change.partition("=")[0] for change in self.changes}:
            raise DataError(f"--set cannot change {min(fixed)}, which these tables vary")
        for name in names:
            choose(GAN, VARIANTS[name].preset, self.changes)
        self.sampling.pairs()
        data = self.sampling.data
        rows = rows_of(data)
        if any(VARIANTS[name].preset == "paper" for name in names) and not any(row.texts for row in rows):
            raise DataError(f"the paper's variants learn only from captions, and {data / 'train'} has none")
        plan = {
            "format": FORMAT,
            "set": describe(data, rows, ())["digest"],
            "changes": list(self.changes),
            "flow": opened(None).card.files["flow.safetensors"],
        }
        if _stored(self.folder / "ablations.json") != plan:
            if self.folder.exists() and any(self.folder.glob("[!.]*")):
                raise DataError(f"{self.folder} holds other work than these ablations: choose a new folder")
            _store(self.folder / "ablations.json", plan)

    def _scored(self, model: Path | None, path: Path, run: Run | None = None) -> Json:
        """The report at `path` if it is of these steps and this sample, and otherwise a new one."""
        sampling, stored = self.sampling, _stored(path)
        rows = rows_of(sampling.data, "val")
        asked = {
            "measures": 2,  # raise it when a report gains one
            "model": {"steps": self.steps} if run else opened(None).card.files["restyle.safetensors"],
            "sample": [describe(sampling.data, rows, ())["digest"], sampling.limit, sampling.subset, sampling.seed],
        }
        if stored.get("asked") != asked:
            scores = train_restyle(run, fresh=True).parts["restyle"]["scores"] if run else {}
            stored = {"asked": asked, **score_restyling(sampling, model, stages=False, controls=not run).json()}
            if run:
                stored["rows"]["model"]["target"] = {"value": scores.get("val/colour", scores.get("train/colour"))}
            _store(path, stored)
        return stored


def _stored(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise DataError(f"{path} is damaged: choose a new folder, or delete the file") from error


def _store(path: Path, value: Json) -> None:
    with atomic(path, force=True) as temporary:
        temporary.write_text(json.dumps(value, indent=1) + "\n", "utf-8")
