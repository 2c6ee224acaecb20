"""`wordtone restyle`."""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from wordtone.cli.options import whole
from wordtone.restyling.order import Order
from wordtone.restyling.wish import STYLES


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", nargs="*", metavar="PHOTO", help="pictures, videos or folders")
    parser.add_argument("-o", "--out", help="a file, or a folder for several")
    add = parser.add_argument_group("the look").add_argument
    add("-t", "--text", help="a word, a sentence or several paragraphs, in English")
    add("--like", type=Path, metavar="PAINTING", help="paint as in this picture; with -t, take only its brushwork")
    add("--style", metavar="NAME", help=f"a shipped painting for --like: {', '.join(STYLES)}")
    add("--look", type=Path, metavar="FILE", help="a saved look, .cube or Hald .png, instead of text")
    add("--strength", type=float, default=1.0, metavar="X", help="from 0 (no change) to 2 (default: 1)")
    add("--texture", type=float, metavar="X", help="from 0 (colour alone) to 1 (default: the look decides)")
    add("--keep-colors", action="store_true", help="take the texture alone")
    add("--stroke-size", type=float, default=1.0, metavar="X", help="from 0.5 to 4 (default: 1)")
    add("--seed", type=whole(0), default=0, metavar="N", help="another take on the same mood (default: 0)")
    add("--variations", type=whole(1, 64), default=1, metavar="N", help="write N takes, named OUT-seed0 and so on")
    add("--one-look", action="store_true", help="fit one look for all the inputs, so that an album matches")
    add("--model", type=Path, metavar="DIR", help="a folder written by wordtone train")
    add = parser.add_argument_group("what is written").add_argument
    add("--save-look", type=Path, metavar="FILE", help="keep the look, for --look")
    add("--lut", type=Path, metavar="X.cube", help="export a .cube or a Hald .png; a table carries colour alone")
    add("--stages", action="store_true", help="also the flow's own pictures, OUT-stage1 and OUT-stage2")
    add("--quality", type=whole(1, 100), default=92, metavar="Q", help="of JPEG, WebP, HEIC and AVIF (default: 92)")
    add("--max-size", type=whole(1), metavar="PX", help="shrink the longer side to this")
    add("--keep-gps", action="store_true", help="keep the location, which is dropped by default")
    add("--force", action="store_true", help="replace outputs that exist")
    add("--resume", action="store_true", help="skip outputs that exist")
    add("--json", action="store_true", help="list the files written and the failures")


def run(args: argparse.Namespace) -> int:
    written, failures = Order(**{field.name: getattr(args, field.name) for field in fields(Order)}).carry_out()
    if args.json:
        failed = [{"source": str(failure.job.source), "message": failure.message} for failure in failures]
        print(json.dumps({"written": list(map(str, written)), "failed": failed}))
    return 1 if failures else 0
