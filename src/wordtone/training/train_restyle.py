"""`wordtone train restyle`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import load_file

from wordtone.errors import DataError
from wordtone.files import atomic
from wordtone.models.card import Card
from wordtone.nets.readers import MOOD, PretrainedReader
from wordtone.nets.settings import FlowSettings, GanSettings
from wordtone.nets.tsg import TsgGan
from wordtone.text.cleaning import spelt_out, written
from wordtone.text.minilm import REPOSITORY, REVISION
from wordtone.text.tokens import Tokeniser
from wordtone.text.vocabulary import Vocabulary
from wordtone.training import labels as labelled
from wordtone.training.corpus import Corpus
from wordtone.training.export import export_gan
from wordtone.training.loop import CHECKPOINT, train
from wordtone.training.mood_recipe import MoodRecipe
from wordtone.training.pairs import Pairs
from wordtone.training.presets import GAN, choose
from wordtone.training.restyle_recipe import RestyleRecipe
from wordtone.training.runs import Run, Start
from wordtone.training.sets import Pictures, describe


def train_restyle(
    run: Run,
    model: Path | None = None,
    *,
    fresh: bool = False,
    palettes: Path | None = None,
    emotions: Path | None = None,
) -> Card:
    """Train over the flow of `model`, going on from its TSG-GAN where that has the same settings."""
    preset, device, start = choose(GAN, run.preset, run.changes), run.torch_device(), Start(run, "restyle", model)
    flow, training = start.flow(), asdict(preset)
    _check_sizes(preset.net, flow.settings)
    settings, pretrained = training.pop("net"), preset.net.text_encoder == "minilm"
    earlier = start.earlier(settings) if pretrained and not fresh else None

    rows = run.rows(pictures=run.data)["pictures"]
    labels = []
    if preset.made_pairs and pretrained and preset.net.relative:
        labels = labelled.gather(palettes, emotions)
    elif palettes or emotions or not any(row.texts for row in rows):
        raise DataError(f"these settings learn only from captions in {run.data / 'train' / 'metadata.jsonl'}")
    texts = [label.text for label in labels] + [text for row in rows for text in row.texts]
    known = list(Vocabulary.read(start.file("words.txt")).indices) if earlier else []
    vocabulary = Vocabulary(dict.fromkeys([*known, *Vocabulary.of(spelt_out(written(t)) for t in texts).indices]))

    plan = {
        "preset": run.preset,
        "settings": settings,
        "training": training,
        "text_encoder": f"{REPOSITORY}@{REVISION}" if pretrained else "bi-LSTM",
        "data": {
            "pictures": describe(run.data, rows, run.exclude),
            "texts": dict(Counter(one.source for one in labels)),
        },
        "started_from": earlier,
        "seed": run.seed,
    }
    pictures = Pictures(rows, flow.settings.side, device)
    folder = start.begin(plan)
    corpus = Corpus(Tokeniser(preset.net.text_encoder, vocabulary), device)
    torch.manual_seed(run.seed)
    gan = TsgGan(preset.net, flow.settings.channels, len(vocabulary)).to(device)
    if earlier:
        gan.load_state_dict(load_file(start.file("restyle.safetensors")))
    scores = {}
    if labels and isinstance(gan.reader, PretrainedReader):
        if (not earlier or palettes or emotions) and not (folder / CHECKPOINT).exists():  # which holds the reader too
            steps = max(1, round(preset.reader_share * run.steps))
            scores = train(MoodRecipe(gan.reader.mood, labels, corpus), folder / "reader", steps, run.seed)
        gan.reader.mood.requires_grad_(False).eval()
    torch.manual_seed(run.seed)
    pairs = Pairs(gan, flow.settings, rows, pictures, labels, corpus)
    scores |= train(RestyleRecipe(flow.to(device), preset, pairs), folder, run.steps, run.seed)

    files = [*export_gan(gan, flow, run.out), run.out / "words.txt"]
    with atomic(files[-1], force=True) as path:
        path.write_bytes(str(vocabulary).encode())
    return start.finish(plan | {"steps": run.steps, "scores": scores}, files)


def _check_sizes(gan: GanSettings, flow: FlowSettings) -> None:
    sides = [gan.self_map[1], gan.cross_map[1], gan.grid, flow.side >> flow.squeezes]
    if sides != sorted(sides) or any(side.bit_count() != 1 for side in sides):
        raise DataError(f"the sides of self_map, cross_map, grid and the latent must be rising powers of two: {sides}")
    if gan.text_width % 2 or gan.text_width <= MOOD:
        raise DataError(f"text_width must be even and above {MOOD}, not {gan.text_width}")
