import numpy as np
import timm
import torch
from torch.nn import functional as F

from wordtone.metrics.extractors import DINO, INCEPTION


def test_the_quick_networks_give_the_published_ones_numbers(lake):
    picture = lake[:100, :100]
    plain = timm.create_model("inception_v3.tv_in1k", pretrained=True).eval()
    with torch.no_grad():
        logits = plain(F.interpolate(torch.tensor(picture).permute(2, 0, 1)[None] / 127.5 - 1, 299, mode="bicubic"))
    np.testing.assert_allclose(INCEPTION.logits(INCEPTION([picture])), logits, atol=1e-3)

    own, mirrored, noise = DINO([picture, picture[:, ::-1], np.random.default_rng(0).integers(0, 256, (9, 9, 3), "u1")])
    assert own.shape == (384,) and np.linalg.norm(own - mirrored) < np.linalg.norm(own - noise) / 2
