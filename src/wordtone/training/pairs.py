"""Batches for TSG-GAN: a text, a picture to start from, and the real picture that suits the text."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, softshrink

from wordtone.nets.readers import GRADE
from wordtone.nets.settings import FlowSettings
from wordtone.nets.tsg import TsgGan
from wordtone.training.corpus import Corpus
from wordtone.training.grading import dials, grade, in_range, random_dials, texture_of
from wordtone.training.house import House
from wordtone.training.labels import Label, sampler
from wordtone.training.sets import Pictures, with_stray_colours

# How one take on a mood differs from another. Each row answers to one number of the generator's noise.
_TAKES = torch.stack(
    [
        dials(contrast=1.0, clarity=0.2),
        dials(fade=0.8, contrast=-0.2),
        dials(shadows_warm=-0.9, highlights_warm=0.9),
        dials(shadows_red=-0.7, highlights_red=0.7),
        dials(warm=0.45, foliage=-0.3),
        dials(red=0.3, sky=0.8),
        dials(light=0.35, saturation=-0.3),
    ]
)


class Batch(NamedTuple):
    sentence: Tensor
    words: Tensor
    mask: Tensor
    noise: Tensor
    picture: Tensor
    real: Tensor
    weight: Tensor  # 0 for rows of stray colours under the picture
    texture: Tensor  # for as many of the first pairs as have one


def firmed(mood: Tensor) -> Tensor:
    """A reader hedges: the less sure it is, the weaker its grade. Make a clear reading bold and a faint one fainter."""
    size = mood[:, [0, 2, 3, 4]].norm(dim=1, keepdim=True)
    bolder = mood * (0.5 + 0.8 * torch.sigmoid(6 * (size - 0.9)) - 0.3 * torch.sigmoid(2.5 * (size - 2.4)))
    bolder = softshrink(bolder, 0.06) * (1 + 0.5 * torch.sigmoid(6 * (size - 0.9)) * (-(bolder / 1.3).square()).exp())
    drained = torch.sigmoid(-6 * (mood[:, 2:3] + 3.1)) * dials(saturation=1).to(mood)  # nearly grey means grey
    return in_range(bolder - drained + dials(foliage=0.4).to(mood) * bolder.clamp(max=0))


def take(mood: Tensor, noise: Tensor) -> Tensor:
    """One take on a mood. Zero noise is the plainest; a faint mood varies little, and black and white stays so."""
    z = 1.6 * torch.tanh(pad(noise, (0, 8))[:, :8] / 1.2)
    colourful = ((mood[:, 2:3] + 4) / 1.2).clamp(0, 1)
    room = (mood.norm(dim=1, keepdim=True) / 2.5).clamp(0.2, 1)
    varied = mood * (1 + 0.13 * z[:, :1] * colourful) + room * z[:, 1:] @ _TAKES.to(mood)
    return in_range(varied.lerp(mood, (1 - colourful) * (1 - dials(contrast=1, fade=1, light=1).to(mood))))


class Pairs:
    """Real pairs are captioned pictures. Made pairs are any picture, graded as the reader hears a labelled text.

    The reader's hearing stands in for the text's own label: it has averaged that label with those of similar texts.
    """

    def __init__(
        self,
        gan: TsgGan,
        flow: FlowSettings,
        pictures: Pictures,
        labels: Sequence[Label],
        corpus: Corpus,
        house: House | None = None,
    ) -> None:
        self.gan, self.flow, self.pictures, self.rows = gan, flow, pictures, pictures.rows
        self.labels, self.corpus, self.house = labels, corpus, house
        self.draw_labels = sampler(labels)
        self.captioned = torch.tensor([index for index, row in enumerate(self.rows) if row.texts], dtype=torch.long)

    def draw(self, count: int, *, whole: bool = False) -> Batch:
        """Half made and half real, where there are both. Unless `whole`, pictures are thinned by the flow's stride."""
        settings = self.gan.settings
        made = (count // 2 if len(self.captioned) else count) if self.labels else 0
        texts = [label.text for label in self.draw_labels(made)] if made else []
        indices = torch.randint(len(self.rows), (count,))
        if made < count:
            indices[made:] = self.captioned[torch.randint(len(self.captioned), (count - made,))]
            captions = [self.rows[index].texts for index in indices[made:].tolist()]
            texts += [choices[int(torch.randint(len(choices), ()))] for choices in captions]
        said = list(texts)
        if self.house:  # its name alone should do too
            said[made::4] = [self.house.names.get(text, text) for text in texts[made::4]]
        tokens, mask = self.corpus.batch(said)
        sentence, words = self.gan.reader(tokens, mask)
        noise = torch.randn(count, settings.noise + settings.condition).to(sentence)
        noise[: count // 4] *= torch.rand(count // 4, 1).to(noise) if made else 1  # seed 0 is zero noise: know it well

        stride = 1 if whole else self.flow.stride
        real = self.pictures.crops(indices, stride)
        # Of a house's pairs, two in three start from ordinary photos. The rest show that its own pictures may stay.
        graded = made + (count - made) * 2 // 3 if self.house else made
        if self.house and graded:
            real[made // 8 : graded] = self.house.ordinary(real[made // 8 : graded], stride)
        real, weight = with_stray_colours(real, 4 if settings.relative and self.flow.stride > 1 else 0)
        # A model that sees its input's style would copy it, so that style must say nothing about the real one.
        scramble, mild = random_dials(count).to(real), count if self.house else made
        scramble[:mild] *= 0.6 * (torch.rand(mild, 1) < 0.5).to(real)
        picture = grade(real, scramble, weight) if settings.relative else real
        if self.house and graded > made:
            real[made:graded] = self.house.styled(picture[made:graded], texts[made:graded])
        setting = scramble[:0]
        if made:
            setting = take(firmed(sentence[:made, :GRADE].detach()), noise[:made, : settings.noise])
            real = torch.cat([grade(picture[:made], setting, weight[:made]), real[made:]])
        texture = pad(
            texture_of(setting), (0, 0, 0, count - made if self.house else 0)
        )  # a house style is colour alone
        return Batch(sentence, words, mask, noise, picture, real, weight, texture)
