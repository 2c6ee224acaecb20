import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def put(tmp_path):
    """Writes files under `in/`: bytes, text, an image, or for None a colourful picture like no other."""
    random = np.random.default_rng(0)

    def write(files):
        for name, content in files.items() if isinstance(files, dict) else dict.fromkeys(files).items():
            (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                content = Image.fromarray(random.integers(0, 256, (9, 12, 3), np.uint8)).resize((48, 36))
            if isinstance(content, Image.Image):
                content.save(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    return write


class Prepared:
    def __init__(self, card):
        self.card = card
        self.rows = {
            row["original"]: row | {"split": split, "path": Path("set", split, row["file_name"])}
            for split in ("train", "val")
            for row in map(json.loads, Path("set", split, "metadata.jsonl").read_bytes().splitlines())
        }
        self.texts = {name: row["text"] for name, row in self.rows.items()}
        self.val = {name for name, row in self.rows.items() if row["split"] == "val"}
        dropped = map(json.loads, Path("set/dropped.jsonl").read_bytes().splitlines())
        self.dropped = {row["original"]: row["reason"] for row in dropped}


@pytest.fixture
def prepare(command):
    def run(*options):
        status, out, err = command("prepare", "in", "-o", "set", "--json", "--force", *options)
        assert status == 0, err
        return Prepared(json.loads(out))

    return run


@pytest.fixture
def refusal(command, tmp_path):
    """The one line with which the command fails, having changed nothing."""

    def run(*options, out="set"):
        before = sorted(tmp_path.rglob("*"))
        status, printed, err = command("prepare", "in", "-o", out, *options)
        assert (status, printed, err.count("\n")) == (1, "", 1)
        assert sorted(tmp_path.rglob("*")) == before
        return err

    return run
