"""Writing a file so that it is either whole or absent."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wordtone.errors import WordtoneError

StrPath = str | os.PathLike[str]

# Keeps one thread from clearing away an empty folder that another is about to write into.
_FOLDERS = threading.Lock()


def check_free(path: StrPath, force: bool = False) -> None:
    """Raise unless a file may be written at `path`. Call it before slow work, so that a mistake costs nothing."""
    target = Path(path)
    with _reporting(target):
        if target.is_dir():
            raise WordtoneError(f"cannot write {target}: it is a folder")
        if target.exists() and not target.is_file():
            raise WordtoneError(f"cannot write {target}: it is not an ordinary file")
        if not force and os.path.lexists(target):
            raise WordtoneError(f"{target} already exists: use --force to replace it")
        for parent in target.parents:
            if parent.is_file():
                raise WordtoneError(f"cannot write {target}: {parent} is a file, not a folder")


@contextmanager
def atomic(path: StrPath, *, force: bool = False) -> Iterator[Path]:
    """Yield an empty hidden file beside `path`, with the same suffix, which becomes `path` if the block succeeds.

    Missing folders are made. If the block fails they are removed again, and an existing file is left as it was.
    """
    target = Path(path)
    check_free(target, force)
    temporary = target.with_name(f".wordtone-{os.urandom(6).hex()}{target.suffix}")
    new_folders: list[Path] = []
    with _reporting(target):
        try:
            with _FOLDERS:
                new_folders = [parent for parent in target.parents if not parent.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
                temporary.touch(exist_ok=False)
            yield temporary
            check_free(target, force)  # the name may have been taken in the meantime
            temporary.replace(target)
        except BaseException:
            with _FOLDERS, suppress(OSError):
                temporary.unlink(missing_ok=True)
                for folder in new_folders:
                    folder.rmdir()
            raise


@contextmanager
def _reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WordtoneError(f"cannot write {target}: {error.strerror or error}") from error
