"""Teaching the text reader, before the GAN starts, to hear a grade and a medium in a sentence."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from wordtone.nets.readers import Mood
from wordtone.training.corpus import Corpus
from wordtone.training.grading import DIALS, dials
from wordtone.training.labels import Label, sampler
from wordtone.training.media import MEDIA
from wordtone.training.recipe import Recipe, descend

_BATCH, _BUCKETS = 256, 4
_IMPORTANCE = dials(**dict.fromkeys(DIALS, 0.3) | dict.fromkeys(["light", "saturation", "warm", "red"], 1.0))
_FINISH = dials(fade=1, foliage=1, sky=1, clarity=1, grain=1)


class MoodRecipe(Recipe):
    name, decay = "reader", True

    def __init__(self, mood: Mood, labels: Sequence[Label], corpus: Corpus) -> None:
        self.mood, self.draw, self.corpus = mood, sampler(labels), corpus
        self.nets = nn.ModuleDict({"mood": mood})
        self.optimisers = [torch.optim.AdamW(mood.parameters(), 2e-3, weight_decay=0.1, fused=True)]

    def step(self) -> dict[str, Tensor]:
        drawn = self.draw(_BATCH)
        drawn.sort(key=lambda label: len(label.text))  # buckets of like length need little padding
        texts, size = [label.text for label in drawn], _BATCH // _BUCKETS
        pooled = [self.mood.pool(*self.corpus.batch(texts[start : start + size])) for start in range(0, _BATCH, size)]
        heard, media = self.mood.net(torch.cat(pooled)).tensor_split([len(DIALS)], 1)
        error = heard - torch.stack([label.dials for label in drawn]).to(heard)
        # A colour's name or a palette says little about fading, foliage, sky, clarity or grain.
        vague = torch.tensor([label.source in ("palettes", "words") for label in drawn])[:, None] * _FINISH
        error = error * (1 - 0.7 * vague).to(heard)
        asked = torch.tensor([[None, *MEDIA].index(label.medium) for label in drawn], device=heard.device)
        losses = {"dials": (error.square() * _IMPORTANCE.to(heard)).mean(), "media": cross_entropy(media, asked)}
        descend(self.optimisers[0], losses["dials"] + 0.5 * losses["media"])
        return losses
