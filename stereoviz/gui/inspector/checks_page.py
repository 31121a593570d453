"""The evidence for a correspondence: its aligned windows, the NCC along its circle, and each check."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget

from stereoviz.gui.inspector.checks import check_rows
from stereoviz.gui.inspector.drawing import PATCH
from stereoviz.gui.inspector.info_table import InfoTable
from stereoviz.gui.inspector.tiles import CloseUpRow, ImageTile, side_by_side
from stereoviz.gui.widgets.controls import button, column_of, label, row
from stereoviz.gui.widgets.figure_panel import FigurePanel, for_print, legend_of
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.theme import LIGHT, Theme, theme_of
from stereoviz.io.exports.figures import Figure, PlotSpec, Series
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.export.figures import correspondences_caveat
from stereoviz.workspace.inspector.inspection import (
    Inspection,
    InspectionTarget,
    inspection_target,
    is_flickering,
    toggle_flicker,
)

FLICKER_TIP = (
    "Alternate between the left window and the aligned right one. In a correct correspondence, nothing in "
    "the square moves."
)
_ALIGNED_TIP = (
    "The right photograph is warped affinely to fit the square around the left atom, and its exposure is "
    "matched. Click to flicker."
)
_PROFILE_TIP = (
    "The NCC between the patch and each position on its epipolar circle in the other image, warped by a "
    "plane parallel to the surface. A disparity of 0° is infinitely far, and a larger one is nearer. One "
    "high peak means an unambiguous match; with several, the surrounding surface decides. Gaps are "
    "textureless or masked."
)
_FLICKER_MS = 350


class ChecksPage(Panel):
    """For a probed point that has no correspondence, it shows the photographs instead of aligned windows.

    A `wide` page has the table beside the images.
    """

    def __init__(self, workspace: Workspace, wide: bool = False) -> None:
        super().__init__(workspace)
        self.photos, self._table = CloseUpRow(), InfoTable(spacing=(32, 8) if wide else (8, 3))
        self.plot = FigurePanel(
            workspace, "Along the epipolar circle" if wide else "", _PROFILE_TIP, interactive=False
        )
        self.plot.setMinimumHeight(142)
        self.windows = ImageTile(_ALIGNED_TIP, "Left"), ImageTile(_ALIGNED_TIP)
        self._no_circle = label(
            "The pose is a pure rotation, so there is no epipolar circle to search.", "muted", wrap=True
        )
        self._flicker = button("Flicker", lambda: toggle_flicker(workspace), f"{FLICKER_TIP} (X)")
        both, controls = QWidget(), QWidget()
        side_by_side(both, self.windows)
        controls.setLayout(
            row(
                label("If it is correct, the square holds still.", "caption", wrap=True),
                self._flicker,
                stretch={0: 1},
            )
        )
        self._aligned = column_of(QWidget(), both, controls)
        evidence = column_of(QWidget(), self.photos, self._aligned, self.plot, self._no_circle)
        if wide:
            self.plot.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
            self.setLayout(layout := row(evidence, self._table, spacing=48, stretch={0: 1, 1: 1}))
            layout.setAlignment(self._table, Qt.AlignmentFlag.AlignTop)
        else:
            column_of(self, evidence, self._table)
        for tile in self.windows:
            tile.clicked.connect(lambda: toggle_flicker(workspace))
        self._inspection, self._side = Inspection(), 1
        self._timer = QTimer(self, interval=_FLICKER_MS)
        self._timer.timeout.connect(lambda: self._show_windows(1 - self._side))
        self.watch(inspection_target, self._arrange)
        self.watch(lambda state: (state[Inspection], theme_of(state)), lambda now: self._show(*now))
        self.watch(is_flickering, self._set_flicker)

    def _arrange(self, target: InspectionTarget | None) -> None:
        if target is not None:
            self.photos.setVisible(target.correspondences is None)
            self._aligned.setVisible(target.correspondences is not None)
            self._no_circle.setVisible(target.image_pair.known_pose.rotation_only)

    def _show(self, inspection: Inspection, theme: Theme) -> None:
        self._inspection = inspection
        self.photos.show_inspection(inspection)
        self._show_windows(self._side)
        figure = profile_figure(inspection, theme)
        self.plot.show_figure(figure and replace(figure, keys=legend_of(figure.plots[0].series)))
        if inspection.close_ups:
            self.plot.setVisible(inspection.profile is not None and inspection.profile.best is not None)
        self._table.show_rows(check_rows(inspection.placement, inspection.checks or ()))

    def _set_flicker(self, on: bool) -> None:
        self._flicker.setText("Stop" if on else "Flicker")
        self._show_windows(0 if on else 1)
        if on:
            self._timer.start()
        else:
            self._timer.stop()

    def _show_windows(self, second: int) -> None:
        self._side, aligned, outline = second, self._inspection.aligned, self._inspection.aligned_window
        self.windows[1].tag = ("Left", "Right, aligned")[second]
        for tile, side in zip(self.windows, (0, second), strict=True):
            if aligned is None or outline is None:
                tile.clear()
            else:
                tile.show_pixels(aligned[side], [(outline, PATCH)])


def profile_figure(inspection: Inspection, theme: Theme) -> Figure | None:
    """The NCC along the epipolar circle, with the chosen disparity and the highest peak elsewhere."""
    if (profile := inspection.profile) is None or profile.best is None:
        return None
    x, y, disparities = np.degrees(profile.parallax), profile.ncc, np.degrees(inspection.disparities)
    blue, orange, _, pink = theme.series[:4]
    series = [Series(x, y, blue, width=1.2)]
    if len(disparities):
        name = "surface" if inspection.aligned is None else "right atom"
        series.append(Series(disparities[[0, 0]], np.array([-1, 1]), theme.text, name))
    if len(disparities) > 1:
        refined = np.nan_to_num(np.interp(disparities[1:], x, y))
        series.append(Series(disparities[1:], refined, orange, "refined", 0, markers=True))
    # The surface, and not this curve, chose the disparity. So the highest peak may be another one.
    on_best = len(disparities) and profile.is_at_best(inspection.disparities[-1])
    if (other := profile.runner_up if on_best else profile.best) is not None:
        series.append(Series(x[[other]], y[[other]], pink, "best elsewhere", 0, markers=True))
    return Figure((PlotSpec("disparity (°), far to near", "NCC", tuple(series)),))


def exported_profile(state: State) -> Figure | None:
    figure = profile_figure(state[Inspection], LIGHT)
    return figure and for_print(figure, correspondences_caveat(state))
