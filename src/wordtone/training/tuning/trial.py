"""One trial of a search: a short run that reports its scores and writes no model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import optuna

from wordtone.errors import DataError
from wordtone.models.card import Card
from wordtone.training.loop import train
from wordtone.training.recipe import Recipe
from wordtone.training.runs import Run
from wordtone.training.sets import Pictures, Row

_REVIEWS = 4


class PlannedError(Exception):
    """Ends a run as soon as its plan is known."""


@dataclass(frozen=True)
class TrialRun(Run):
    """With no `trial`, it raises its plan."""

    trial: optuna.Trial | None = None
    stage: str = ""
    shared: Path = Path()  # for what every trial would work out alike
    loaded: dict[str, Pictures] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run, stage: str) -> "TrialRun":
        return cls(**asdict(replace(run, out=run.out / "trials", force=False)), stage=stage, shared=run.out / "cache")

    def for_trial(self, trial: optuna.Trial) -> "TrialRun":
        changes = [*self.changes, *(f"{name}={value}" for name, value in trial.params.items())]
        return replace(self, out=self.out / str(trial.number), changes=changes, trial=trial)

    def pictures(self, work: str, rows: Sequence[Row], side: int) -> Pictures:
        if work not in self.loaded:
            self.loaded[work] = super().pictures(work, rows, side)
        return self.loaded[work]

    def held_out(self, folder: Path, *, captioned: bool = False) -> list[Row]:
        if len(rows := super().held_out(folder, captioned=captioned)) < 2:
            wanted = "captioned pictures" if captioned else "pictures"
            raise DataError(f"trials are scored on {folder / 'val'}, which has fewer than two {wanted}")
        return rows

    def begin(self, part: str, plan: dict[str, Any], *, joins: bool = False) -> Path:
        if self.trial is None:
            raise PlannedError(plan)
        return super().begin(part, plan)

    def cache(self, folder: Path) -> Path:
        return self.shared

    def teach(self, recipe: Recipe, folder: Path, steps: int) -> dict[str, Any]:
        if recipe.name != self.stage:
            return super().teach(recipe, folder, steps)

        def hear(step: int, scores: dict[str, float]) -> None:
            assert self.trial is not None
            name, score = next(iter(scores.items()))
            self.trial.set_user_attr("score", [name, score])
            self.trial.report(score, step)
            if step < steps and self.trial.should_prune():
                raise optuna.TrialPruned

        return train(recipe, folder, steps, self.seed, every=-(-steps // _REVIEWS), listener=hear)

    def publish(self, write: Callable[[], Card]) -> Card:
        return Card({}, {})
