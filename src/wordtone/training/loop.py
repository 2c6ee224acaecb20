"""The one training loop: seeded steps, a progress bar, sample grids and checkpoints that resume exactly."""

import json
import math
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from wordtone.errors import DataError
from wordtone.files import atomic

CHECKPOINT = "checkpoint.safetensors"
_SAVE_SECONDS = 60


class Recipe(ABC):
    """What one network learns from, a step at a time. A step draws all its chance from torch's generator."""

    name: str
    nets: nn.ModuleDict
    optimisers: list[torch.optim.Optimizer]
    decay: bool  # whether learning rates warm up and then fall to zero

    @abstractmethod
    def step(self) -> dict[str, Tensor]:
        """Learn from one batch and return the losses by name."""

    def samples(self) -> Tensor | None:
        """Pictures that show progress, as rows x columns x 3 x H x W."""
        return None


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, clip: float | None = None) -> None:
    """One update of the optimiser's own parameters."""
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    optimiser.zero_grad()
    loss.backward(inputs=parameters)
    if clip is not None:
        nn.utils.clip_grad_norm_(parameters, clip)
    optimiser.step()


def train(recipe: Recipe, folder: Path, steps: int, seed: int) -> dict[str, Any]:
    """Run to `steps`, going on from the checkpoint in `folder` if there is one. Returns the last mean losses."""
    folder.mkdir(parents=True, exist_ok=True)
    done = restore(recipe, folder)
    rates = [(group, group["lr"]) for optimiser in recipe.optimisers for group in optimiser.param_groups]
    if done > steps:
        raise DataError(f"{folder} has already run {done} steps, more than the {steps} asked for")
    recent: list[dict[str, float]] = []
    saved = time.monotonic()
    with tqdm(range(done + 1, steps + 1), recipe.name, total=steps, initial=done, mininterval=1) as bar:
        for step in bar:
            torch.manual_seed(int(np.random.SeedSequence([seed, step]).generate_state(1)[0]))
            for group, rate in rates:
                group["lr"] = rate * (_pace(step, steps) if recipe.decay else 1)
            losses = {name: loss.item() for name, loss in recipe.step().items()}
            if not math.isfinite(sum(losses.values())):
                raise DataError(f"training diverged at step {step}; the last good checkpoint is in {folder}")
            recent.append(losses)
            bar.set_postfix(losses, refresh=False)
            if step == steps or time.monotonic() - saved > _SAVE_SECONDS:
                _report(recipe, folder, step, recent)
                _save(recipe, folder, step)
                recent, saved = [], time.monotonic()
    last: dict[str, Any] = json.loads((folder / "losses.jsonl").read_text().splitlines()[-1])
    del last["step"]
    return last


def _pace(step: int, steps: int) -> float:
    return min(1.0, step / (0.03 * steps), (steps + 1 - step) / (0.7 * steps))


def _report(recipe: Recipe, folder: Path, step: int, recent: list[dict[str, float]]) -> None:
    means = {name: round(float(np.mean([losses[name] for losses in recent[-200:]])), 5) for name in recent[-1]}
    with (folder / "losses.jsonl").open("a") as log:
        print(json.dumps({"step": step, **means}), file=log)
    torch.manual_seed(0)
    with torch.no_grad():
        grid = recipe.samples()
    if grid is not None:
        sheet = grid.permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1).clamp(0, 1).mul(255).round().byte()
        with atomic(folder / f"samples-{step:07}.jpg", force=True) as path:
            Image.fromarray(sheet.cpu().numpy()).save(path, quality=92)


def _save(recipe: Recipe, folder: Path, step: int) -> None:
    state = {f"nets/{name}": tensor for name, tensor in recipe.nets.state_dict().items()}
    for number, optimiser in enumerate(recipe.optimisers):
        for index, moments in optimiser.state_dict()["state"].items():
            state |= {f"{number}/{index}/{name}": tensor for name, tensor in moments.items()}
    with atomic(folder / CHECKPOINT, force=True) as path:
        save_file({name: t.cpu().contiguous() for name, t in state.items()} | {"step": torch.tensor(step)}, path)


def restore(recipe: Recipe, folder: Path) -> int:
    """Load the checkpoint in `folder`, if there is one. Returns the steps that it has run."""
    if not (folder / CHECKPOINT).exists():
        return 0
    try:
        state = load_file(folder / CHECKPOINT)
    except SafetensorError as error:
        raise DataError(f"{folder / CHECKPOINT} is damaged: use --force to start over") from error

    def under(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): tensor for name, tensor in state.items() if name.startswith(prefix)}

    recipe.nets.load_state_dict(under("nets/"))
    for number, optimiser in enumerate(recipe.optimisers):
        indices = {name.split("/")[0] for name in under(f"{number}/")}
        moments = {int(index): under(f"{number}/{index}/") for index in indices}
        optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    return int(state["step"])
