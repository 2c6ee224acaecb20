"""`wordtone train painter`."""

from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import load_file

from wordtone.looks.painting import SWATCH
from wordtone.models.card import Card
from wordtone.nets.painter import Painter
from wordtone.nets.perceptual import Vgg
from wordtone.training.export import export_painter
from wordtone.training.gallery import Gallery
from wordtone.training.media import MEDIA
from wordtone.training.painter_recipe import PainterRecipe
from wordtone.training.presets import PAINTER, choose
from wordtone.training.runs import Run, Start
from wordtone.training.sets import describe


def train_painter(run: Run, model: Path | None = None, *, fresh: bool = False, paintings: Path | None = None) -> Card:
    """Learn to paint the set's pictures in the manner of `paintings`, which are by default the set itself."""
    preset, device, start = choose(PAINTER, run.preset, run.changes), run.torch_device(), Start(run, "painter", model)
    flow, training = start.flow().to(device), asdict(preset)
    settings = training.pop("net")
    earlier = None if fresh else start.earlier(settings)
    sets = {"pictures": run.data, "paintings": paintings or run.data}
    rows = run.rows(**sets)
    data = {role: describe(sets[role], rows[role], run.exclude) for role in sets}
    plan = {"preset": run.preset, "settings": settings, "training": training, "data": data}
    plan |= {"started_from": earlier, "seed": run.seed}
    photos, vgg = run.pictures("pictures", rows["pictures"], SWATCH), Vgg(4).to(device)
    held = run.pictures("scoring", run.held_out(run.data), SWATCH)
    folder = start.begin(plan)
    # A medium's examples take about as long to make as paintings take to read.
    chosen = run.sample("paintings", [*rows["paintings"], *[None] * (preset.examples * len(MEDIA))], 2 * len(MEDIA))
    examples = max(1, chosen.count(None) // len(MEDIA))
    with run.preparing("paintings"):
        gallery = Gallery([row for row in chosen if row], examples, photos, flow, vgg)
    torch.manual_seed(run.seed)
    painter = Painter(preset.net)
    painter.centre, painter.spread = gallery.codes.mean(0), gallery.codes.std(0) + 0.1
    painter.manners = torch.stack(list(MEDIA.values()))
    if earlier:
        painter.load_state_dict(load_file(start.file("painter.safetensors")))
    scores = run.teach(PainterRecipe(painter, flow, vgg, preset, gallery, held), folder, run.steps)
    return start.finish(
        plan | {"steps": run.steps, "scores": scores}, lambda: export_painter(painter, gallery.typical, run.out)
    )
