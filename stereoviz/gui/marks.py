"""The pairs on show as coloured marks, with their legend."""

import numpy as np
from PySide6.QtGui import QColor
from vispy.color import Colormap

from stereoviz.gui.spheres.scene import Legend, Marks
from stereoviz.matching.pairs import Verdict
from stereoviz.records import Array
from stereoviz.workspace.colouring import colour_by
from stereoviz.workspace.quantities import QUANTITIES, VERDICT, Quantity
from stereoviz.workspace.showing import Shown, shown_is_out_of_date, shown_pairs
from stereoviz.workspace.state import derived

# Ever lighter, so it reads without telling hues apart, yet nowhere dark enough to vanish on a photograph.
_RAMP = Colormap(["#8873ff", "#22bdf2", "#5eeaa6", "#fbf861"])[np.linspace(0, 1, 64)].rgba
_NO_VALUE = (0.75, 0.75, 0.75, 0.8)
_OUT_OF_DATE = (0.6, 0.6, 0.6, 0.55)
_VERDICT_COLOURS = ("#2fd4a5", "#bbbbbb", "#f0e442", "#f07a3a", "#e08fbc", "#56b4e9", "#a9a2f5", "#ffffff")


@derived(shown_pairs, colour_by, shown_is_out_of_date)
def marks_and_legend(shown: Shown | None, by: str, out_of_date: bool) -> tuple[Marks | None, Legend | None]:
    if shown is None or not len(shown.rows):
        return None, None
    if out_of_date:
        colours, legend = np.tile(_OUT_OF_DATE, (len(shown.rows), 1)), None
    else:
        colours, legend = _by_verdict(shown) if by == VERDICT else _by_quantity(shown, QUANTITIES[by])
    pairs = shown.pairs
    strength = np.minimum(np.abs(pairs.left.coefficient), np.abs(shown.right.coefficient))
    return Marks(pairs.left, shown.right, colours, strength, pairs.depth), legend


def _by_verdict(shown: Shown) -> tuple[Array, Legend]:
    present = [Verdict(value) for value in np.unique(shown.pairs.verdict)]
    names = tuple(verdict.reason or "verified" for verdict in present)
    legend = Legend("Verdict", tuple(_VERDICT_COLOURS[verdict] for verdict in present), names, swatches=True)
    return np.array([QColor(name).getRgbF() for name in _VERDICT_COLOURS])[shown.pairs.verdict], legend


def _by_quantity(shown: Shown, quantity: Quantity) -> tuple[Array, Legend]:
    values = quantity.values(shown)
    if values is None or not np.isfinite(values).any():
        colours = np.tile(_NO_VALUE, (len(shown.rows), 1))
        return colours, Legend(quantity.name, (_name(colours[0]),), ("none to measure",), swatches=True)
    known = np.isfinite(values)
    scaled = np.log(np.maximum(values[known], 1e-12)) if quantity.logarithmic else values[known]
    # A few extreme pairs must not take the whole ramp.
    low, high = np.percentile(scaled, [3, 97])
    place = np.clip((scaled - low) / max(high - low, 1e-12), 0, 1)
    colours = np.tile(_NO_VALUE, (len(values), 1))
    colours[known] = _RAMP[np.rint(place * (len(_RAMP) - 1)).astype(int)]
    ticks = np.linspace(low, high, 3)
    labels = tuple(_tick(tick) for tick in (np.exp(ticks) if quantity.logarithmic else ticks))
    unit = quantity.unit(shown.pairs.pose)
    title = f"{quantity.name} ({unit})" if unit else quantity.name
    if not known.all():
        title += ", grey if unknown"
    return colours, Legend(title, tuple(map(_name, _RAMP[::9])), labels)


def _tick(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _name(colour: Array) -> str:
    return QColor.fromRgbF(*colour[:3]).name()
