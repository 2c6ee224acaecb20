"""Pictures that the user has tied to scenes."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from wordtone.errors import StoryError
from wordtone.stories.scenes import Passage


def pinned(pins: Mapping[int | str, Path], passages: Sequence[Passage], folder: Path | None) -> dict[int, Path]:
    """Each pin's file, by the index of its scene."""
    found: dict[int, Path] = {}
    for key, path in pins.items():
        scene = _scene(key, passages)
        if folder and not path.exists() and (folder / path).exists():
            path = folder / path
        if not path.is_file():
            raise StoryError(f"cannot pin {path}: there is no such file")
        if scene in found:
            raise StoryError(f"scene {scene + 1} has two pins: {found[scene]} and {path}")
        if any(path.samefile(other) for other in found.values()):
            raise StoryError(f"{path} is pinned to two scenes, and a picture is used only once")
        found[scene] = path
    return found


def _scene(key: int | str, passages: Sequence[Passage]) -> int:
    if not isinstance(key, str) or key.isdecimal():
        if str(key) not in map(str, range(1, len(passages) + 1)):
            raise StoryError(f"cannot pin to scene {key}: the scenes run from 1 to {len(passages)}")
        return int(key) - 1
    texts = [_bare(f"{passage.pieces[0].heading} {passage.text}") for passage in passages]
    scenes = [n for n, text in enumerate(texts) if _bare(key) in text]
    if not scenes:
        raise StoryError(f"cannot pin to {key!r}: no scene has these words")
    if len(scenes) > 1:
        numbers = ", ".join(str(n + 1) for n in scenes[:8])
        raise StoryError(f"cannot pin to {key!r}: scenes {numbers} have these words, so give more, or a number")
    return scenes[0]


def _bare(text: str) -> str:
    """The words alone, so that case and the shape of quotes do not matter."""
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
