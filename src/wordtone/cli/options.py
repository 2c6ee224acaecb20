"""Argument parsing that reports a mistake in one line."""

import argparse
from collections.abc import Callable
from typing import NoReturn


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"wordtone: {message} (see {self.prog} --help)\n")


def whole(lowest: int, highest: int = 2**63 - 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            limits = f"from {lowest} " + (f"to {highest}" if highest < 2**32 else "up")
            raise argparse.ArgumentTypeError(f"expected a whole number {limits}, not '{text}'")
        return int(text)

    return parse
