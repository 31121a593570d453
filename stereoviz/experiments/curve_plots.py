"""Correspondence and energy curves as a figure, a summary and data, for `evaluate` and Figs. 6 and 7."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stereoviz.experiments.intervals import crossed, difference
from stereoviz.experiments.plots import drawing
from stereoviz.experiments.section import Table
from stereoviz.learning.curves import CORRECT_WITHIN_PIXELS, THRESHOLDS, Curves, at_threshold
from stereoviz.records import Array

# Beyond it nearly all further pairs are chance, and would dwarf the part that matters.
_LAST_DRAWN = 1.01e-3
_LOOKS = {
    "found": ("Atom pairs (CCN)", "Epipolar distance d_A, at most", "Pairs in a patch"),
    "true": ("Of those, true", "Epipolar distance d_A, at most", "Pairs in a patch"),
    "energy": ("Energy decay", "Atoms in a patch", "Share of the energy left"),
}
_LEGEND_COLUMNS = 6
HEADLINES = {"found": "Pairs with d_A ≤ 1e-4", "true": "True pairs with d_A ≤ 1e-4", "energy": "Energy left"}


@dataclass(frozen=True)
class Line:
    """The mean of a group of dictionaries, such as those of several seeds."""

    label: str
    curves: Curves
    colour: str
    dashes: str = "-"


def subset(curves: Curves, names: Sequence[str]) -> Curves:
    rows = [curves.names.index(name) for name in names]
    true = None if curves.true is None else curves.true[rows]
    return replace(
        curves, names=tuple(names), found=curves.found[rows], true=true, energy=curves.energy[rows]
    )


def method_text(curves: Curves) -> str:
    settings = curves.settings
    truth = (
        "The data has no exact ranges, so nothing says which pairs are true."
        if curves.true is None
        else f"A pair is true if the right atom's centre is within {CORRECT_WITHIN_PIXELS} pixels of "
        "where the left one's point really appears."
    )
    return (
        f"Independent pursuits choose {settings.atoms} atoms in each patch of {settings.patches} same-centre "
        f"pairs, {settings.patch_size}×{settings.patch_size} pixels at {settings.rows} rows. The cumulative "
        "correspondence number (CCN) counts the pairs of a left and a right atom whose epipolar distance d_A "
        f"is within a threshold. {truth} Bands and brackets are 95% intervals. Bands are wide because "
        "patches differ; a change is from the table's first row, patch by patch."
    )


def curves_figure(rows: Mapping[str, Sequence[Line]]) -> Figure:
    """A row of panels for each group of lines, under its title, with equal axes in all rows."""
    legend_rows = max(-(-len(lines) // _columns(lines)) for lines in rows.values())
    with drawing((3.5 + 0.2 * legend_rows) * len(rows)) as figure:
        above: dict[str, Axes] = {}
        for part, (title, lines) in zip(
            figure.subfigures(len(rows), squeeze=False).flat, rows.items(), strict=True
        ):
            part.suptitle(title, fontweight="bold")
            kinds = _kinds(lines[0].curves)
            for column, kind in enumerate(kinds):
                axes = part.add_subplot(1, len(kinds), column + 1, sharey=above.get(kind))
                _draw_panel(axes, kind, lines)
                above[kind] = axes
            labels = [line.label for line in lines]
            part.legend(axes.lines, labels, loc="outside lower center", ncols=_columns(lines))
    return figure


def curves_summary(lines: Sequence[Line]) -> Table:
    """One point of each curve, and its change from the first line's."""
    first, rows = lines[0], []
    for line in lines:
        row = [line.label]
        for kind in _kinds(line.curves):
            ours, digits = headline(line.curves, kind), 3 if kind == "energy" else 2
            gain = "" if line is first else difference(ours, headline(first.curves, kind)).text(digits)
            row.append(crossed(ours).text(digits) + (gain and f"\nchange {gain}"))
        rows.append(row)
    return Table(["Dictionary", *(HEADLINES[kind] for kind in _kinds(first.curves))], rows)


def curves_data(lines: Sequence[Line]) -> Table:
    rows = [
        [line.label, kind, *point]
        for line in lines
        for kind in _kinds(line.curves)
        for point in _points(line.curves, kind).T.tolist()
    ]
    return Table(["dictionary", "curve", "d_A_or_atoms", "mean", "low", "high"], rows)


def headline(curves: Curves, kind: str) -> Array:
    """(dictionaries, patches): the pairs with d_A ≤ 1e-4, or the energy after the last atom."""
    return curves.energy[..., -1] if kind == "energy" else at_threshold(getattr(curves, kind))


def _columns(lines: Sequence[Line]) -> int:
    """As many as the longest label lets fit."""
    return int(np.clip(135 // (max(len(line.label) for line in lines) + 6), 1, _LEGEND_COLUMNS))


def _kinds(curves: Curves) -> list[str]:
    return [kind for kind in _LOOKS if getattr(curves, kind) is not None]


def _points(curves: Curves, kind: str) -> Array:
    """Rows of x, the mean, and the interval's ends."""
    values = np.moveaxis(getattr(curves, kind), -1, 0)
    x = np.arange(len(values)) if kind == "energy" else THRESHOLDS
    return np.vstack([x, np.transpose([crossed(point) for point in values])])


def _draw_panel(axes: Axes, kind: str, lines: Sequence[Line]) -> None:
    for line in lines:
        points = _points(line.curves, kind)
        x, mean, low, high = points if kind == "energy" else points[:, THRESHOLDS < _LAST_DRAWN]
        axes.fill_between(x, np.maximum(low, 0), high, color=line.colour, alpha=0.055, linewidth=0)
        axes.plot(x, mean, color=line.colour, linestyle=line.dashes)
    axes.set(**dict(zip(["title", "xlabel", "ylabel"], _LOOKS[kind], strict=True)))
    axes.margins(x=0)
    if kind != "energy":
        axes.set_xscale("log")
        axes.set_xticks([1e-6, 1e-5, 1e-4, 1e-3], ["1e-6", "1e-5", "1e-4", "1e-3"])
