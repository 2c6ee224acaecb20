"""Teaching the sampler which plans a caption's pictures have."""

import torch
from torch import Tensor, nn

from wordtone.nets.drawing.sampler import Sampler
from wordtone.training.drawing.material import Material
from wordtone.training.loop import Recipe, descend


class PlanRecipe(Recipe):
    name, decay = "sampler", True

    def __init__(self, sampler: Sampler, material: Material) -> None:
        self.sampler, self.material = sampler, material
        self.nets = nn.ModuleDict({"sampler": sampler}).to(material.album.device)
        self.optimisers = [torch.optim.AdamW(sampler.parameters(), 3e-3, (0.9, 0.99), weight_decay=0.05, fused=True)]

    def step(self) -> dict[str, Tensor]:
        lesson = self.material.lesson(self.material.turned(self.material.album.draw(256)))
        loss = self.sampler.loss(lesson.plan, lesson.text)
        descend(self.optimisers[0], loss, clip=1)
        return {"velocity": loss}
