"""The pairs on show as coloured marks, with their legend."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor
from vispy.color import Colormap

from stereoviz.gui.spheres.scene import Legend, Marks
from stereoviz.records import Array
from stereoviz.workspace.colouring import colour_by
from stereoviz.workspace.quantities import QUANTITIES, VERDICT, Quantity, brief
from stereoviz.workspace.showing import shown_is_out_of_date, shown_pairs, unfiltered_pairs
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import derived
from stereoviz.workspace.table import verdict_name

# Ever lighter, so it reads without telling hues apart, yet nowhere dark enough to vanish on a photograph.
_RAMP = Colormap(["#8873ff", "#22bdf2", "#5eeaa6", "#fbf861"])[np.linspace(0, 1, 64)].rgba
_NO_VALUE = (0.75, 0.75, 0.75, 0.8)
_OUT_OF_DATE = (0.6, 0.6, 0.6, 0.55)
VERDICT_COLOURS = ("#2fd4a5", "#bbbbbb", "#f0e442", "#f07a3a", "#e08fbc", "#56b4e9", "#a9a2f5", "#ffffff")


@dataclass(frozen=True, eq=False)
class _Palette:
    """The colours of the pairs before filtering, so that a pair keeps its colour while the filter moves."""

    rows: Array
    colours: Array
    legend: Legend | None


@derived(unfiltered_pairs, colour_by, shown_is_out_of_date)
def _palette(whole: Shown | None, by: str, out_of_date: bool) -> _Palette | None:
    if whole is None or not len(whole.rows):
        return None
    if out_of_date:
        return _Palette(whole.rows, np.tile(_OUT_OF_DATE, (len(whole.rows), 1)), None)
    return _by_verdict(whole) if by == VERDICT else _by_quantity(whole, QUANTITIES[by])


@derived(shown_pairs, _palette)
def marks_and_legend(shown: Shown | None, palette: _Palette | None) -> tuple[Marks | None, Legend | None]:
    if shown is None or palette is None or not len(shown.rows):
        return None, None
    pairs, colours = shown.pairs, palette.colours[np.searchsorted(palette.rows, shown.rows)]
    strength = np.minimum(np.abs(pairs.left.coefficient), np.abs(shown.right.coefficient))
    return Marks(pairs.left, shown.right, colours, strength, pairs.depth), palette.legend


def _by_verdict(shown: Shown) -> _Palette:
    present = np.flatnonzero(np.bincount(shown.pairs.verdict)).tolist()
    legend = Legend(
        "Verdict",
        tuple(VERDICT_COLOURS[verdict] for verdict in present),
        tuple(map(verdict_name, present)),
        swatches=True,
    )
    colours = np.array([QColor(name).getRgbF() for name in VERDICT_COLOURS])
    return _Palette(shown.rows, colours[shown.pairs.verdict], legend)


def _by_quantity(shown: Shown, quantity: Quantity) -> _Palette:
    values, colours = quantity.values(shown), np.tile(_NO_VALUE, (len(shown.rows), 1))
    if values is None or not np.isfinite(values).any():
        legend = Legend(quantity.name, (_name(colours[0]),), ("none to measure",), swatches=True)
        return _Palette(shown.rows, colours, legend)
    known = np.isfinite(values)
    scaled = quantity.to_axis(values[known])
    # A few extreme pairs must not take the whole ramp.
    low, high = np.percentile(scaled, [3, 97])
    place = np.clip((scaled - low) / max(high - low, 1e-12), 0, 1)
    colours[known] = _RAMP[np.rint(place * (len(_RAMP) - 1)).astype(int)]
    labels = tuple(map(brief, quantity.from_axis(np.linspace(low, high, 3))))
    title = quantity.title(shown.pairs.pose) + ("" if known.all() else ", grey if unknown")
    return _Palette(shown.rows, colours, Legend(title, tuple(map(_name, _RAMP[::9])), labels))


def _name(colour: Array) -> str:
    return QColor.fromRgbF(*colour[:3]).name()
