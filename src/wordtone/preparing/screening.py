"""Opening each picture once: to filter it, sketch it, and store it."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from wordtone.errors import PictureError
from wordtone.looks.bands import THREADS
from wordtone.preparing.duplicates import SKETCH_BYTES, sketch
from wordtone.preparing.items import Item, Reason
from wordtone.preparing.lettering import is_mostly_text
from wordtone.preparing.monochrome import is_monochrome
from wordtone.preparing.review import MOST_THUMBNAILS, thumbnail
from wordtone.preparing.shrinking import around, opened, shrunk

_BATCH = 256


def screen(
    items: list[Item], source: Path, out: Path, size: int, keep: Collection[Reason]
) -> tuple[NDArray[np.uint8], dict[str, str]]:
    """Write the pictures that pass into `out`. Gives their sketches, and thumbnails of the others by name."""
    sketches, thumbnails = np.zeros((len(items), SKETCH_BYTES), np.uint8), dict[str, str]()

    def work(index: int) -> str | None:
        item = items[index]
        try:
            whole = opened(source / item.original, size, whole=bool(item.box))
            image = around(whole, item.box) if item.box else whole
        except PictureError as error:
            item.drop(Reason.BROKEN, str(error).removeprefix(f"cannot read {source / item.original}: "))
            return None
        if Reason.TEXT not in keep and is_mostly_text(image):
            item.drop(Reason.TEXT, "it is mostly text")
        elif Reason.MONOCHROME not in keep and is_monochrome(whole):
            item.drop(Reason.MONOCHROME, "it is grey, or has one tint")
        if item.reason:
            return thumbnail(image)
        image = shrunk(image, size)
        image.save(out / item.file_name, quality=92, method=2)
        sketches[index] = sketch(shrunk(whole, size) if item.box else image)
        return None

    with (
        ThreadPoolExecutor(min(THREADS, 4)) as pool,
        tqdm(total=len(items), unit="picture", leave=False, disable=None) as bar,
    ):
        for start in range(0, len(items), _BATCH):
            batch = range(start, min(start + _BATCH, len(items)))
            for index, shown in zip(batch, pool.map(work, batch), strict=True):
                if shown and len(thumbnails) < MOST_THUMBNAILS:
                    thumbnails[items[index].original] = shown
                bar.update()
    return sketches[[not item.reason for item in items]], thumbnails
