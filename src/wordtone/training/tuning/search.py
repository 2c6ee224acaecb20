"""`wordtone tune`: a search that any number of workers share, and any of them can take up again."""

import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock, Timeout
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from wordtone.errors import DataError
from wordtone.files import atomic, check_free
from wordtone.training.drawing.course import SHARES
from wordtone.training.drawing.train_generate import train_generate
from wordtone.training.runs import Run
from wordtone.training.sets import describe
from wordtone.training.train_restyle import train_restyle
from wordtone.training.tuning.spaces import SPACES
from wordtone.training.tuning.trial import PlannedError, TrialRun
from wordtone.training.watch import RunStoppedError

FORMAT = 1
STUDY, RESULT, _PLAN = "study.log", "result.json", "search.json"
_AT_RANDOM = 5  # trials before the sampler trusts its model


def tune(kind: str, run: Run, trials: int, model: Path | None = None, *, fresh: bool = False) -> dict[str, Any]:
    """Search in `run.out` until it holds so many `trials` of `run.steps`. What `run.changes` sets is not searched."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise DataError("a search does not run under torchrun: start the same command once for each worker")

    def attempt(job: Run) -> None:
        if kind == "restyle":
            train_restyle(job, model, fresh=fresh)
        else:  # the sizes are searched, so no trained model fits
            for stage in ("reader", "first"):
                train_generate(replace(job, steps=max(1, round(SHARES[stage] * job.steps))), fresh=True, stage=stage)

    return Search(kind, run, attempt).work(trials)


class Search:
    """A worker locks the trial that it runs. The system frees a dead worker's lock, so the others know to take over."""

    def __init__(self, kind: str, run: Run, attempt: Callable[[Run], None]) -> None:
        self._folder, self._attempt, self._run = run.out, attempt, TrialRun.of(run, SPACES[kind].stage)
        fixed = {change.partition("=")[0] for change in run.changes}
        self._space = {name: values for name, values in SPACES[kind].settings.items() if name not in fixed}
        if not self._space:
            raise DataError("--set fixes every setting that would be searched")
        plan = self._plan()
        unseen = describe(run.data, self._run.held_out(run.data, captioned=kind == "generate"), run.exclude)
        self._defaults = {name: (plan["settings"] | plan["training"])[name] for name in self._space}
        self._turn = FileLock(run.out / "search.lock")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        asked = {"format": FORMAT, "kind": kind, "steps": run.steps, "searched": list(self._space), "val": unseen}
        self._open(json.dumps(asked | {"plan": plan}, indent=1) + "\n", run.force)

    def _plan(self) -> dict[str, Any]:
        """The plan of a run with the default settings. Mistakes show here, before anything is written."""
        try:
            self._attempt(self._run)
        except PlannedError as planned:
            return dict(planned.args[0])
        raise AssertionError("every run makes a plan")

    def _open(self, asked: str, force: bool) -> None:
        folder, path = self._folder, self._folder / _PLAN
        check_free(path, force=True)
        others = [file for file in folder.glob("[!.]*") if file != Path(self._turn.lock_file)]
        if others and not path.is_file():
            raise DataError(f"{folder} holds other work than a search: choose a new folder")
        with self._turn:
            if path.is_file() and force:
                for name in (STUDY, RESULT):
                    (folder / name).unlink(missing_ok=True)
                for place in filter(Path.exists, (self._run.out, self._run.shared)):
                    shutil.rmtree(place)
            elif path.is_file() and path.read_text("utf-8") != asked:
                raise DataError(
                    f"{folder} holds another search than this: choose a new folder, or --force to start over"
                )
            with atomic(path, force=True) as temporary:
                temporary.write_text(asked, "utf-8")
            log = str(folder / STUDY)
            self._study = optuna.create_study(
                storage=JournalStorage(JournalFileBackend(log, JournalFileOpenLock(log))),
                pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
                study_name="wordtone",
                load_if_exists=True,
            )

    def work(self, trials: int) -> dict[str, Any]:
        while claim := self._claim(trials):
            trial, lock = claim
            try:
                self._try(trial)
            finally:
                lock.release()
        with self._turn, atomic(self._folder / RESULT, force=True) as path:
            result = self._result()
            path.write_text(json.dumps(result, indent=1) + "\n", "utf-8")
        return result

    def _lock(self, number: int) -> FileLock:
        return FileLock(self._run.out / f"{number}.lock", blocking=False)

    def _claim(self, trials: int) -> tuple[optuna.Trial, FileLock] | None:
        """The next trial: the defaults first, then any that a dead worker left, then the sampler's choice."""
        study = self._study
        with self._turn:
            if not study.trials:
                study.enqueue_trial(self._defaults)
            for running in study.get_trials(states=[TrialState.RUNNING]):
                try:
                    with self._lock(running.number):
                        study.enqueue_trial(running.system_attrs.get("fixed_params", running.params))
                        study.tell(running.number, state=TrialState.FAIL, skip_if_finished=True)
                except Timeout:
                    pass
            if len(study.get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED, TrialState.RUNNING])) >= trials:
                return None
            seed = (self._run.seed + len(study.trials)) % 2**32  # or each worker would begin with the same draws
            study.sampler = optuna.samplers.TPESampler(n_startup_trials=_AT_RANDOM, seed=seed, constant_liar=True)
            trial = study.ask(self._space)
            lock = self._lock(trial.number)
            lock.acquire()
            return trial, lock

    def _try(self, trial: optuna.Trial) -> None:
        job = self._run.for_trial(trial)
        try:
            self._attempt(job)
        except (optuna.TrialPruned, RunStoppedError) as error:
            trial.set_user_attr("stopped", isinstance(error, RunStoppedError))
            self._study.tell(trial, state=TrialState.PRUNED)
            outcome = str(error).partition(";")[0] or "pruned"
        else:
            name, score = trial.user_attrs["score"]
            self._study.tell(trial, score)
            outcome = f"{name} {score:.4g}"
        for path in list(job.out.rglob("*.safetensors")):
            path.unlink()
        print(f"trial {trial.number}: {outcome}", file=sys.stderr)

    def _result(self) -> dict[str, Any]:
        trials = self._study.trials
        states = Counter("stopped" if one.user_attrs.get("stopped") else one.state.name.lower() for one in trials)
        complete = [one for one in trials if one.state == TrialState.COMPLETE]
        result: dict[str, Any] = {"format": FORMAT, "trials": dict(states), "best": None}
        if complete:
            best = self._study.best_trial
            default = next((one.value for one in complete if one.params == self._defaults), None)
            result |= {
                "measure": best.user_attrs["score"][0],
                "best": {"trial": best.number, "score": best.value, "settings": best.params},
                "defaults": {"score": default, "settings": self._defaults},
                "gain": 1 - best.values[0] / default if default else None,
                "set": [*self._run.changes, *(f"{name}={value:.3g}" for name, value in best.params.items())],
            }
        return result
