"""The page on which a person looks through a set, and ticks what to leave out."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from wordtone.preparing.items import Item, Reason

MOST_THUMBNAILS = 2000  # of dropped pictures, which the page itself must hold


def thumbnail(image: Image.Image) -> str:
    small, file = image.copy(), io.BytesIO()
    small.thumbnail((200, 200))
    small.save(file, "WEBP", quality=60, method=0)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode("ascii")


def write_review(
    path: Path, name: str, groups: Sequence[Sequence[Item]], dropped: Sequence[Item], thumbnails: Mapping[str, str]
) -> None:
    record = {
        "name": name,
        "kept": [
            [item.original, f"{item.split}/{item.file_name}", _brief(item), item.split, number if len(group) > 1 else 0]
            for number, group in enumerate(sorted(groups, key=lambda group: len(group) == 1), 1)
            for item in group
        ],
        "dropped": [[i.original, thumbnails.get(i.original, ""), _brief(i), i.reason, i.detail] for i in dropped],
        "leftOut": [item.original for item in dropped if item.reason == Reason.LEFT_OUT],
    }
    page = Path(__file__).with_name("review.html").read_text(encoding="utf-8")
    path.write_text(page.replace("{{set}}", json.dumps(record).replace("<", "\\u003c")), encoding="utf-8")


def _brief(item: Item) -> str:
    text = " / ".join(item.texts)
    return text if len(text) <= 1000 else text[:1000] + "…"
