"""From a caption's expected plan to one plan and shade: conditioning augmentation with a learnt distribution."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordtone.drawing.drawer import DRAWN, PLAN

_STEPS = 10
_GUIDANCE = 2.0  # above 1, plans keep closer to the caption than real pictures do


class Sampler(nn.Module):
    """Flow matching: it learns the velocity that carries noise to the plans of a caption's pictures."""

    def __init__(self, width: int = 320) -> None:
        super().__init__()
        self.enter = nn.Linear(DRAWN + PLAN + 8, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Linear(width, width)) for _ in "123"
        )
        self.leave = nn.Sequential(nn.SiLU(), nn.Linear(width, DRAWN))

    def velocity(self, plan: Tensor, time: Tensor, text: Tensor) -> Tensor:
        x = self.enter(torch.cat([plan, text, 2 * (time * torch.pi * torch.arange(1, 9).to(time)).cos()], 1))
        for block in self.blocks:
            x = x + block(x)
        velocity: Tensor = self.leave(x) + plan * (2 * time - 1) / (time**2 + (1 - time) ** 2)  # a unit normal's
        return velocity

    def loss(self, plan: Tensor, text: Tensor) -> Tensor:
        noise, time = torch.randn_like(plan), torch.rand_like(plan[:, :1])
        text = (text + 0.1 * torch.randn_like(text)) * (torch.rand_like(time) > 0.1)
        return F.mse_loss(self.velocity(noise.lerp(plan, time), time, text), plan - noise)

    def forward(self, text: Tensor, noise: Tensor, guidance: float = _GUIDANCE) -> Tensor:
        plan, both = noise, torch.cat([text, 0 * text])
        for step in range(_STEPS):
            time = torch.full_like(both[:, :1], (step + 0.5) / _STEPS)
            told, untold = self.velocity(plan.repeat(2, 1), time, both).chunk(2)
            plan = plan + (untold + guidance * (told - untold)) / _STEPS
        return plan
