import json

import pytest
from PIL import Image

from wordtone.restyling.api import SAMPLES


@pytest.fixture(scope="session")
def captioned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    (folder / "train").mkdir()
    rows = []
    for path in sorted(SAMPLES.glob("*.jpg")):
        Image.open(path).reduce(4).save(folder / "train" / path.name)
        rows.append(
            {"file_name": path.name, "text": [f"a {path.stem}", f"look at this {path.stem}"], "source": path.stem}
        )
    (folder / "train" / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder
