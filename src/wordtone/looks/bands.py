"""Work on a large array a band of rows at a time, so that it stays in the processor's cache and uses every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

THREADS = min(os.cpu_count() or 1, 8)
_BAND_PIXELS = 1 << 17


def in_bands(height: int, width: int, work: Callable[[slice], None]) -> None:
    """Call `work` with slices that together cover `height` rows."""
    step = max(1, _BAND_PIXELS // width)
    bands = [slice(top, min(top + step, height)) for top in range(0, height, step)]
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, bands))
