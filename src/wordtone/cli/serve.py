"""`wordtone serve`."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from wordtone.cli.options import whole
from wordtone.errors import MissingExtraError

_PACKAGES = ("cachetools", "fastapi", "uvicorn")


def declare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=whole(0, 65535), default=8765, metavar="N", help="0 takes any free one (default: 8765)")
    add("--model", type=Path, metavar="DIR", help="a folder written by wordtone train")
    add("--no-browser", action="store_true", help="print the address without opening it")


def run(args: argparse.Namespace) -> int:
    if not all(map(find_spec, _PACKAGES)):
        raise MissingExtraError("The studio", "studio")
    from wordtone.studio.server import serve

    serve(args.port, args.model, browser=not args.no_browser)
    return 0
