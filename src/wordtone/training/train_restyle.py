"""`wordtone train restyle`."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import load_file

from wordtone.errors import DataError
from wordtone.files import atomic
from wordtone.models.card import SHIPPED, Card
from wordtone.nets.flow import Flow
from wordtone.nets.readers import MOOD, PretrainedReader
from wordtone.nets.settings import FlowSettings, GanSettings
from wordtone.nets.tsg import TsgGan
from wordtone.text.cleaning import spelt_out, written
from wordtone.text.minilm import REPOSITORY, REVISION
from wordtone.text.tokens import Tokeniser
from wordtone.text.vocabulary import Vocabulary
from wordtone.training import labels as labelled
from wordtone.training.corpus import Corpus
from wordtone.training.export import export_flow, export_gan, write_card
from wordtone.training.loop import train
from wordtone.training.mood_recipe import MoodRecipe
from wordtone.training.pairs import Pairs
from wordtone.training.presets import GAN, choose
from wordtone.training.restyle_recipe import RestyleRecipe
from wordtone.training.runs import Run
from wordtone.training.sets import Pictures, describe, rows_of


def train_restyle(
    run: Run,
    start: Path | None = None,
    *,
    fresh: bool = False,
    palettes: Path | None = None,
    emotions: Path | None = None,
) -> Card:
    """Train over the flow of the model `start`, going on from its TSG-GAN where that has the same settings.

    `start` is by default the flow that was trained in the output folder, or else the shipped model.
    """
    preset, device = choose(GAN, run.preset, run.changes), run.torch_device()
    in_place = ((run.out / "training" / "flow").is_dir() and start is None) or (
        start or SHIPPED
    ).resolve() == run.out.resolve()
    start = run.out if in_place else start or SHIPPED
    card = Card.read(start)
    flow = Flow(FlowSettings(**card.parts["flow"]["settings"]))
    flow.load_state_dict(load_file(card.checked(start, "flow.safetensors")))
    _check_sizes(preset.net, flow.settings)
    training = asdict(preset)
    settings, pretrained = json.loads(json.dumps(training.pop("net"))), preset.net.text_encoder == "minilm"
    earlier = card.parts.get("restyle", {})
    inherits = pretrained and not fresh and not in_place and earlier.get("settings") == settings

    rows = rows_of(run.data, exclude=run.exclude)
    labels = []
    if preset.made_pairs and pretrained and preset.net.relative:
        labels = labelled.phrases()
        labels += labelled.palettes(palettes) if palettes else []
        labels += labelled.emotions(emotions) if emotions else []
    elif palettes or emotions or not any(row.texts for row in rows):
        raise DataError(f"these settings learn only from captions in {run.data / 'train' / 'metadata.jsonl'}")
    texts = [label.text for label in labels] + [text for row in rows for text in row.texts]
    known = list(Vocabulary.read(card.checked(start, "words.txt")).indices) if inherits else []
    vocabulary = Vocabulary(dict.fromkeys([*known, *Vocabulary.of(spelt_out(written(t)) for t in texts).indices]))

    plan = {
        "preset": run.preset,
        "settings": settings,
        "training": training,
        "text_encoder": f"{REPOSITORY}@{REVISION}" if pretrained else "bi-LSTM",
        "data": {"pictures": describe(run.data, rows, run.exclude), "texts": Counter(one.source for one in labels)},
        "flow": card.files["flow.safetensors"],
        "started_from": earlier if inherits else None,
        "seed": run.seed,
    }
    folder = run.begin("restyle", plan, joins=in_place and not earlier)
    pictures = Pictures(rows, flow.settings.side, device)
    corpus = Corpus(Tokeniser(preset.net.text_encoder, vocabulary), device)
    torch.manual_seed(run.seed)
    gan = TsgGan(preset.net, flow.settings.channels, len(vocabulary)).to(device)
    if inherits:
        gan.load_state_dict(load_file(card.checked(start, "restyle.safetensors")))
    scores = {}
    if labels and isinstance(gan.reader, PretrainedReader):
        if not inherits or palettes or emotions:
            steps = max(1, round(preset.reader_share * run.steps))
            scores = train(MoodRecipe(gan.reader.mood, labels, corpus), folder / "reader", steps, run.seed)
        gan.reader.mood.requires_grad_(False).eval()
    torch.manual_seed(run.seed)
    pairs = Pairs(gan, flow.settings, rows, pictures, labels, corpus)
    scores |= train(RestyleRecipe(flow.to(device).freeze(), preset, pairs), folder, run.steps, run.seed)

    files = [*export_flow(flow, run.out), *export_gan(gan, flow, run.out), run.out / "words.txt"]
    with atomic(files[-1], force=True) as path:
        path.write_bytes(str(vocabulary).encode())
    parts = {"flow": card.parts["flow"], "restyle": plan | {"steps": run.steps, "scores": scores}}
    return write_card(run.out, parts, files)


def _check_sizes(gan: GanSettings, flow: FlowSettings) -> None:
    sides = [gan.self_map[1], gan.cross_map[1], gan.grid, flow.side >> flow.squeezes]
    if sides != sorted(sides) or any(side.bit_count() != 1 for side in sides):
        raise DataError(f"the sides of self_map, cross_map, grid and the latent must be rising powers of two: {sides}")
    if gan.text_width % 2 or gan.text_width <= MOOD:
        raise DataError(f"text_width must be even and above {MOOD}, not {gan.text_width}")
