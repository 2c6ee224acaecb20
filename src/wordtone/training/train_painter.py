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
from wordtone.training.loop import train
from wordtone.training.media import MEDIA
from wordtone.training.painter_recipe import PainterRecipe
from wordtone.training.presets import PAINTER, choose
from wordtone.training.runs import Run, Start
from wordtone.training.sets import Pictures, describe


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
    photos, vgg = Pictures(rows["pictures"], SWATCH, device), Vgg(4).to(device)
    folder = start.begin(plan)
    gallery = Gallery(rows["paintings"], preset.examples, photos, flow, vgg)
    torch.manual_seed(run.seed)
    painter = Painter(preset.net)
    painter.centre, painter.spread = gallery.codes.mean(0), gallery.codes.std(0) + 0.1
    painter.manners = torch.stack(list(MEDIA.values()))
    if earlier:
        painter.load_state_dict(load_file(start.file("painter.safetensors")))
    scores = train(PainterRecipe(painter, flow, vgg, preset, gallery), folder, run.steps, run.seed)
    return start.finish(
        plan | {"steps": run.steps, "scores": scores}, export_painter(painter, gallery.typical, run.out)
    )
