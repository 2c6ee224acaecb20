"""`wordtone train flow`."""

from dataclasses import asdict
from pathlib import Path

import torch

from wordtone.models.card import Card
from wordtone.nets.flow import Flow
from wordtone.training.export import export_flow
from wordtone.training.flow_recipe import FlowRecipe
from wordtone.training.presets import FLOW, choose
from wordtone.training.runs import Run, write_card
from wordtone.training.sets import describe


def train_flow(run: Run, paintings: Path | None = None) -> Card:
    """Train a flow from nothing. Without `paintings`, a preset that needs them takes the set's own pictures."""
    preset = choose(FLOW, run.preset, run.changes)
    paintings = paintings or (None if preset.regrade_weight else run.data)
    sets = {"pictures": run.data} | ({"paintings": paintings} if paintings else {})
    rows = run.rows(**sets)
    data = {role: describe(sets[role], rows[role], run.exclude) for role in sets}
    training = asdict(preset)
    plan = {"preset": run.preset, "settings": training.pop("net"), "training": training, "data": data, "seed": run.seed}
    pictures = {role: run.pictures(role, rows[role], preset.net.side) for role in sets}
    held = run.pictures("scoring", run.held_out(run.data), preset.net.side)
    torch.manual_seed(run.seed)
    recipe = FlowRecipe(Flow(preset.net), preset, pictures["pictures"], pictures.get("paintings"), held)
    scores = run.teach(recipe, run.begin("flow", plan), run.steps)
    part = plan | {"steps": run.steps, "scores": scores}
    return run.publish(lambda: write_card(run.out, {"flow": part}, export_flow(recipe.flow, run.out)))
