"""The rate–distortion curves, on screen and for export."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from stereoviz.gui.widgets.chart import Chart
from stereoviz.gui.widgets.figure_panel import FigurePanel, for_print, legend_of
from stereoviz.gui.widgets.theme import LIGHT, Theme, theme_of
from stereoviz.io.exports.figures import Figure, PlotSpec, Series
from stereoviz.workspace.coding.results import CURVE_RATES, CodedView, CurveName, RateCurves
from stereoviz.workspace.coding.state import CodingOptions, CodingResults, displayed_stream, set_rate
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace

CURVES_TITLE = "Rate and distortion"
_TIP = (
    "The right view's PSNR at each rate, measured on decoded streams. Left warped is the left view warped "
    "to the best constant depth, which costs no bits. JPEG 2000's headers are not counted. Coset has no "
    "point where its decoder gave no image. Click to set the rate."
)
# Each curve's name, and the index of its colour in the theme.
CURVE_STYLES: dict[CurveName, tuple[str, int]] = {
    "depth": ("depth", 0),
    "coset": ("coset", 1),
    "alone": ("independent", 2),
    "jpeg2000": ("JPEG 2000", 3),
}
_UNFINISHED = "Unfinished: some rates have not been measured."


def curves_figure(curves: RateCurves, theme: Theme) -> Figure | None:
    if curves.warped is None:
        return None
    ends = np.array(CURVE_RATES)[[0, -1]]
    series = []
    for curve, (name, colour) in CURVE_STYLES.items():
        values = np.array([curves.points.get((curve, bpp), np.nan) for bpp in CURVE_RATES])
        if (known := np.isfinite(values)).any():
            x, y = np.array(CURVE_RATES)[known], values[known]
            series.append(Series(x, y, theme.series[colour], name, 1.6, markers=len(x) == 1))
    series.append(Series(ends, np.full(2, curves.warped), theme.muted, "left warped", 1.2, dashed=True))
    plot = PlotSpec("rate (bpp)", "PSNR (dB)", tuple(series))
    return Figure((plot,), caveat=_UNFINISHED if curves.missing else "")


def exported_curves(state: State) -> Figure | None:
    if (figure := curves_figure(state[CodingResults].curves, LIGHT)) is None:
        return None
    series = tuple(replace(line, markers=not line.dashed) for line in _lines(figure))
    return for_print(Figure((replace(figure.plots[0], series=series),)), figure.caveat)


class CurvesPanel(FigurePanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "", _TIP)
        self.hint.setText("The rate–distortion curves appear here, after the first decoded image.")
        self.watch(
            lambda state: (
                state[CodingResults].curves,
                state[CodingOptions].bpp,
                displayed_stream(state),
                theme_of(state),
            ),
            lambda now: self.show_figure(_on_screen(*now)),
        )

    def _add_chart(self, figure: Figure) -> Chart:
        chart = super()._add_chart(figure)
        chart.scene().sigMouseClicked.connect(self._rate_setter(chart))
        return chart

    def _rate_setter(self, chart: Chart) -> Callable[[Any], None]:
        def clicked(event: Any) -> None:
            box = chart.plots[0].vb
            if event.button() == Qt.MouseButton.LeftButton and box.sceneBoundingRect().contains(
                event.scenePos()
            ):
                set_rate(self.workspace, 10 ** box.mapSceneToView(event.scenePos()).x())

        return clicked


def _lines(figure: Figure) -> tuple[Series, ...]:
    return figure.plots[0].series


def _on_screen(curves: RateCurves, bpp: float, coded: CodedView | None, theme: Theme) -> Figure | None:
    """The figure with a line at the slider's rate, and a dot for the displayed stream."""
    if (figure := curves_figure(curves, theme)) is None:
        return None
    lines = list(_lines(figure))
    keys = legend_of(lines)
    if coded is not None and not coded.refused:
        colour = theme.series[CURVE_STYLES[coded.scheme][1]]
        lines.append(Series(np.array([coded.bpp]), np.array([coded.psnr]), colour, width=0, markers=True))
    heights = np.concatenate([line.y for line in lines])
    lines.insert(0, Series(np.full(2, bpp), np.array([heights.min(), heights.max()]), theme.text, width=0.5))
    return Figure((replace(figure.plots[0], series=tuple(lines), x_scale="log"),), keys)
