"""The losses of TSG-GAN, and the colour distance that the default preset adds."""

import torch
from torch import Tensor
from torch.nn import functional as F

from wordtone.nets.colour import to_lab


def called_real(logits: dict[str, Tensor]) -> Tensor:
    """-log s, summed over a critic's branches: equation 7, and the real half of equation 8."""
    return torch.stack([F.softplus(-logit).mean() for logit in logits.values()]).sum()


def called_fake(logits: dict[str, Tensor]) -> Tensor:
    """-log(1 - s), summed over a critic's branches: the other half of equation 8."""
    return called_real({name: -logit for name, logit in logits.items()})


def pearson_loss(made: Tensor, real: Tensor) -> Tensor:
    """Equation 9: minus the correlation between each made style and the real one."""
    return -F.cosine_similarity(made - made.mean(1, keepdim=True), real - real.mean(1, keepdim=True), eps=1e-2).mean()


def colour_loss(made: Tensor, real: Tensor, weight: Tensor | None = None) -> Tensor:
    """Mean CIELAB distance. Pixels of `weight` 0, which lie outside the picture, count for half."""
    distance = ((to_lab(made) - to_lab(real)).square().sum(1, keepdim=True) + 0.01).sqrt()
    return distance.mean() if weight is None else (distance * (1 + weight)).sum() / (1 + weight).sum()
