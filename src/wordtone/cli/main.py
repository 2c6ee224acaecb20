"""The `wordtone` command."""

import sys
import warnings
from collections.abc import Sequence

from wordtone import __version__
from wordtone.cli import restyle, train
from wordtone.cli.options import Parser
from wordtone.errors import WordtoneError

_COMMANDS = {
    "restyle": (restyle, "give photos or videos the colour and texture of a sentence"),
    "train": (train, "train a model on your own pictures"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="wordtone", description="Give a photo the colour and texture of any sentence.")
    parser.add_argument("--version", action="version", version=f"wordtone {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (command, summary) in _COMMANDS.items():
        command.declare(commands.add_parser(name, help=summary, description=summary))
    args = parser.parse_args(argv)
    warnings.filterwarnings("ignore", module="PIL")  # its remarks on odd metadata are no use to the user
    try:
        status: int = _COMMANDS[args.command][0].run(args)
    except (WordtoneError, OSError) as error:
        print(f"wordtone: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("wordtone: interrupted", file=sys.stderr)
        return 130
    return status
