"""`wordtone train restyle`."""

import sys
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
from wordtone.text.cleaning import spelt_out, words_of, written
from wordtone.text.minilm import REPOSITORY, REVISION
from wordtone.text.tokens import Tokeniser
from wordtone.text.vocabulary import Vocabulary
from wordtone.training import labels as labelled
from wordtone.training import team
from wordtone.training.checkpoints import CHECKPOINT
from wordtone.training.corpus import Corpus
from wordtone.training.export import export_gan
from wordtone.training.house import House
from wordtone.training.journal import summary
from wordtone.training.mood_recipe import MoodRecipe
from wordtone.training.naming import spare_brushwork
from wordtone.training.pairs import Pairs
from wordtone.training.presets import FINE_TUNING, GAN, choose
from wordtone.training.restyle_recipe import RestyleRecipe
from wordtone.training.runs import Run, Start
from wordtone.training.sets import describe

_STEPS, _FINE_STEPS = 3500, 300


def train_restyle(
    run: Run,
    model: Path | None = None,
    *,
    fresh: bool = False,
    palettes: Path | None = None,
    emotions: Path | None = None,
) -> Card:
    """Train over the flow of `model`, going on from its TSG-GAN where that has the same settings.

    A `run.steps` of 0 takes as many as suit the start.
    """
    preset, device, start = choose(GAN, run.preset, run.changes), run.torch_device(), Start(run, "restyle", model)
    flow = start.flow().to(device)
    _check_sizes(preset.net, flow.settings)
    settings, pretrained = asdict(preset.net), preset.net.text_encoder == "minilm"
    earlier = start.earlier(settings) if pretrained and not fresh else None
    if earlier:
        preset = choose(GAN, run.preset, [*FINE_TUNING, *run.changes])
    steps = run.steps or (_FINE_STEPS if earlier else _STEPS)

    rows = run.rows(pictures=run.data)["pictures"]
    labels = []
    if preset.made_pairs and pretrained and preset.net.relative:
        labels = labelled.gather(palettes, emotions)
    elif palettes or emotions or not any(row.texts for row in rows):
        raise DataError(f"these settings learn only from captions in {run.data / 'train' / 'metadata.jsonl'}")
    texts = [label.text for label in labels] + [text for row in rows for text in row.texts]
    known = list(Vocabulary.read(start.file("words.txt")).indices) if earlier else []
    counts = Counter(word for text in texts for word in words_of(spelt_out(written(text)).lower()))
    vocabulary = Vocabulary(dict.fromkeys([*known, *(word for word, _ in counts.most_common())]))

    plan = {
        "preset": run.preset,
        "settings": settings,
        "training": {name: value for name, value in asdict(preset).items() if name != "net"},
        "text_encoder": f"{REPOSITORY}@{REVISION}" if pretrained else "bi-LSTM",
        "data": {
            "pictures": describe(run.data, rows, run.exclude),
            "texts": dict(Counter(one.source for one in labels)),
        },
        "started_from": earlier,
        "seed": run.seed,
    }
    captioned = any(row.texts for row in rows)
    pictures = run.pictures("pictures", rows, flow.settings.side)
    held = run.pictures("scoring", run.held_out(run.data, captioned=captioned), flow.settings.side)
    folder = start.begin(plan)
    if not captioned and team.leads():
        table = run.data / "train" / "metadata.jsonl"
        print(f"wordtone: no row of {table} has a text, so the pictures' own style is not learnt", file=sys.stderr)
    corpus = Corpus(Tokeniser(preset.net.text_encoder, vocabulary), device)
    torch.manual_seed(run.seed)
    gan = TsgGan(preset.net, flow.settings.channels, len(vocabulary)).to(device)
    if earlier:
        gan.load_state_dict(load_file(start.file("restyle.safetensors")))
    scores = {}
    if labels and isinstance(gan.reader, PretrainedReader):
        if (folder / CHECKPOINT).exists():  # which holds the reader too
            scores = summary(folder / "reader")
        elif not earlier or palettes or emotions:
            reading = MoodRecipe(gan.reader.mood, labels, corpus)
            scores = run.teach(reading, folder / "reader", max(1, round(preset.reader_share * steps)))
        gan.reader.mood.requires_grad_(False).eval()
    torch.manual_seed(run.seed)
    house = House(pictures, corpus) if earlier and labels and captioned else None
    if house and isinstance(gan.reader, PretrainedReader):
        spare_brushwork(gan.reader.mood, house.captions, labels, corpus)
    pairs, unseen = (Pairs(gan, flow.settings, some, labels, corpus, house) for some in (pictures, held))
    scores |= run.teach(RestyleRecipe(flow, preset, pairs, unseen if held else None), folder, steps)

    def export() -> list[Path]:
        files = export_gan(gan, flow, run.out)
        with atomic(run.out / "words.txt", force=True) as path:
            path.write_bytes(str(vocabulary).encode())
        return [*files, run.out / "words.txt"]

    return start.finish(plan | {"steps": steps, "scores": scores}, export)


def _check_sizes(gan: GanSettings, flow: FlowSettings) -> None:
    sides = [gan.self_map[1], gan.cross_map[1], gan.grid, flow.side >> flow.squeezes]
    if sides != sorted(sides) or any(side.bit_count() != 1 for side in sides):
        raise DataError(f"the sides of self_map, cross_map, grid and the latent must be rising powers of two: {sides}")
    if gan.text_width % 2 or gan.text_width <= MOOD:
        raise DataError(f"text_width must be even and above {MOOD}, not {gan.text_width}")
