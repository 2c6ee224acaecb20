"""The tests that the paper runs on its studies, and one that counts each participant once."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from wordtone.experiments.study.key import FORMAT, Key
from wordtone.experiments.study.sheets import RULE, Answer, Sheets
from wordtone.metrics.scores import Score

Json = dict[str, Any]


def statistics(key: Key, sheets: Sheets) -> Json:
    answers = [answer for sheet in sheets.valid for answer in sheet]
    chosen = Counter(answer.chosen for answer in answers)
    shown = Counter(method for answer in answers for method in answer.methods)
    methods: Json = {}
    for method in sorted(shown):
        wins = np.array([sum(answer.chosen == method for answer in sheet) for sheet in sheets.valid])
        offers = np.array([sum(method in answer.methods for answer in sheet) for sheet in sheets.valid])
        share = _ratio(wins, offers).within(0, 1)
        methods[key.methods[method]] = {"shown": shown[method], "chosen": chosen[method], "share": share._asdict()}
        if key.design == "b":
            ratings = _ratings(answers, method)
            totals = np.array([sum(_ratings(sheet, method)) for sheet in sheets.valid])
            methods[key.methods[method]] |= {
                "ratings": np.bincount(ratings, minlength=5).tolist(),
                "consistency": _ratio(totals, offers).within(0, 4)._asdict(),
                "kolmogorov_smirnov": _normality(ratings),
            }
    found: Json = {
        "format": FORMAT,
        "study": key.design.upper(),
        "valid": len(sheets.valid),
        "dropped": sheets.dropped,
        "rule": RULE,
        "chance": 1 / key.shown,
        "methods": methods,
        "chi_square": _test(stats.chisquare([chosen[m] for m in shown], [shown[m] / key.shown for m in shown])),
        "pairs": [pair for two in combinations(sorted(shown), 2) if (pair := _pair(key, sheets, *two))],
    }
    if key.design == "b":
        found["kruskal_wallis"] = _kruskal([_ratings(answers, method) for method in shown])
    return found


def _pair(key: Key, sheets: Sheets, one: int, other: int) -> Json | None:
    """From the questions that showed both."""
    met = [[answer for answer in sheet if {one, other} <= set(answer.methods)] for sheet in sheets.valid]
    wins = np.array([[sum(answer.chosen == method for answer in sheet) for method in (one, other)] for sheet in met])
    if not wins.any():
        return None
    leads = wins[:, 0] - wins[:, 1]
    pair = {
        "methods": [key.methods[one], key.methods[other]],
        "chosen": wins.sum(0).tolist(),
        "chi_square": _test(stats.chisquare(wins.sum(0))),
        "by_participant": _test(stats.binomtest((leads > 0).sum(), np.count_nonzero(leads))) if leads.any() else None,
    }
    if key.design == "b":
        answers = [answer for sheet in met for answer in sheet]
        pair["kruskal_wallis"] = _kruskal([_ratings(answers, method) for method in (one, other)])
    return pair


def _ratio(totals: Any, counts: Any) -> Score:
    """The ratio of two sums over participants. They are the sample, as one person's answers are not independent."""
    ratio = totals.sum() / counts.sum()
    return Score.around(ratio, (totals - ratio * counts) / counts.mean())


def _ratings(answers: Sequence[Answer], method: int) -> list[int]:
    return [answer.ratings[answer.methods.index(method)] for answer in answers if method in answer.methods]


def _normality(ratings: Sequence[int]) -> Json | None:
    return _test(stats.kstest(stats.zscore(ratings, ddof=1), "norm")) if len(set(ratings)) > 1 else None


def _kruskal(groups: Sequence[Sequence[int]]) -> Json | None:
    return _test(stats.kruskal(*groups)) if len({rating for group in groups for rating in group}) > 1 else None


def _test(result: Any) -> Json:
    return {"statistic": float(result.statistic), "p": float(result.pvalue)}
