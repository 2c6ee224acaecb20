"""The transport loss over a batch of mixed subjects."""

import torch
from torch import Tensor, nn

from wordtone.nets.drawing.transport import Transport
from wordtone.training.drawing.material import Material
from wordtone.training.drawing.witnessed import witnessed

_WHOLE = 2  # the weight of a feature of the whole picture, against one of places


class Matching(nn.Module):
    """Each subject has its own moments, or a poor bird could be made up for by a flower."""

    def __init__(self, material: Material) -> None:
        super().__init__()
        self._material, self.transports = material, nn.ModuleList()
        for subject in range(len(material.album.subjects)):
            views, real = witnessed(material, subject)
            self.transports.extend(Transport(*self._with_plans(x, views)) for x in real)

    def _with_plans(self, features: Tensor, views: Tensor) -> tuple[Tensor, Tensor]:
        """A row for each place. A whole picture's features go with its plan, which holds them to the caption."""
        rows = features.flatten(0, 1)
        return rows, self._material.plans[views] if len(rows) == len(views) else rows[:, :0]

    def forward(self, views: Tensor, drawings: Tensor) -> Tensor:
        """`drawings` are of the plans of these `views`."""
        seen, subjects = self._material.witnesses(drawings), self._material.album.sets[views // 2]
        losses = []
        for subject in subjects.unique().tolist():
            chosen = (subjects == subject).nonzero()[:, 0]
            for index, x in enumerate(seen, subject * len(seen)):
                distance = self.transports[index](*self._with_plans(x[chosen], views[chosen]), len(chosen))
                losses.append(distance * len(chosen) * (_WHOLE if x.shape[1] == 1 else 1))
        return torch.stack(losses).sum() / (len(views) * len(seen))
