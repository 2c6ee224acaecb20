"""The frozen ImageNet network through which the drawing model's critics look."""

import logging
from itertools import pairwise

import timm
import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

WEIGHTS = "efficientnet_lite0.ra_in1k"
WIDTHS = (24, 40, 112, 320)
_SIDE = 128


class Backbone(nn.Module):
    """Four feature maps, 32 to 4 places wide, for sRGB in 0..1 of any size."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        logging.getLogger("timm.models._builder").setLevel(logging.ERROR)  # it remarks on the unused classifier
        self.net = timm.create_model(WEIGHTS, pretrained=True, features_only=True, out_indices=(1, 2, 3, 4)).eval()
        for block in list(self.net.modules()):
            for (first, conv), (second, norm) in pairwise(list(block.named_children())):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, BatchNormAct2d):
                    setattr(block, first, fuse_conv_bn_eval(conv, norm))
                    setattr(block, second, nn.ReLU6() if isinstance(norm.act, nn.ReLU6) else norm.act)
        config = timm.get_pretrained_cfg(WEIGHTS)
        assert config is not None
        self.register_buffer("mean", torch.tensor(config.mean).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(config.std).view(3, 1, 1))
        self.requires_grad_(False)

    def forward(self, picture: Tensor) -> list[Tensor]:
        x = (picture - self.mean) / self.deviation
        if x.shape[-1] != _SIDE:
            x = F.interpolate(x, _SIDE, mode="bilinear")
        maps: list[Tensor] = self.net(x.contiguous(memory_format=torch.channels_last))
        return maps
