"""Teaching the model to tell captions that it can draw from those that it cannot."""

import random
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordtone.models.model import opened
from wordtone.nets.drawing.reader import Scope
from wordtone.text.vocabulary import Vocabulary
from wordtone.training.drawing.captions import COLOURS
from wordtone.training.drawing.material import Material
from wordtone.training.labels import phrases
from wordtone.training.loop import Recipe, descend

_POOL = 6000  # texts of each side
_KIN = 0.5  # a text nearer than this to a subject may well be about one, so it is no example of the other side
_FORMS = (
    "a {name}",
    "{name}",
    "a {one} {name}",
    "{one} {name}",
    "a small {one} and {two} {name}",
    "a picture of a big {one} {name} with {two} spots",
    "a beautiful {name} in the {place}",
    "{one} {name}s on a {two} background",
)
_PLACES = ("sun", "garden", "rain", "snow", "forest", "morning", "sky", "water", "city", "grass")


class ScopeRecipe(Recipe):
    """Both sides share their wordings, so that only the subject tells them apart."""

    name, decay = "scope", True

    def __init__(self, scope: Scope, material: Material) -> None:
        self.scope, self._album, self._corpus = scope, material.album, material.corpus
        self.nets = nn.ModuleDict({"scope": scope}).to(material.album.device).train()
        self.optimisers = [torch.optim.AdamW(scope.parameters(), 3e-3, weight_decay=0.1, fused=True)]
        self._phrases = [label.text for label in phrases()]
        self._words = list(Vocabulary.read(opened(None).file("words.txt")).indices)[100:8000]
        self._sense, self._example = cache(self._mean), cache(self._make)
        self._subjects = torch.stack([self._sense(subject) for subject in self._album.subjects])

    def _mean(self, text: str) -> Tensor:
        return F.normalize(self._corpus.batch([text])[0].sum(1))[0]

    def _make(self, index: int) -> Tensor:
        """Even ones are about the album's subjects, and odd ones are not."""
        chance, album = random.Random(index), self._album
        while True:
            if index % 2 == 0:
                picture = int(album.draw(1, torch.Generator().manual_seed(index))) // 2
                whole, label = chance.choice(album.captions[picture]), album.rows[picture].label.lower()
                name = chance.choice([label, *label.split()[-1:]]) or chance.choice(album.subjects)
                name = chance.choice([name, name, chance.choice(album.subjects)])
            else:
                whole, name = chance.choice(self._phrases), chance.choice(self._words)
            alone = chance.random() < 0.3
            if index % 2 == 0 or (self._subjects @ self._sense(whole if alone else name)).max() < _KIN:
                (one, two), place = chance.sample(COLOURS, 2), chance.choice(_PLACES)
                formed = chance.choice(_FORMS).format(name=name, one=one, two=two, place=place)
                return self._sense(whole if alone else formed)

    def step(self) -> dict[str, Tensor]:
        indices = torch.randint(2 * _POOL, (64,))
        senses = torch.stack([*map(self._example, indices.tolist())])
        logits = self.scope(senses[:, None], torch.ones_like(senses[:, :1]))
        loss = F.binary_cross_entropy_with_logits(logits, (indices % 2 == 0).to(logits))
        descend(self.optimisers[0], loss)
        return {"known": loss}
