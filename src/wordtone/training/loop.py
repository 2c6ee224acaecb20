"""The one training loop: seeded steps, reviews by epoch, and checkpoints that resume exactly."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any, NoReturn

import numpy as np
import torch
from tqdm import tqdm

from wordtone.errors import DataError
from wordtone.training import checkpoints, team
from wordtone.training.checkpoints import BEST, CHECKPOINT, GOOD, peek, restore
from wordtone.training.journal import Journal, summary
from wordtone.training.recipe import Recipe, descend
from wordtone.training.watch import RunStoppedError, Watch

__all__ = ["CHECKPOINT", "Recipe", "descend", "restore", "train"]

Listener = Callable[[int, dict[str, float]], None]
_SAVE_SECONDS = 60
_CURVE_STEPS = 10
_FEWEST, _MOST = 100, 300  # steps between reviews


def train(
    recipe: Recipe,
    folder: Path,
    steps: int,
    seed: int,
    *,
    keep_going: bool = False,
    every: int | None = None,
    listener: Listener | None = None,
) -> dict[str, Any]:
    """Run to `steps`, going on from the checkpoint in `folder` if there is one. Returns the last losses and scores.

    It is reviewed after `every` so many steps, by default whole epochs, and `listener` hears each review's scores.
    With `keep_going` it stops only for what is not a number.
    """
    _Loop(recipe, folder, steps, keep_going, listener).run(seed, every)
    return summary(folder, steps)


def review_interval(epoch: float) -> int:
    """Whole epochs where those are short, and equal parts of one where it is long."""
    if epoch > _MOST:
        return round(epoch / math.ceil(epoch / _MOST))
    return round(epoch * math.ceil(_FEWEST / epoch)) if epoch else _MOST


class _Loop:
    """Every process takes each step and each decision. Only the leader has a journal, and only it writes."""

    def __init__(self, recipe: Recipe, folder: Path, steps: int, keep_going: bool, listener: Listener | None) -> None:
        self.recipe, self.folder, self.steps = recipe, folder, steps
        self.keep_going, self.listener = keep_going, listener
        self.step, notes = restore(recipe, folder), peek(folder / CHECKPOINT)[1]
        self.watch = Watch() if keep_going else Watch(**notes.get("watch", {}))
        self.recent: deque[dict[str, float]] = deque(notes.get("recent", []), _FEWEST)
        self.best = peek(folder / BEST)[1].get("score", math.inf) if self.step else math.inf
        self.reviewed = bool(self.step and summary(folder, self.step))
        self.journal: Journal | None = None
        self.saved = time.monotonic()
        agreed = team.mean({"step": self.step, "epoch": recipe.epoch})
        self.epoch = agreed["epoch"]
        if agreed["step"] != self.step:
            raise DataError(f"the processes find different checkpoints in {folder}: it must be a folder that all share")
        if self.step > steps:
            raise DataError(f"{folder} has already run {self.step} steps, more than the {steps} asked for")

    def run(self, seed: int, every: int | None) -> None:
        recipe, steps, every = self.recipe, self.steps, every or review_interval(self.epoch)
        if self.step == steps and self.reviewed:
            return self._tidy()
        rates = [(group, group["lr"]) for optimiser in recipe.optimisers for group in optimiser.param_groups]
        with ExitStack() as stack:
            if team.leads():
                stack.enter_context(closing(self._open(seed, every)))
            stack.enter_context(team.in_step(recipe.nets, recipe.optimisers))
            if self.step in (0, steps):
                self._review()
            left = range(self.step + 1, steps + 1)
            bar = tqdm(left, recipe.name, steps, initial=self.step, mininterval=1, disable=not team.leads())
            for self.step in stack.enter_context(bar):
                entropy = [seed, self.step, *([] if team.leads() else [team.rank()])]
                torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
                for group, rate in rates:
                    group["lr"] = rate * (_pace(self.step, steps) if recipe.decay else 1)
                bar.set_postfix(self._learn(), refresh=False)
                if self.step % every == 0 or self.step == steps:
                    self._review()
                elif time.monotonic() - self.saved > _SAVE_SECONDS and not self.watch.soaring and self._finite():
                    self._save()
        self._tidy()

    def _open(self, seed: int, every: int) -> Journal:
        device = next(self.recipe.nets.parameters()).device.type
        conditions = {"steps": self.steps, "seed": seed, "steps_in_epoch": self.epoch, "steps_between_reviews": every}
        conditions |= {"processes": team.size(), "threads": torch.get_num_threads()}
        self.journal = Journal(self.folder, self.step, {**conditions, "device": device})
        if not self.step:
            (self.folder / BEST).unlink(missing_ok=True)
        if self.reviewed and not self.watch.doubtful:
            checkpoints.copy(self.folder / CHECKPOINT, self.folder / GOOD)
        return self.journal

    def _tidy(self) -> None:
        if team.leads():
            (self.folder / GOOD).unlink(missing_ok=True)
        team.wait()

    def _learn(self) -> dict[str, float]:
        try:
            losses = team.mean({name: loss.item() for name, loss in self.recipe.step().items()})
        except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
            self._stop("diverged: a layer can no longer be inverted")
        if not math.isfinite(sum(losses.values())):
            self._stop("diverged: its losses are no longer numbers")
        if not self.keep_going and (fault := self.watch.losses(losses)):
            self._stop(fault)
        self.recent.append(losses)
        if self.journal and self.step % _CURVE_STEPS == 0:
            self.journal.curves(self.step, "losses", self._means(_CURVE_STEPS))
        return losses

    def _means(self, count: int) -> dict[str, float]:
        return {name: fmean(losses[name] for losses in list(self.recent)[-count:]) for name in self.recent[-1]}

    def _finite(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.recipe.nets.parameters())

    @torch.no_grad()
    def _review(self) -> None:
        """Score and show the networks with the same chance each time, and keep them if they are sound."""
        recipe, step, journal = self.recipe, self.step, self.journal
        if not self._finite():
            self._stop("diverged: its weights are no longer numbers")
        statistics = [(buffer, buffer.clone()) for buffer in recipe.nets.buffers()]
        torch.manual_seed(0)
        scores = team.mean({name: score.item() for name, score in recipe.scores().items()})
        if not math.isfinite(sum(scores.values())):
            self._stop("diverged: its scores are no longer numbers")
        if journal:
            if self.recent:
                journal.losses(step, self._means(_FEWEST))
            if scores:
                journal.scores(step, step / self.epoch if self.epoch else 0, recipe.split, scores)
            torch.manual_seed(0)
            if (grid := recipe.samples()) is not None:
                journal.samples(step, grid)
        for buffer, before in statistics:  # or batch norm would learn from the held-out pictures
            buffer.copy_(before)
        last = step == self.steps
        if not self.keep_going and (fault := self.watch.scores(scores, recipe.poor, last=last)):
            self._stop(fault)
        if not step or (self.watch.soaring and not last):
            return
        if journal and scores and (score := next(iter(scores.values()))) < self.best:
            self.best = score
            checkpoints.save(recipe, self.folder / BEST, step, {"score": score})
        self._save()
        if journal and not (self.watch.doubtful or last):
            checkpoints.copy(self.folder / CHECKPOINT, self.folder / GOOD)
        if self.listener and scores:
            self.listener(step, scores)

    def _save(self) -> None:
        if self.journal:
            self.journal.flush()
            notes = {"watch": asdict(self.watch), "recent": list(self.recent)}
            checkpoints.save(self.recipe, self.folder / CHECKPOINT, self.step, notes)
        self.saved = time.monotonic()

    def _stop(self, fault: str) -> NoReturn:
        """Checkpoints written since the scores first raised a doubt give way to the last one from before."""
        latest, good = self.folder / CHECKPOINT, self.folder / GOOD
        if self.journal and self.watch.doubtful:
            if good.exists():
                good.replace(latest)
            else:
                latest.unlink(missing_ok=True)
        step = peek(latest)[0]
        kept = f"its last good checkpoint, of step {step}, is in {self.folder}" if step else "it had no good checkpoint"
        raise RunStoppedError(f"at step {self.step}, training {fault}; {kept}. Try lower learning rates with --set")


def _pace(step: int, steps: int) -> float:
    return min(1.0, step / (0.03 * steps), (steps + 1 - step) / (0.7 * steps))
