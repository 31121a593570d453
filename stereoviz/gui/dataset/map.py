"""The map of a data set: a named dot for each camera, and a line for each listed image pair."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt

from stereoviz.gui.widgets.controls import row, tooltip
from stereoviz.gui.widgets.panel import Panel
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.records import Array
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.dataset.browser import (
    CameraMap,
    DataSetBrowser,
    open_views,
    pick_view,
    shown_views,
)
from stereoviz.workspace.tracks.state import shown_map

# In pixels. Cameras at the same position are drawn side by side, `_OFFSET` apart.
_DOT_SIZE, _MARKED_SIZE = 8, 16
_OFFSET = np.array([9.0, -7.0])
_MAX_DRAWN = 5_000
_MAX_NAMES, _MAX_NAME_WIDTH = 60, 90


class MapView(Panel):
    """The wheel zooms, a drag pans, and a click chooses a camera or an image pair."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._map: CameraMap | None = None
        self._listed = np.empty((0, 2), int)
        self.setMinimumSize(160, 120)
        self.plot, self._box = pg.GraphicsView(), pg.ViewBox(lockAspect=True, enableMenu=False)
        self.plot.setCentralItem(self._box)
        self.plot.setAccessibleName("Map of the cameras")
        self.plot.setAntialiasing(True)
        self._box.disableAutoRange()
        self._lines, self._open_line = pg.PlotCurveItem(antialias=True), pg.PlotCurveItem(antialias=True)
        self._dots, self._marked = pg.ScatterPlotItem(size=_DOT_SIZE), pg.ScatterPlotItem(size=_MARKED_SIZE)
        self._letters = [pg.TextItem(letter, anchor=(0.5, 0.5)) for letter in "LR"]
        for item in (self._lines, self._open_line, self._dots, self._marked, *self._letters):
            self._box.addItem(item)
        self._names: list[pg.TextItem] = []
        self.setLayout(row(self.plot))
        self._box.sigTransformChanged.connect(self._draw)
        self._box.sigResized.connect(self._show_all)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.watch(shown_map, self._load)
        self.watch(
            lambda state: (state[DataSetBrowser], shown_views(state), theme_of(state)), lambda _: self._draw()
        )

    def _load(self, camera_map: CameraMap | None) -> None:
        self._map, dataset = camera_map, self.workspace.state[DataSetBrowser].dataset
        self._listed = np.array(dataset.listed if dataset else (), int).reshape(-1, 2)
        self._show_all()
        self._draw()

    def _show_all(self) -> None:
        if self._map is not None:
            low, high = self._map.positions.min(axis=0), self._map.positions.max(axis=0)
            margin = 0.15 * (high - low).max() or 1
            self._box.setRange(QRectF(QPointF(*low - margin), QPointF(*high + margin)), padding=0)

    def _positions(self) -> Array:
        """Where each camera is drawn, in the map's coordinates."""
        if self._map is None:
            return np.empty((0, 2))
        return self._map.positions + self._map.rank[:, None] * _OFFSET * self._pixel_size()

    def _pixel_size(self) -> float:
        return self._box.viewRect().width() / max(self._box.width(), 1)

    def _draw(self) -> None:
        state, positions = self.workspace.state, self._positions()
        theme, picked = theme_of(state), state[DataSetBrowser].picked
        marked = positions[[picked] if picked is not None else list(shown_views(state) or ())]
        low, high = np.transpose(self._box.viewRange())
        inside = ((low <= positions) & (positions <= high)).all(axis=1)
        lines = _thinned(self._listed[inside[self._listed].any(axis=1)])
        self.plot.setBackground(theme.canvas)
        self._lines.setData(*positions[lines.ravel()].T, connect="pairs", pen=theme.border)
        self._open_line.setData(*marked.T, pen=pg.mkPen(theme.accent, width=2))
        self._dots.setData(*_thinned(positions[inside]).T, pen=theme.canvas, brush=theme.muted)
        self._marked.setData(*marked.T, pen=theme.on_accent, brush=theme.accent)
        for index, letter in enumerate(self._letters):
            letter.setVisible(index < len(marked))
            letter.setColor(theme.on_accent)
        for letter, position in zip(self._letters, marked, strict=False):
            letter.setPos(*position)
        self._draw_names(positions, _thinned(np.flatnonzero(inside)), theme.text)

    def _draw_names(self, positions: Array, views: Array, colour: str) -> None:
        """Each name stands above its camera, unless it would cover an earlier name."""
        dataset, metrics = self.workspace.state[DataSetBrowser].dataset, self.fontMetrics()
        taken: list[QRectF] = []
        for view in views[:: len(views) // (4 * _MAX_NAMES) + 1].tolist() if dataset else ():
            stem = dataset.files[view].image.stem  # type: ignore[union-attr]
            text = metrics.elidedText(stem, Qt.TextElideMode.ElideLeft, _MAX_NAME_WIDTH)
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height())
            box.moveCenter(QPointF(*positions[view] / (self._pixel_size() or 1)))
            if len(taken) < _MAX_NAMES and not any(map(box.intersects, taken)):
                if len(taken) == len(self._names):
                    self._names.append(pg.TextItem(anchor=(0.5, 1.15)))
                    self._box.addItem(self._names[-1])
                self._names[len(taken)].setText(text, colour)
                self._names[len(taken)].setPos(*positions[view])
                taken.append(box)
        for index, name in enumerate(self._names):
            name.setVisible(index < len(taken))

    def _hover(self, point: QPointF) -> None:
        if (dataset := self.workspace.state[DataSetBrowser].dataset) is not None:
            views = self._views_at(point)
            self.setToolTip(tooltip(" and ".join(f"view {n}: {dataset.files[n].image.name}" for n in views)))
            self.setCursor(Qt.CursorShape.PointingHandCursor if views else Qt.CursorShape.ArrowCursor)

    def _click(self, event: Any) -> None:
        views = self._views_at(event.scenePos()) if event.button() == Qt.MouseButton.LeftButton else []
        if len(views) == 1:
            pick_view(self.workspace, views[0])
        elif views:
            open_views(self.workspace, *views)

    def _views_at(self, point: QPointF) -> list[int]:
        """The camera under the pointer, or else the two cameras of the line under it."""
        offsets = (self._positions() - self._box.mapSceneToView(point).toTuple()) / self._pixel_size()
        if not len(offsets):
            return []
        if (distances := np.hypot(*offsets.T)).min() <= _DOT_SIZE:
            return [int(distances.argmin())]
        start, along = offsets[self._listed[:, 0]], np.diff(offsets[self._listed], axis=1)[:, 0]
        lengths = np.maximum(np.hypot(*along.T), 1e-9)
        fractions = np.clip(-(start * along).sum(axis=1) / lengths**2, 0, 1)
        distances = np.hypot(*(start + fractions[:, None] * along).T)
        # Of overlapping lines the shortest wins, because it has no other part that could be clicked.
        best = np.argmin(distances + 1e-3 * lengths)
        return list(self._listed[best].tolist()) if distances[best] <= _DOT_SIZE / 2 else []


def _thinned(rows: Array) -> Array:
    return rows[:: len(rows) // _MAX_DRAWN + 1]
