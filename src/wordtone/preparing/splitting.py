"""The seeded four-to-one split."""

import hashlib
from collections.abc import Sequence

from wordtone.preparing.items import Item


def split(groups: Sequence[Sequence[Item]], seed: int, *, afresh: bool = False) -> None:
    """Give each item its split, keeping each group on one side.

    What the source holds out stays held out, unless `afresh`. Groups are ranked by a hash of the seed and their name,
    so that adding or removing a few pictures moves few others.
    """
    held = [not afresh and any(item.split == "val" for item in group) for group in groups]
    if all(held) or not any(item.split == "train" for group in groups for item in group):
        held = [False] * len(groups)
    room = max(1, round(sum(map(len, groups)) / 5)) - sum(len(g) for g, out in zip(groups, held, strict=True) if out)
    left = held.count(False)
    for group, out in sorted(zip(groups, held, strict=True), key=lambda pair: _rank(pair[0], seed)):
        if not out and left > 1 and len(group) <= room:
            out, room, left = True, room - len(group), left - 1
        for item in group:
            item.split = "val" if out else "train"


def _rank(group: Sequence[Item], seed: int) -> bytes:
    return hashlib.sha256(f"{seed} {min(item.file_name for item in group)}".encode()).digest()
