"""Whether pictures follow their texts. `wordtone evaluate` and `benchmarks/following.py` both measure it with these."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy.stats import mannwhitneyu, rankdata

from wordtone.errors import DataError
from wordtone.metrics.cache import features
from wordtone.metrics.change import Bytes, Change
from wordtone.metrics.scores import Rows, Score
from wordtone.models import siglip

_SIGLIP = f"{siglip.REPOSITORY}@{siglip.REVISION[:7]} in wordtone's graphs of version {siglip.VERSION}"


class SiglipPictures:
    name = f"{_SIGLIP}, squashed to {siglip.SIDE} px by Pillow's bicubic filter"

    def __call__(self, pictures: Sequence[Bytes]) -> Rows:
        return siglip.siglip().pictures([Image.fromarray(pixels) for pixels in pictures])


class _SiglipTexts:
    """Takes texts as their UTF-8 bytes, which the cache can key."""

    name = f"{_SIGLIP}, text"

    def __call__(self, pictures: Sequence[Bytes]) -> Rows:
        return siglip.siglip().texts([text.tobytes().decode() for text in pictures])


def match(pictures: Rows, texts: Iterable[str]) -> Rows:
    """100 times the cosine between each picture's row, from `SiglipPictures`, and its text's."""
    encoded = (np.frombuffer(text.encode(errors="replace"), np.uint8) for text in texts)
    cosines: Rows = (pictures * features(_SiglipTexts(), encoded, reference=True)).sum(1)
    return 100 * cosines


def wrong_texts(texts: Sequence[str]) -> list[int]:
    """For each text, the index of the next that differs from it, going round. Give them in a random order."""
    if len(set(texts)) < 2:
        raise DataError("the shuffled control needs at least two different texts")
    count, other, others = len(texts), 0, [0] * len(texts)
    for index in reversed(range(2 * count)):
        if texts[index % count] != texts[(index + 1) % count]:
            other = (index + 1) % count
        others[index % count] = other
    return others


def colour_agreement(moves: ArrayLike, wanted: ArrayLike) -> tuple[Score, Rows]:
    """Spearman's correlation between moves in mean L, a and b and the colours wanted: the mean, and the three.

    An axis along which nothing differs counts as 0.
    """
    ranks = [rankdata(values, axis=0) for values in (moves, wanted)]
    x, y = ((rank - rank.mean(0)) / np.maximum(rank.std(0), 1e-9) for rank in ranks)
    each = (x * y).mean(0)
    if len(x) < 4:  # so few ranks agree by chance
        return Score(float(each.mean()), None, None, len(x)), each
    return Score.around(each.mean(), (x * y - each * (x * x + y * y) / 2).mean(1)).within(-1, 1), each


def mood_separation(glad: Sequence[Change], low: Sequence[Change]) -> float:
    """The AUC: how often a glad text adds more lightness and chroma than a low one."""
    gains = ([one.lightness + one.chroma for one in changes] for changes in (glad, low))
    return float(mannwhitneyu(*gains)[0] / (len(glad) * len(low)))
