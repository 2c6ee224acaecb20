"""Reporting a package that is not installed as the extra that brings it."""

from collections.abc import Iterator
from contextlib import contextmanager

from wordtone.errors import MissingExtraError


@contextmanager
def needing_extra(feature: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if str(error.name).startswith("wordtone"):
            raise
        raise MissingExtraError(feature, extra) from error
