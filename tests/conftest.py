import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from wordtone.cli.main import main
from wordtone.restyling.api import SAMPLES

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def lake():
    pixels = np.asarray(Image.open(SAMPLES / "lake.jpg").reduce(3))
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `wordtone` in a scratch folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
