"""`wordtone train`."""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from wordtone.cli.options import whole
from wordtone.errors import MissingExtraError

_TRAIN_PACKAGES = {"torch", "torchvision", "timm", "onnx", "onnxscript", "safetensors"}


def declare(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
    flow = kinds.add_parser("flow", help="the reversible picture encoder")
    restyle = kinds.add_parser("restyle", help="TSG-GAN, which turns text into a style")
    for kind, steps in ((flow, 3000), (restyle, 4000)):
        add = kind.add_argument
        add("data", type=Path, metavar="SET", help="a folder with train/, and train/metadata.jsonl for captions")
        add("-o", "--out", type=Path, required=True, metavar="MODEL", help="the model folder; run again to resume")
        add("--steps", type=whole(1), default=steps, metavar="N", help="default: %(default)s")
        add("--preset", default="default", metavar="NAME", help="default or paper")
        add("--set", dest="changes", action="append", default=[], metavar="KEY=VALUE", help="change one setting")
        add("--exclude", action="append", default=[], metavar="SOURCE", help="leave out rows with this source")
        add("--seed", type=whole(0), default=0, metavar="N")
        add("--device", choices=["cpu", "cuda"], help="default: cuda if there is one")
        add("--force", action="store_true", help="start over, replacing the run and the model in MODEL")
        add("--json", action="store_true", help="print the model's card")
    flow.add_argument("--paintings", type=Path, metavar="SET", help="pictures whose styles the flow should transfer")
    add = restyle.add_argument
    add("--model", type=Path, metavar="DIR", help="the model to start from (default: the shipped one)")
    add("--fresh", action="store_true", help="take only its flow, and train TSG-GAN from nothing")
    add("--palettes", type=Path, metavar="CSV", help="more labelled text, with the columns text and palette")
    add("--emotions", type=Path, metavar="CSV", help="more labelled text, with the columns text and emotion")


def run(args: argparse.Namespace) -> int:
    try:
        from wordtone.training.runs import Run
        from wordtone.training.train_flow import train_flow
        from wordtone.training.train_restyle import train_restyle
    except ModuleNotFoundError as error:
        if error.name in _TRAIN_PACKAGES:
            raise MissingExtraError("Training", "train") from error
        raise
    job = Run(**{field.name: getattr(args, field.name) for field in fields(Run)})
    if args.kind == "flow":
        card = train_flow(job, args.paintings)
    else:
        card = train_restyle(job, args.model, fresh=args.fresh, palettes=args.palettes, emotions=args.emotions)
    print(json.dumps(card.parts) if args.json else args.out)
    return 0
