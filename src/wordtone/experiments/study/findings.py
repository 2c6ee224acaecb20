"""A study's statistics as tables and charts."""

import io
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Chart

from wordtone.experiments.documents import Document, Figure, Section, embedded, shown
from wordtone.experiments.study.statistics import Json
from wordtone.metrics.scores import Score

_SCALE = ["0, very inconsistent", "1", "2", "3", "4, very consistent"]
_SCALE_COLOURS = ["#b35806", "#f1a340", "#d9d9d9", "#8fb8de", "#2166ac"]


@dataclass(frozen=True)
class Findings:
    found: Json  # from `statistics`

    def json(self) -> Json:
        return self.found

    def document(self) -> Document:
        found, rated = self.found, "kruskal_wallis" in self.found
        choices = [["", "Chosen", "Shown", "Share"]]
        for name, method in found["methods"].items():
            choices.append([name, str(method["chosen"]), str(method["shown"]), shown(Score(**method["share"]), 3)])
        notes = [
            f"Chi-square over all methods: {_said(found['chi_square'])}.",
            "± gives 95% intervals over participants.",
        ]
        sections = [Section("Which picture matches the text best?", choices, notes, chart=self._shares())]
        if rated:
            ratings = [["", "Mean, 0 to 4", "Kolmogorov-Smirnov, against a normal curve"]]
            for name, method in found["methods"].items():
                ratings.append([name, shown(Score(**method["consistency"])), _said(method["kolmogorov_smirnov"])])
            note = f"Kruskal-Wallis over all methods: {_said(found['kruskal_wallis'])}."
            sections.append(Section("How consistent is the style with the text?", ratings, [note], chart=self._scale()))
        tests = {"chi_square": "Chi-square", "by_participant": "Sign test, by participant"}
        tests |= {"kruskal_wallis": "Kruskal-Wallis, on ratings"} if rated else {}
        pairs = [["", "Chosen", *tests.values()]]
        for pair in found["pairs"]:
            counts = " to ".join(map(str, pair["chosen"]))
            pairs.append([" against ".join(pair["methods"]), counts, *(_p(pair[test]) for test in tests)])
        notes = [
            "Chi-square and Kruskal-Wallis treat one person's answers as independent, which flatters p. The sign test "
            "counts each person once. No p is corrected for the number of pairs."
        ]
        dropped = [["Dropped", "Why"], *map(list, found["dropped"].items())] if found["dropped"] else []
        sections += [Section("Pair by pair", pairs, notes), Section("Answer sheets", dropped, [found["rule"]])]
        received = found["valid"] + len(found["dropped"])
        return Document(f"Study {found['study']}: {found['valid']} valid answer sheets of {received}", sections)

    def _shares(self) -> Figure:
        axes, shares = self._axes("Chosen, % of the times shown"), [m["share"] for m in self.found["methods"].values()]
        axes.barh(range(len(shares)), [100 * share["value"] for share in shares], 0.6, color=_SCALE_COLOURS[3])
        for place, share in enumerate(shares):
            if share["low"] is not None:
                axes.hlines(place, 100 * share["low"], 100 * share["high"], color="#1f2328")
        axes.axvline(100 * self.found["chance"], color="#59636e", linestyle="--", linewidth=1, label="chance")
        return _drawn(axes, "How often each method was chosen")

    def _scale(self) -> Figure:
        axes, methods = self._axes("% of ratings"), list(self.found["methods"].values())
        for rating, (label, colour) in enumerate(zip(_SCALE, _SCALE_COLOURS, strict=True)):
            widths = [100 * method["ratings"][rating] / method["shown"] for method in methods]
            starts = [100 * sum(method["ratings"][:rating]) / method["shown"] for method in methods]
            axes.barh(range(len(methods)), widths, 0.6, starts, color=colour, label=label)
        axes.set_xlim(0, 100)
        return _drawn(axes, "Each method's ratings")

    def _axes(self, label: str) -> Axes:
        names = list(self.found["methods"])
        axes = Chart((7.5, 1.1 + 0.4 * len(names)), layout="constrained").subplots()
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.set_xlabel(label)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        return axes


def _drawn(axes: Axes, description: str) -> Figure:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, frameon=False)
    chart = axes.get_figure(root=True)
    assert chart is not None
    chart.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return Figure(embedded(file.getvalue(), "image/svg+xml"), description)


def _p(test: Json | None) -> str:
    return "no difference" if test is None else "p < 0.001" if test["p"] < 0.001 else f"p = {test['p']:.3f}"


def _said(test: Json | None) -> str:
    return "every rating is the same" if test is None else f"{test['statistic']:.2f}, {_p(test)}"
