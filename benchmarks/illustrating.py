"""Whether `illustrate` finds each caption's own picture, and leaves alone what it should.

python benchmarks/illustrating.py DATA/photos/val [--cache DIR] [--documents 10]
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wordtone.pictures import read
from wordtone.stories import illustrate
from wordtone.stories.index import index
from wordtone.stories.own import is_photo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--documents", type=int, default=10)
    args = parser.parse_args()
    rows = [json.loads(line) for line in (args.folder / "metadata.jsonl").read_text("utf-8").splitlines()]
    kinds = {
        "captions": {row["file_name"]: row["caption"] for row in rows if row["caption"]},
        "loose headlines": {row["file_name"]: row["title"] for row in rows if row["title"]},
    }
    for kind, texts in kinds.items():
        shares = {20: [], None: []}
        for seed in range(args.documents):
            drawn = {name: texts[name] for name in random.Random(seed).sample(sorted(texts), 20)}
            with TemporaryDirectory() as scratch:
                story = Path(scratch, "story.txt")
                story.write_text("\n\n".join(drawn.values()), "utf-8")
                for count, found in shares.items():
                    book = illustrate(story, pictures=args.folder, count=count, cache=args.cache, strength=0)
                    right = sum(" ".join(drawn.get(s.picture.name, "").split()) == s.text for s in book.scenes)
                    found.append((right / 20, len(book.scenes) / 20))
        for count, found in shares.items():
            right, given = np.array(found).T
            scores = f"{right.mean():.1%} right (worst {right.min():.0%}), {given.mean():.1%} given one"
            print(f"{kind}, count {count}: {scores}")
    paths, vectors = index(args.folder, args.cache)
    photos = sum(is_photo(read(path), row) for path, row in zip(paths, vectors, strict=True))
    print(f"{photos} of {len(paths)} photos are told from graphics")


if __name__ == "__main__":
    main()
