"""How fast `illustrate` indexes beside a plain transformers loop, and what a large warm index costs. All in CPU time.

python benchmarks/illustrating_speed.py indexing FOLDER     needs torch and transformers
python benchmarks/illustrating_speed.py warm FOLDER
"""

import argparse
import json
import re
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from wordtone.models.card import digest
from wordtone.models.siglip import REPOSITORY, REVISION
from wordtone.stories.index import database, index

EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"


def linked(files: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for file in files:
        (folder / file.name).symlink_to(file.resolve())
    return folder


def indexing(files: list[Path], scratch: Path) -> None:
    """The two take turns, eight pictures at a time, after one turn each to warm up."""
    import torch
    from transformers import AutoImageProcessor, SiglipVisionModel

    model = SiglipVisionModel.from_pretrained(REPOSITORY, revision=REVISION, use_kernels=False).eval()
    processor = AutoImageProcessor.from_pretrained(REPOSITORY, revision=REVISION)
    seconds, cosines = [], []
    for start in range(0, 40, 8):
        batch = files[start : start + 8]
        folder, began = linked(batch, scratch / str(start)), time.process_time()
        with torch.inference_mode():
            pixels = processor(images=[Image.open(file).convert("RGB") for file in batch], return_tensors="pt")
            plain = torch.nn.functional.normalize(model(**pixels).pooler_output).numpy()
        between = time.process_time()
        rows = index(folder, scratch).rows
        seconds.append((between - began, time.process_time() - between))
        cosines += list((plain * rows).sum(1))
    theirs, ours = 8 / np.mean(seconds[1:], 0)
    print(f"pictures a CPU second: {ours:.2f} beside {theirs:.2f}, {ours / theirs:.2f} times")
    print(f"cosine between the two embeddings: mean {np.mean(cosines):.3f}, least {min(cosines):.3f}")


def warm(files: list[Path], scratch: Path) -> None:
    """The whole command. The 9,900 further files are copies of a thumbnail, whose rows are made up, not computed."""
    small, large = linked(files[:100], scratch / "100"), linked(files[:100], scratch / "10000")
    real, random = index(small, scratch).rows, np.random.default_rng(0)
    Image.open(files[0]).resize((64, 64)).save(thumbnail := scratch / "thumbnail.jpg")
    with closing(sqlite3.connect(database(scratch))) as connection, connection:
        for number in range(9900):
            path = large / f"{number // 100}" / f"{number}.jpg"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(thumbnail.read_bytes() + str(number).encode())
            row = real[number % 100] + random.normal(0, 0.03, real.shape[1])
            entry = digest(path), (row / np.linalg.norm(row)).astype("<f2").tobytes()
            connection.execute("INSERT INTO rows VALUES (?, ?)", entry)
    index(large, scratch)

    tales = [(EXAMPLES / name).read_text("utf-8") for name in ("three-pigs.md", "red-riding-hood.txt")]
    story, paragraphs = scratch / "story.md", cycle(part for tale in tales for part in tale.split("\n\n")[1:])
    text = ""
    while len(text.split()) < 5000:
        text += next(paragraphs) + "\n\n"
    numbers = count()  # no sentence comes twice, or it would be read only once
    story.write_text(re.sub(r"(?<=\w)[.!?]", lambda end: f" {next(numbers)}{end[0]}", text), "utf-8")
    seconds = []
    for folder in (small, large):
        with closing(sqlite3.connect(database(scratch))) as connection, connection:
            connection.execute("DELETE FROM sentences")
        (first, real_count), (again, _) = (timed(story, folder, scratch) for _ in range(2))
        seconds.append((first, again))
        print(f"{folder.name} pictures: {first:.1f} s, then {again:.1f} s; {real_count} of the 12 chosen are real")
    print("{:.2f} times as long, then {:.2f}".format(*np.divide(seconds[1], seconds[0])))


def timed(story: Path, folder: Path, cache: Path) -> tuple[float, int]:
    words = ["illustrate", story, "--pictures", folder, "--cache", cache, "--count", "12", "--json", "--force"]
    began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output([sys.executable, "-m", "wordtone", *words, "-o", f"{folder}.html"])
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began
    return seconds, sum(Path(scene["picture"]).is_symlink() for scene in json.loads(printed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("indexing", "warm"))
    parser.add_argument("folder", type=Path, help="of at least 100 WebP or JPEG photos")
    args = parser.parse_args()
    files = sorted(path for path in args.folder.iterdir() if path.suffix in (".webp", ".jpg"))
    with TemporaryDirectory() as scratch:
        {"indexing": indexing, "warm": warm}[args.part](files, Path(scratch))


if __name__ == "__main__":
    main()
