"""The displayed correspondences as coloured marks, with their legend."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor

from stereoviz.gui.canvas.scene import Legend, Marks
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.records import Array
from stereoviz.workspace.core.state import derived
from stereoviz.workspace.matching.display import (
    colour_by,
    shown_correspondences,
    shown_is_out_of_date,
    unfiltered_correspondences,
)
from stereoviz.workspace.matching.quantities import QUANTITIES, VERDICT, MatchSubset, Quantity, format_short
from stereoviz.workspace.matching.table import verdict_name
from stereoviz.workspace.views.colour_map import SEQUENTIAL, colours_at

_NO_VALUE_COLOUR = (0.75, 0.75, 0.75, 0.8)
_OUT_OF_DATE_COLOUR = (0.6, 0.6, 0.6, 0.55)
VERDICT_COLOURS = ("#2fd4a5", "#bbbbbb", "#f0e442", "#f07a3a", "#e08fbc", "#56b4e9", "#a9a2f5", "#ffffff")


@dataclass(frozen=True, eq=False)
class _Palette:
    """The colours before filtering, so that a correspondence keeps its colour when the filter changes."""

    rows: Array
    colours: Array
    legend: Legend | None


@derived(unfiltered_correspondences, colour_by, shown_is_out_of_date)
def _palette(unfiltered: MatchSubset | None, by: str, out_of_date: bool) -> _Palette | None:
    if unfiltered is None or not len(unfiltered.rows):
        return None
    if out_of_date:
        return _Palette(unfiltered.rows, np.tile(_OUT_OF_DATE_COLOUR, (len(unfiltered.rows), 1)), None)
    return _by_verdict(unfiltered) if by == VERDICT else _by_quantity(unfiltered, QUANTITIES[by])


@derived(shown_correspondences, _palette, shown_is_out_of_date)
def marks_and_legend(
    shown: MatchSubset | None, palette: _Palette | None, out_of_date: bool
) -> tuple[Marks | None, Legend | None]:
    if shown is None or palette is None or not len(shown.rows):
        return None, None
    correspondences, colours = (
        shown.correspondences,
        palette.colours[np.searchsorted(palette.rows, shown.rows)],
    )
    strength = np.minimum(np.abs(correspondences.left.coefficient), np.abs(shown.right.coefficient))
    # Under another pose or scale, the old depths would put the atoms off the surface.
    depth, plane = None if out_of_date else correspondences.depth, correspondences.origin.plane
    return Marks(correspondences.left, shown.right, colours, strength, depth, plane), palette.legend


def _by_verdict(shown: MatchSubset) -> _Palette:
    present = np.flatnonzero(np.bincount(shown.correspondences.verdict)).tolist()
    legend = Legend(
        "Verdict",
        tuple(VERDICT_COLOURS[verdict] for verdict in present),
        tuple(map(verdict_name, present)),
        swatches=True,
    )
    colours = np.array([rgba(name) for name in VERDICT_COLOURS])
    return _Palette(shown.rows, colours[shown.correspondences.verdict], legend)


def _by_quantity(shown: MatchSubset, quantity: Quantity) -> _Palette:
    values, colours = quantity.values(shown), np.tile(_NO_VALUE_COLOUR, (len(shown.rows), 1))
    if values is None or not np.isfinite(values).any():
        legend = Legend(quantity.name, (_name(colours[0]),), ("no values",), swatches=True)
        return _Palette(shown.rows, colours, legend)
    known = np.isfinite(values)
    scaled = quantity.to_axis(values[known])
    # Percentiles, so that a few outliers do not take up the whole colour map.
    low, high = np.percentile(scaled, [3, 97])
    colours[known, :3], colours[known, 3] = colours_at((scaled - low) / max(high - low, 1e-12)) / 255, 1
    labels = tuple(map(format_short, quantity.from_axis(np.linspace(low, high, 3))))
    title = quantity.title(shown.correspondences.pose) + ("" if known.all() else ", grey if unknown")
    return _Palette(shown.rows, colours, Legend(title, SEQUENTIAL, labels))


def _name(colour: Array) -> str:
    return QColor.fromRgbF(*colour[:3]).name()
