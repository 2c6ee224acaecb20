"""The frozen, pretrained networks through which drawings are judged in training."""

import logging
from itertools import pairwise
from typing import Any

import timm
import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

WIDTHS = (24, 40, 112, 320)


class Backbone(nn.Module):
    """Feature maps for sRGB in 0..1 of any size. By default they are the critics': four, 32 to 4 places wide."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        weights: str = "efficientnet_lite0.ra_in1k",
        side: int = 128,
        maps: tuple[int, ...] = (1, 2, 3, 4),
        **options: Any,
    ) -> None:
        super().__init__()
        logging.getLogger("timm.models._builder").setLevel(logging.ERROR)  # it remarks on the unused classifier
        self.side = side
        self.net = timm.create_model(weights, pretrained=True, features_only=True, out_indices=maps, **options).eval()
        for block in list(self.net.modules()):
            for (first, conv), (second, norm) in pairwise(list(block.named_children())):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    act = norm.act if isinstance(norm, BatchNormAct2d) else nn.Identity()
                    setattr(block, first, fuse_conv_bn_eval(conv, norm))
                    setattr(block, second, nn.ReLU6() if isinstance(act, nn.ReLU6) else act)
        config = timm.get_pretrained_cfg(weights)
        assert config is not None
        self.register_buffer("mean", torch.tensor(config.mean).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(config.std).view(3, 1, 1))
        self.requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, picture: Tensor) -> list[Tensor]:
        x = (picture - self.mean) / self.deviation
        if x.shape[-1] != self.side:
            x = F.interpolate(x, self.side, mode="bilinear", antialias=x.shape[-1] > self.side)
        maps: list[Tensor] = self.net(x.contiguous(memory_format=torch.channels_last))
        return maps
