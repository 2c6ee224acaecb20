"""`wordtone train`."""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from wordtone.cli.options import whole
from wordtone.errors import MissingExtraError

_TRAIN_PACKAGES = {"torch", "torchvision", "timm", "onnx", "onnxscript", "safetensors"}
_STAGES = ["reader", "scope", "sampler", "first", "second", "styled"]


def declare(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
    flow = kinds.add_parser("flow", help="the reversible picture encoder")
    restyle = kinds.add_parser("restyle", help="TSG-GAN, which turns text into a style")
    painter = kinds.add_parser("painter", help="the network that lays brush strokes")
    generate = kinds.add_parser("generate", help="the styled StackGAN, which draws captions")
    for kind, steps in ((flow, 2500), (restyle, 3500), (painter, 1000), (generate, 8000)):
        add = kind.add_argument
        add("data", type=Path, metavar="SET", help="a folder with train/, and train/metadata.jsonl for captions")
        add("-o", "--out", type=Path, required=True, metavar="MODEL", help="the model folder; run again to resume")
        add("--steps", type=whole(1), default=steps, metavar="N", help="default: %(default)s")
        add("--preset", default="default", metavar="NAME", help="default" if kind is painter else "default or paper")
        add("--set", dest="changes", action="append", default=[], metavar="KEY=VALUE", help="change one setting")
        add("--exclude", action="append", default=[], metavar="SOURCE", help="leave out rows with this source")
        add("--seed", type=whole(0), default=0, metavar="N")
        add("--device", choices=["cpu", "cuda"], help="default: cuda if there is one")
        add("--force", action="store_true", help="start over, replacing the run and the model in MODEL")
        add("--json", action="store_true", help="print the model's card")
    for kind in (flow, painter, generate):
        kind.add_argument("--paintings", type=Path, metavar="SET", help="pictures whose styles to learn to transfer")
    for kind in (restyle, painter, generate):
        kind.add_argument(
            "--model", type=Path, metavar="DIR", help="the model to start from (default: the shipped one)"
        )
        kind.add_argument("--fresh", action="store_true", help="keep its other parts, and train this one from nothing")
    add = generate.add_argument
    add("--also", type=Path, action="append", default=[], metavar="SET", help="another subject to learn")
    add("--stage", choices=_STAGES, help="train this stage alone, for --steps; stages can run side by side")
    add = restyle.add_argument
    add("--palettes", type=Path, metavar="CSV", help="more labelled text, with the columns text and palette")
    add("--emotions", type=Path, metavar="CSV", help="more labelled text, with the columns text and emotion")


def run(args: argparse.Namespace) -> int:
    try:
        from wordtone.training.drawing.train_generate import train_generate
        from wordtone.training.runs import Run
        from wordtone.training.train_flow import train_flow
        from wordtone.training.train_painter import train_painter
        from wordtone.training.train_restyle import train_restyle
    except ModuleNotFoundError as error:
        if error.name in _TRAIN_PACKAGES:
            raise MissingExtraError("Training", "train") from error
        raise
    job = Run(**{field.name: getattr(args, field.name) for field in fields(Run)})
    if args.kind == "flow":
        card = train_flow(job, args.paintings)
    elif args.kind == "painter":
        card = train_painter(job, args.model, fresh=args.fresh, paintings=args.paintings)
    elif args.kind == "generate":
        drawn = train_generate(
            job, args.model, fresh=args.fresh, also=args.also, paintings=args.paintings, stage=args.stage
        )
        if drawn is None:
            print("null" if args.json else f"{args.out} becomes a model once every stage has been trained")
            return 0
        card = drawn
    else:
        card = train_restyle(job, args.model, fresh=args.fresh, palettes=args.palettes, emotions=args.emotions)
    print(json.dumps(card.parts) if args.json else args.out)
    return 0
