"""`wordtone prepare`."""

import argparse
import json
import sys
from dataclasses import fields
from pathlib import Path

from wordtone.cli.options import whole
from wordtone.preparing.items import OPTIONAL


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="pictures, with caption files or a table")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="SET", help="a new folder, outside FOLDER")
    add = parser.add_argument_group("captions").add_argument
    add("--captions", type=Path, action="append", default=[], metavar="TABLE", help="read this CSV, JSONL or COCO file")
    add("--file-column", metavar="NAME", help="the column of picture names (default: file_name, image or the like)")
    add("--text-column", metavar="NAME", help="the column of captions (default: text, caption or the like)")
    add = parser.add_argument_group("what is kept").add_argument
    add("--species", action="append", default=[], metavar="NAME", help="only these labels, by name, word or number")
    add("--leave-out", type=Path, action="append", default=[], metavar="LIST", help="pictures to drop, one a line")
    reasons = list(map(str, OPTIONAL))
    add("--keep", action="append", default=[], choices=reasons, metavar="REASON", help=f"of: {', '.join(reasons)}")
    add = parser.add_argument_group("what is written").add_argument
    add("--no-crop", dest="crop", action="store_false", help="keep CUB's whole pictures, not a square around each box")
    add("--size", type=whole(16, 2048), default=320, metavar="PX", help="of the shorter side, at most (default: 320)")
    add("--seed", type=whole(0), default=0, metavar="N", help="of the four-to-one split (default: 0)")
    add("--resplit", action="store_true", help="ignore the folder's own val and test splits")
    add("--force", action="store_true", help="replace the set in SET")
    add("--json", action="store_true", help="print the set's card")


def run(args: argparse.Namespace) -> int:
    from wordtone.preparing.api import Options, prepare
    from wordtone.preparing.stored import DROPPED, REVIEW

    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    card = prepare(args.folder, args.out, options)
    for note in card["notes"]:
        print(f"wordtone: {note}", file=sys.stderr)
    if args.json:
        print(json.dumps(card))
        return 0
    print(f"{args.out}: {card['train']:,} pictures in train and {card['val']:,} in val, from {card['layout']}")
    if card["duplicates"]:
        print(f"Near-duplicates, each kept on one side with its copies: {sum(map(len, card['duplicates'])):,}")
    if card["dropped"]:
        print(f"Dropped, as {args.out / DROPPED} lists:")
    for reason, count in card["dropped"].items():
        print(f"{count:>8,} {reason}" + (f" (--keep {reason} keeps them)" if reason in OPTIONAL else ""))
    print(f"Look through it in {args.out / REVIEW}")
    return 0
