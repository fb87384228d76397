"""Figures 1 to 4: the commonest phones, and the lengths of utterances."""

from collections import Counter
from pathlib import Path
from statistics import fmean

from ..errors import MissingExtra

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingExtra("reproduce", "paper", error) from error

# It comes with Matplotlib and has the IPA letters, which the user's default font may lack.
_IPA_FONT = "DejaVu Sans"
_COLOUR = "#3b6ea5"
_TOP = 20


def draw_figures(folder: Path, catslu: list[list[str]], thchs30: list[list[str]]) -> None:
    corpora = {"CATSLU": catslu, "THCHS-30": thchs30}
    kinds = {f"the {_TOP} commonest phones": _phones, "utterance lengths": _lengths}
    plots = [(kind, name) for kind in kinds for name in corpora]
    for number, (kind, name) in enumerate(plots, start=1):
        figure = Figure(figsize=(7, 3.2), dpi=110, layout="constrained")
        axes = figure.subplots()
        kinds[kind](axes, corpora[name])
        axes.set_title(f"Figure {number}: {kind} in {name}", loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(folder / f"figure-{number}.png")


def _phones(axes: Axes, rows: list[list[str]]) -> None:
    counts = Counter(phone for row in rows for phone in row)
    top = dict(counts.most_common(_TOP))
    places = range(len(top))
    axes.bar(places, [100 * count / counts.total() for count in top.values()], color=_COLOUR)
    axes.set_xticks(places, top, fontfamily=_IPA_FONT, fontsize=13, parse_math=False)
    axes.set(xlabel="Phone", ylabel="Share of all phones (%)")


def _lengths(axes: Axes, rows: list[list[str]]) -> None:
    lengths = [len(row) for row in rows]
    axes.hist(lengths, bins=range(max(lengths) + 2), align="left", color=_COLOUR)
    axes.axvline(mean := fmean(lengths), color="black", linestyle="--", label=f"mean {mean:.2f}")
    axes.legend(frameon=False)
    axes.set(xlabel="Phones in the utterance", ylabel="Utterances")
