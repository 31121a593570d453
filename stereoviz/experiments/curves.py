"""Correspondence and energy curves as a figure, a summary and data, for `evaluate` and Figs. 6 and 7."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stereoviz.experiments.claims import crossed_interval, difference_interval
from stereoviz.experiments.plots import new_figure
from stereoviz.experiments.report import ReportTable
from stereoviz.learning.evaluation.curves import CORRECT_WITHIN_PIXELS, THRESHOLDS, Curves, at_threshold
from stereoviz.records import Array

# Beyond this d_A nearly all further atom pairs occur by chance, and they would dominate the plot.
_MAX_PLOTTED_DISTANCE = 1.01e-3
# The title and the axis labels for each field of `Curves`.
_PANEL_LABELS = {
    "found": ("Correspondences (CCN)", "Threshold on the epipolar distance d_A", "Atom pairs per patch pair"),
    "true": (
        "Correct correspondences",
        "Threshold on the epipolar distance d_A",
        "Atom pairs per patch pair",
    ),
    "energy": ("Energy decay", "Atoms per patch", "Fraction of the energy in the residual"),
}
_LEGEND_COLUMNS = 6
SUMMARY_LABELS = {
    "found": "Correspondences with d_A ≤ 1e-4",
    "true": "Correct correspondences with d_A ≤ 1e-4",
    "energy": "Residual energy",
}


@dataclass(frozen=True)
class CurveGroup:
    """The curves of a group of dictionaries, such as one per random seed. Their mean is one plotted line."""

    label: str
    curves: Curves
    colour: str
    linestyle: str = "-"


def subset(curves: Curves, names: Sequence[str]) -> Curves:
    rows = [curves.names.index(name) for name in names]
    true = None if curves.true is None else curves.true[rows]
    return replace(
        curves, names=tuple(names), found=curves.found[rows], true=true, energy=curves.energy[rows]
    )


def method_text(curves: Curves) -> str:
    settings = curves.settings
    correctness = (
        "The data set has no ground-truth depth, so correct correspondences cannot be counted."
        if curves.true is None
        else f"A correspondence is correct if the right atom's centre is within {CORRECT_WITHIN_PIXELS} "
        "pixels of the ground-truth projection of the left atom's centre."
    )
    return (
        f"Matching pursuit selects {settings.atoms} atoms independently in each patch of {settings.patches} "
        f"same-centre patch pairs, of {settings.patch_size}×{settings.patch_size} pixels in panoramas of "
        f"{settings.rows} rows. The cumulative correspondence number (CCN) counts the pairs of a left and a "
        "right atom whose epipolar distance d_A, half of W in equation 14, is within a threshold. "
        f"{correctness} Bands and brackets are 95% confidence intervals. The bands are wide because patches "
        "differ; each change in the table is a paired difference from its first row, patch by patch."
    )


def curves_figure(rows: Mapping[str, Sequence[CurveGroup]]) -> Figure:
    """One titled row of panels for each entry of `rows`. All rows have the same axes."""
    legend_rows = max(-(-len(groups) // _columns(groups)) for groups in rows.values())
    with new_figure((3.5 + 0.2 * legend_rows) * len(rows)) as figure:
        above: dict[str, Axes] = {}
        for part, (title, groups) in zip(
            figure.subfigures(len(rows), squeeze=False).flat, rows.items(), strict=True
        ):
            part.suptitle(title, fontweight="bold")
            kinds = _kinds(groups[0].curves)
            for column, kind in enumerate(kinds):
                axes = part.add_subplot(1, len(kinds), column + 1, sharey=above.get(kind))
                _draw_panel(axes, kind, groups)
                above[kind] = axes
            labels = [group.label for group in groups]
            part.legend(axes.lines, labels, loc="outside lower center", ncols=_columns(groups))
    return figure


def curves_summary(groups: Sequence[CurveGroup]) -> ReportTable:
    """One point of each curve, and its change from the first group's."""
    first, rows = groups[0], []
    for group in groups:
        row = [group.label]
        for kind in _kinds(group.curves):
            values, digits = summary_values(group.curves, kind), 3 if kind == "energy" else 2
            change = (
                ""
                if group is first
                else difference_interval(values, summary_values(first.curves, kind)).text(digits)
            )
            row.append(crossed_interval(values).text(digits) + (change and f"\nchange {change}"))
        rows.append(row)
    return ReportTable(["Dictionary", *(SUMMARY_LABELS[kind] for kind in _kinds(first.curves))], rows)


def curves_data(groups: Sequence[CurveGroup]) -> ReportTable:
    rows = [
        [group.label, kind, *point]
        for group in groups
        for kind in _kinds(group.curves)
        for point in _points(group.curves, kind).T.tolist()
    ]
    return ReportTable(["dictionary", "curve", "d_A_or_atoms", "mean", "low", "high"], rows)


def summary_values(curves: Curves, kind: str) -> Array:
    """(dictionaries, patches): the CCN at d_A = 1e-4, or the residual energy after the last atom."""
    return curves.energy[..., -1] if kind == "energy" else at_threshold(getattr(curves, kind))


def _columns(groups: Sequence[CurveGroup]) -> int:
    """The number of legend columns that fit, given the longest label."""
    return int(np.clip(135 // (max(len(group.label) for group in groups) + 6), 1, _LEGEND_COLUMNS))


def _kinds(curves: Curves) -> list[str]:
    return [kind for kind in _PANEL_LABELS if getattr(curves, kind) is not None]


def _points(curves: Curves, kind: str) -> Array:
    """Four rows: x, the mean, and the two ends of its interval."""
    values = np.moveaxis(getattr(curves, kind), -1, 0)
    x = np.arange(len(values)) if kind == "energy" else THRESHOLDS
    return np.vstack([x, np.transpose([crossed_interval(point) for point in values])])


def _draw_panel(axes: Axes, kind: str, groups: Sequence[CurveGroup]) -> None:
    for group in groups:
        points = _points(group.curves, kind)
        x, mean, low, high = points if kind == "energy" else points[:, THRESHOLDS < _MAX_PLOTTED_DISTANCE]
        axes.fill_between(x, np.maximum(low, 0), high, color=group.colour, alpha=0.055, linewidth=0)
        axes.plot(x, mean, color=group.colour, linestyle=group.linestyle)
    axes.set(**dict(zip(["title", "xlabel", "ylabel"], _PANEL_LABELS[kind], strict=True)))
    axes.margins(x=0)
    if kind != "energy":
        axes.set_xscale("log")
        axes.set_xticks([1e-6, 1e-5, 1e-4, 1e-3], ["1e-6", "1e-5", "1e-4", "1e-3"])
