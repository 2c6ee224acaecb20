import numpy as np
import pytest

from wordtone.looks import FixedLook, identity


@pytest.fixture(scope="session")
def look():
    """A look that mixes channels and treats each one differently, so that swapped axes show."""
    colours = identity()
    mixed = colours @ np.float32([[0.8, 0.05, 0.0], [0.15, 0.85, 0.2], [0.05, 0.1, 0.8]])
    return FixedLook(0.03 + 0.94 * mixed ** np.float32([0.8, 1.0, 1.3]), text="a warm evening")


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (60, 90, 3), dtype=np.uint8)
