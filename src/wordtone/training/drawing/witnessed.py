"""What the witnesses see in a subject's real pictures."""

from collections.abc import Iterator
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from wordtone.training.drawing.album import kept
from wordtone.training.drawing.material import Material, fixed_chance

_MEASURED = 1800  # pictures, at most
_PLACES = 6  # of each one's maps


@torch.no_grad()
def witnessed(material: Material, subject: int) -> tuple[Tensor, list[Tensor]]:
    """Some views of the subject, the same each time, and each kind of feature at a few places in them."""
    album = material.album

    def some_places(some: Tensor) -> list[Tensor]:
        return [x[:, torch.randperm(x.shape[1])[:_PLACES]] for x in material.witnesses(album.large(some))]

    def rows() -> Iterator[NDArray[Any]]:
        for some in views.split(4):
            yield from torch.cat([x.flatten(1) for x in some_places(some)], 1).half().cpu().numpy()

    with fixed_chance():
        pictures = (album.sets == subject).nonzero()[:, 0]
        views = material.turned(2 * pictures[torch.randperm(len(pictures))[:_MEASURED]])
        stored = torch.tensor(kept(album.folder / f"witnessed{subject}.npy", len(views), rows), device=album.device)
        shapes = [x.shape[1:] for x in some_places(torch.tensor([0]))]
    parts = stored.float().split([shape.numel() for shape in shapes], 1)
    return views, [part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True)]
