"""The map: a dot for each camera, and a line for each listed pair. The wheel zooms and a drag pans."""

from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent

from stereoviz.gui.panel import Panel, tooltip
from stereoviz.gui.theme import theme_of
from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet
from stereoviz.workspace.dataset import Browsed, open_views, pick_view, shown_views
from stereoviz.workspace.dataset_map import CameraMap, camera_map
from stereoviz.workspace.workspace import Workspace

_MARGIN, _RADIUS, _REACH = 22, 4.0, 8.0
_BESIDE = np.array([9.0, 7.0])
_MAX_DRAWN = 5_000


class MapView(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._map: CameraMap | None = None
        self._listed = np.empty((0, 2), int)
        self._zoom, self._shift = 1.0, np.zeros(2)
        self._pressed: Array | None = None
        self._dragged = False
        self.setMinimumSize(160, 120)
        self.setMouseTracking(True)
        self.setAccessibleName("Map of the cameras")
        self.watch(lambda state: state[Browsed].dataset, self._load)
        self.watch(
            lambda state: (state[Browsed], shown_views(state), theme_of(state)), lambda _: self.update()
        )

    def spots(self) -> Array:
        """Each view's place in the widget's pixels."""
        if self._map is None:
            return np.empty((0, 2))
        places, size = self._map.places, np.array([self.width(), self.height()])
        scale = self._zoom * np.min((size - 2 * _MARGIN) / np.maximum(np.ptp(places, axis=0), 1e-12))
        centred = (places - (places.min(axis=0) + places.max(axis=0)) / 2) * [scale, -scale]
        return centred + size / 2 + self._shift + self._map.rank[:, None] * _BESIDE

    def paintEvent(self, event: QPaintEvent) -> None:
        state, spots = self.workspace.state, self.spots()
        theme, shown, picked = theme_of(state), shown_views(state), state[Browsed].picked
        marked = {picked: "L"} if picked is not None else dict(zip(shown or (), "LR", strict=False))
        inside: Any = ((spots >= 0) & (spots <= [self.width(), self.height()])).all(axis=1)
        lines, dots = self._listed[inside[self._listed].any(axis=1)], spots[inside]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.stage))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.border))
            painter.drawLines([QLineF(*ends) for ends in _thinned(spots[lines].reshape(-1, 4))])
            painter.setPen(QPen(QColor(theme.accent), 2))
            if shown and picked is None:
                painter.drawLine(QLineF(*spots[list(shown)].ravel()))
            painter.setPen(QColor(theme.stage))
            painter.setBrush(QColor(theme.muted))
            for spot in _thinned(dots):
                painter.drawEllipse(QPointF(*spot), _RADIUS, _RADIUS)
            painter.setBrush(QColor(theme.accent))
            painter.setPen(QColor(theme.on_accent))
            for view, letter in marked.items():
                x, y = spots[view] - _REACH
                box = QRectF(x, y, 2 * _REACH, 2 * _REACH)
                painter.drawEllipse(box)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = _place(event), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        here, dataset = _place(event), self.workspace.state[Browsed].dataset
        if self._pressed is not None:
            if self._dragged or np.hypot(*(here - self._pressed)) > _RADIUS:
                self._shift, self._pressed, self._dragged = self._shift + here - self._pressed, here, True
                self.update()
        elif dataset is not None:
            views = self._under(here)
            self.setToolTip(tooltip(" and ".join(f"view {n}: {dataset.files[n].image.name}" for n in views)))
            self.setCursor(Qt.CursorShape.PointingHandCursor if views else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._pressed = self._pressed is not None and not self._dragged, None
        views = self._under(_place(event)) if clicked else []
        if len(views) == 1:
            pick_view(self.workspace, views[0])
        elif views:
            open_views(self.workspace, *views)

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = float(np.clip(self._zoom * 1.25 ** (event.angleDelta().y() / 120), 1, 1e5))
        about = _place(event) - [self.width() / 2, self.height() / 2]
        self._shift = about + (self._shift - about) * zoom / self._zoom if zoom > 1 else np.zeros(2)
        self._zoom = zoom
        self.update()

    def _load(self, dataset: DataSet | None) -> None:
        self._map = camera_map(dataset) if dataset else None
        self._listed = np.array(dataset.listed if dataset else (), int).reshape(-1, 2)
        self._zoom, self._shift = 1.0, np.zeros(2)

    def _under(self, here: Array) -> list[int]:
        """The view under the pointer, or else the two of the pair under it."""
        spots = self.spots() - here
        if not len(spots):
            return []
        if (gaps := np.hypot(*spots.T)).min() <= _REACH:
            return [int(gaps.argmin())]
        start, along = spots[self._listed[:, 0]], np.diff(spots[self._listed], axis=1)[:, 0]
        lengths = np.maximum(np.hypot(*along.T), 1e-9)
        shares = np.clip(-(start * along).sum(axis=1) / lengths**2, 0, 1)
        gaps = np.hypot(*(start + shares[:, None] * along).T)
        # Of lines that lie on one another, the shortest, as it has no other part to be clicked on.
        best = np.argmin(gaps + 1e-3 * lengths)
        return list(self._listed[best].tolist()) if gaps[best] <= _RADIUS else []


def _place(event: QMouseEvent | QWheelEvent) -> Array:
    return np.array(event.position().toTuple())


def _thinned(rows: Array) -> list[list[float]]:
    return list(rows[:: len(rows) // _MAX_DRAWN + 1].tolist())
