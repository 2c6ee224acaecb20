"""Writing a model folder: ONNX graphs checked against PyTorch, safetensors to train on from, and the card."""

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.torch import save
from torch import Tensor, nn

from wordtone.errors import ModelError
from wordtone.files import atomic
from wordtone.looks.brushwork import NOISE
from wordtone.looks.painting import SWATCH
from wordtone.models.graph import Graph
from wordtone.nets.flow import Flow
from wordtone.nets.painter import Painter, StyleEncoder
from wordtone.nets.tsg import TsgGan

TOLERANCE = 1e-3


class Call(nn.Module):
    """One method of a network, as a module of its own."""

    def __init__(self, net: nn.Module, call: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.net, self.call = net, call

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.call(*inputs)


def write_graph(path: Path, module: Call, inputs: dict[str, Tensor], free: Mapping[str, Sequence[int]]) -> Path:
    """Export a graph in which the `free` axes of each input take any length."""
    shapes = tuple(dict.fromkeys(free.get(name, ()), torch.export.Dim.AUTO) or None for name in inputs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        expected = module.eval()(*inputs.values())
        program = torch.onnx.export(
            module, tuple(inputs.values()), input_names=list(inputs), dynamic_shapes=(shapes,), verbose=False
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this computer's paths
    with atomic(path, force=True) as temporary:
        onnx.save(model, temporary)
        results = Graph(temporary)(**{name: tensor.numpy() for name, tensor in inputs.items()})
        if not all(np.allclose(a, b, TOLERANCE, TOLERANCE) for a, b in zip(results, expected, strict=True)):
            raise ModelError(f"the exported {path.name} disagrees with PyTorch; try another release of torch")
    return path


def write_weights(path: Path, net: nn.Module) -> Path:
    with atomic(path, force=True) as temporary:
        temporary.write_bytes(save({name: tensor.contiguous() for name, tensor in net.state_dict().items()}))
    return path


def _example(flow: Flow) -> tuple[Tensor, Tensor, Tensor]:
    picture = torch.rand(1, 3, flow.settings.side, flow.settings.side)
    latent = flow(picture).contiguous()
    return picture, latent, flow.style(latent)


def export_flow(flow: Flow, folder: Path) -> list[Path]:
    flow = flow.cpu().freeze()
    picture, latent, own = _example(flow)
    free = dict.fromkeys(["picture", "weight", "latent"], (2, 3))

    def encode(picture: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
        latent = flow(picture)
        return latent, flow.style(latent, weight)

    encoding = {"picture": picture, "weight": torch.rand_like(picture[:, :1])}
    decoding = {"picture": picture, "latent": latent, "own": own, "new": own * 1.1}
    return [
        write_graph(folder / "encode.onnx", Call(flow, encode), encoding, free),
        write_graph(folder / "decode.onnx", Call(flow, lambda *inputs: (flow.render(*inputs),)), decoding, free),
        write_weights(folder / "flow.safetensors", flow),
    ]


def export_gan(gan: TsgGan, flow: Flow, folder: Path) -> list[Path]:
    gan, (_, latent, own) = gan.cpu().eval(), _example(flow.cpu())
    settings, (tokens, mask) = gan.settings, gan.reader.example()
    reading = {"tokens": tokens, "mask": mask}
    generating = {
        "sentence": torch.randn(1, settings.text_width),
        "words": torch.randn(1, 7, settings.text_width),
        "mask": torch.ones(1, 7),
        "noise": torch.randn(1, settings.noise + settings.condition),
        "latent": latent,
        "own": own,
    }

    def generate(*inputs: Tensor) -> tuple[Tensor, ...]:
        made = gan.generator(*inputs)
        return torch.cat(made.styles), made.texture

    any_length = dict.fromkeys(reading, (1,)) if settings.text_encoder == "minilm" else {}
    return [
        write_graph(folder / "read.onnx", Call(gan.reader, gan.reader.forward), reading, any_length),
        write_graph(folder / "generate.onnx", Call(gan.generator, generate), generating, {"words": (1,), "mask": (1,)}),
        write_weights(folder / "restyle.safetensors", gan),
    ]


def export_painter(painter: Painter, typical: Tensor, folder: Path) -> list[Path]:
    """`typical` has a texture code for each medium that words can ask for."""
    painter, encoder = painter.cpu().eval(), StyleEncoder()
    painting = {"picture": torch.rand(1, 3, 64, 96), "noise": torch.randn(1, NOISE, 64, 96), "code": typical[:1].cpu()}
    describing = {"swatch": torch.rand(1, 3, SWATCH, SWATCH)}
    with atomic(folder / "media.npy", force=True) as path:
        np.save(path, typical.cpu().numpy())
    return [
        write_graph(
            folder / "paint.onnx", Call(painter, painter.forward), painting, {"picture": (2, 3), "noise": (2, 3)}
        ),
        write_graph(folder / "describe.onnx", Call(encoder, lambda swatch: (encoder(swatch),)), describing, {}),
        write_weights(folder / "painter.safetensors", painter),
        folder / "media.npy",
    ]
