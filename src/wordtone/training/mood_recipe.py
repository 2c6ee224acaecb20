"""Teaching the text reader, before the GAN starts, to hear a grade in a sentence."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from wordtone.nets.readers import Mood
from wordtone.training.corpus import Corpus
from wordtone.training.grading import DIALS, dials
from wordtone.training.labels import Label
from wordtone.training.loop import Recipe, descend

_BATCH, _BUCKETS = 256, 4
_IMPORTANCE = dials(**dict.fromkeys(DIALS, 0.3) | dict.fromkeys(["light", "saturation", "warm", "red"], 1.0))


class MoodRecipe(Recipe):
    name, decay = "reader", True

    def __init__(self, mood: Mood, labels: Sequence[Label], corpus: Corpus) -> None:
        self.mood, self.labels, self.corpus = mood, labels, corpus
        self.nets = nn.ModuleDict({"mood": mood})
        self.optimisers = [torch.optim.AdamW(mood.parameters(), 2e-3, weight_decay=0.1, fused=True)]

    def step(self) -> dict[str, Tensor]:
        drawn = [self.labels[index] for index in torch.randint(len(self.labels), (_BATCH,)).tolist()]
        drawn.sort(key=lambda label: len(label.text))  # buckets of like length need little padding
        texts, size = [label.text for label in drawn], _BATCH // _BUCKETS
        pooled = [self.mood.pool(*self.corpus.batch(texts[start : start + size])) for start in range(0, _BATCH, size)]
        heard = self.mood.net(torch.cat(pooled))
        error = heard - torch.stack([label.dials for label in drawn]).to(heard)
        loss = (error.square() * _IMPORTANCE.to(heard)).mean()
        descend(self.optimisers[0], loss)
        return {"dials": loss}
