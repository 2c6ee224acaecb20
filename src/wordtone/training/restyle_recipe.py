"""Training TSG-GAN over a frozen flow (the paper's table II)."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from wordtone.nets.critic import Critic
from wordtone.nets.flow import Flow
from wordtone.nets.generator import TEXTURE, Generated
from wordtone.nets.losses import called_fake, called_real, colour_loss, pearson_loss
from wordtone.training.pairs import Batch, Pairs
from wordtone.training.presets import GanPreset
from wordtone.training.recipe import VARIETY, Recipe, descend, variety


class Seen(NamedTuple):
    """What a critic is shown of a picture."""

    style: Tensor
    picture: Tensor


def _square(x: Tensor) -> Tensor:
    """Without the rows of stray colours."""
    return x[:, :, : x.shape[3]]


class RestyleRecipe(Recipe):
    name, poor = "restyle", 20

    def __init__(self, flow: Flow, preset: GanPreset, pairs: Pairs, held: Pairs | None = None) -> None:
        self.flow, self.preset, self.pairs, self.gan, self.decay = flow, preset, pairs, pairs.gan, preset.decay
        self.epoch = len(pairs.pictures) / preset.batch
        self.held, self.split = held or pairs, "val" if held else "train"
        side = flow.settings.side // flow.settings.stride
        self.critics = nn.ModuleList(
            Critic(preset.net, flow.settings.channels, side) for _ in range(1 + preset.net.stage_two)
        )
        self.nets = nn.ModuleDict({"gan": self.gan, "critics": self.critics}).to(pairs.pictures.device)
        reading = [parameter for parameter in self.gan.reader.parameters() if parameter.requires_grad]
        makers: list[dict[str, Any]] = [
            {"params": list(self.gan.generator.parameters())},
            {"params": reading, "lr": preset.text_rate},
        ]
        self.optimisers = [
            torch.optim.Adam(makers, preset.rate, preset.betas, fused=True),
            torch.optim.Adam(self.critics.parameters(), preset.critic_rate, (0.5, preset.betas[1]), fused=True),
        ]

    def _generate(self, batch: Batch) -> tuple[Tensor, Generated, list[Tensor]]:
        """The input's own style, the generator's answer, and each stage's picture."""
        latent = self.flow(batch.picture)
        own = self.flow.style(latent, batch.weight)
        made = self.gan.generator(batch.sentence, batch.words, batch.mask, batch.noise, _square(latent), own)
        return own, made, [self.flow.render(batch.picture, latent, own, style) for style in made.styles]

    def _seen(self, style: Tensor, picture: Tensor, own: Tensor, before: Tensor) -> Seen:
        """A relative model is judged on what it changed."""
        if self.preset.net.relative:
            return Seen(style - own, 4 * _square(picture - before))
        return Seen(style, 2 * _square(picture) - 1)

    def _judge(self, real: Seen, fakes: list[Seen], sentence: Tensor) -> Tensor:
        """Equation 8 for every stage. Its style term in equation 10 has no gradient for a critic, so it is left out."""
        losses = []
        for critic, fake in zip(self.critics, fakes, strict=True):
            losses += [called_real(critic(*real, sentence)), called_fake(critic(*map(Tensor.detach, fake), sentence))]
            if self.preset.mismatched:
                logits = critic(*real, sentence.roll(1, 0))
                losses.append(0.5 * called_fake({name: logit for name, logit in logits.items() if name[0] == "c"}))
        return torch.stack(losses).sum()

    def step(self) -> dict[str, Tensor]:
        preset, batch = self.preset, self.pairs.draw(self.preset.batch)
        own, made, pictures = self._generate(batch)
        real = self._seen(self.flow.style(self.flow(batch.real), batch.weight), batch.real, own, batch.picture)
        fakes = [self._seen(*stage, own, batch.picture) for stage in zip(made.styles, pictures, strict=True)]
        sentence = batch.sentence.detach()
        losses = {"critic": self._judge(real, fakes, sentence)}
        descend(self.optimisers[1], losses["critic"])

        total = preset.divergence_weight * made.divergence
        for stage, (critic, fake, picture) in enumerate(zip(self.critics, fakes, pictures, strict=True), 1):
            fooling, pearson = called_real(critic(*fake, sentence)), pearson_loss(fake.style, real.style)
            distance = colour_loss(picture, batch.real, batch.weight)
            total = total + preset.adversarial_weight * fooling + preset.pearson_weight * pearson
            total = total + preset.colour_weight * distance
            losses |= {f"colour{stage}": distance, f"fooling{stage}": fooling, f"pearson{stage}": pearson}
        if len(batch.texture):
            losses["texture"] = (made.texture[: len(batch.texture), :TEXTURE] - batch.texture).abs().mean()
            total = total + 3 * losses["texture"]
        descend(self.optimisers[0], total, clip=10 if preset.net.relative else None)
        return losses

    def scores(self) -> dict[str, Tensor]:
        """The last stage's mean CIELAB distance from the real pictures, and equation 11's between their styles."""
        batch = self.held.draw(128 if self.flow.settings.stride > 1 else 8)
        own, _, pictures = self._generate(batch)
        style, real = (self.flow.style(self.flow(picture), batch.weight) for picture in (pictures[-1], batch.real))
        start = own * self.preset.net.relative
        return {
            "colour": colour_loss(_square(pictures[-1]), _square(batch.real)),
            "style": (style - real).norm(dim=1).mean() / self.flow.settings.channels,
            VARIETY: variety(style - start, real - start),
        }

    def samples(self) -> Tensor:
        """Rows: inputs, each stage's pictures, and the real pictures."""
        batch = self.held.draw(max(2, 768 // self.flow.settings.side), whole=True)
        return torch.stack([*map(_square, [batch.picture, *self._generate(batch)[2], batch.real])])
