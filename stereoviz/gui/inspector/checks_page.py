"""The evidence on a pair: the search along its circle, its aligned windows, and each check."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from stereoviz.gui.controls import button, row
from stereoviz.gui.inspector.pictures import Photos, Tile, side_by_side, square
from stereoviz.gui.inspector.profile_plot import ProfilePlot
from stereoviz.gui.inspector.reasons import check_facts
from stereoviz.gui.inspector.widgets import FactTable, column_of
from stereoviz.gui.panel import Panel, label
from stereoviz.gui.theme import Theme, theme_of
from stereoviz.workspace.inspection import (
    ALIGNED_SURROUNDINGS,
    Inspection,
    Subject,
    is_flickering,
    subject_of,
    toggle_flicker,
)
from stereoviz.workspace.workspace import Workspace

FLICKER_TIP = (
    "Show the left and the aligned right window in turn. In a true pair, nothing in the square moves."
)
_ALIGNED_TIP = (
    "The right photograph is shifted, stretched and sheared to fit the square round the left atom, and its "
    "exposure is matched. Click to flicker."
)
_FLICKER_MS = 350


class ChecksPage(Panel):
    """It also explains a probed spot that has no pair, by the photographs in place of aligned windows."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.photos, self.plot, self._table = Photos(), ProfilePlot(), FactTable()
        self.windows = Tile(_ALIGNED_TIP, "Left"), Tile(_ALIGNED_TIP)
        self._no_circle = label(
            "The camera only turned, so there is no circle to search.", "muted", wrap=True
        )
        self._flicker = button("Flicker", lambda: toggle_flicker(workspace), f"{FLICKER_TIP} (X)")
        both, controls = QWidget(), QWidget()
        side_by_side(both, self.windows)
        controls.setLayout(
            row(
                label("True pairs hold still in the square.", "caption", wrap=True),
                self._flicker,
                stretch={0: 1},
            )
        )
        self._aligned = column_of(QWidget(), both, controls)
        column_of(self, self.photos, self._aligned, self.plot, self._no_circle, self._table)
        for tile in self.windows:
            tile.clicked.connect(lambda: toggle_flicker(workspace))
        self._inspection, self._side = Inspection(), 1
        self._timer = QTimer(self, interval=_FLICKER_MS)
        self._timer.timeout.connect(lambda: self._show_windows(1 - self._side))
        self.watch(subject_of, self._arrange)
        self.watch(lambda state: (state[Inspection], theme_of(state)), lambda now: self._show(*now))
        self.watch(is_flickering, self._set_flicker)

    def _arrange(self, subject: Subject | None) -> None:
        if subject is not None:
            self.photos.setVisible(subject.pairs is None)
            self._aligned.setVisible(subject.pairs is not None)
            self._no_circle.setVisible(subject.photographs.known_pose.rotation_only)

    def _show(self, inspection: Inspection, theme: Theme) -> None:
        self._inspection = inspection
        self.photos.show_inspection(inspection)
        self._show_windows(self._side)
        self.plot.show_inspection(inspection, theme)
        if inspection.close_ups:
            self.plot.setVisible(inspection.profile is not None and inspection.profile.partner is not None)
        self._table.show_facts(check_facts(inspection.checks or ()))

    def _set_flicker(self, on: bool) -> None:
        self._flicker.setText("Stop" if on else "Flicker")
        self._show_windows(0 if on else 1)
        if on:
            self._timer.start()
        else:
            self._timer.stop()

    def _show_windows(self, second: int) -> None:
        self._side, aligned = second, self._inspection.aligned
        self.windows[1].tag = ("Left", "Right, aligned")[second]
        for tile, side in zip(self.windows, (0, second), strict=True):
            if aligned is None:
                tile.clear()
            else:
                tile.show_picture(
                    aligned[side], self._inspection.aligned_turns, [square(1 / ALIGNED_SURROUNDINGS)]
                )
