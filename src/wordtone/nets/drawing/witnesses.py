"""What whole drawings are compared with real pictures in. A generator soon finds what one network cannot see, so two
of different builds look: a convolutional one, which attends to texture, and a transformer, which attends to shape."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordtone.nets.drawing.backbone import Backbone

_TRIM = 24  # pixels, at most, that are cut from a side


class Witnesses(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.textures = Backbone("resnet18.a1_in1k", 160)
        self.shapes = Backbone("vit_small_patch16_224.dino", 128, (3, 7, 11), img_size=128)

    def forward(self, picture: Tensor) -> list[Tensor]:
        """Each is B x places x features, where a single place stands for the whole picture.

        It looks at a slightly different window each time, or drawings would take on the networks' grids.
        """
        trim = int(torch.randint(_TRIM + 1, ()))
        (top, left), side = torch.randint(trim + 1, (2,)).tolist(), picture.shape[-1] - trim
        picture = picture[..., top : top + side, left : left + side]
        textures, shapes = ([x.flatten(2).mT for x in net(picture)] for net in (self.textures, self.shapes))
        shapes = [F.layer_norm(x, x.shape[2:]) for x in shapes]
        return [*textures[:3], *shapes, *(x.mean(1, keepdim=True) for x in (*textures[1:], *shapes[1:]))]
