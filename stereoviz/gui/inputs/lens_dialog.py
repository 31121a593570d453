"""The dialog that asks for the lens of two images, and previews the sphere that it gives."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QGridLayout, QSlider, QWidget

from stereoviz.errors import InputError
from stereoviz.gui.canvas.scene import Colours
from stereoviz.gui.inputs.open_dialog import CALIBRATION_FILTER
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import NumberBox, button, label, qimage_from, row, set_role
from stereoviz.gui.widgets.dialogs import ask_for_files
from stereoviz.gui.widgets.panel import watch
from stereoviz.io.images.optics import FOV_RANGES_DEG, ROUND_LENSES, Optics
from stereoviz.records import Array
from stereoviz.sphere.image_circle import ImageCircle
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.inputs.lens import (
    LensPrompt,
    change_lens,
    close_lens_prompt,
    try_calibration,
    try_optics,
)
from stereoviz.workspace.inputs.lens_preview import USUAL_FOV_DEG, LensPreview

_LENSES = {
    None: "Whole 360° panorama",
    "fisheye": "Fisheye",
    "mirror": "Mirror camera",
    "pinhole": "Ordinary lens",
    "panorama": "Part of a panorama",
    "cube": "Cube map",
    "dual-fisheye": "Two fisheyes, unstitched",
}
_CALIBRATED = {
    None: "As calibrated",
    "pinhole": "As calibrated: an ordinary lens",
    "fisheye": "As calibrated: a fisheye",
    "dual-fisheye": "As calibrated: two fisheyes, unstitched",
}
_SPLITS = {
    None: "One view",
    "top-bottom": "Both views, left on top",
    "side-by-side": "Both views, side by side",
}
_ACROSS_CIRCLE = "The field of view spans the outer circle, and both circles can be dragged."
_ACROSS_WIDTH = "The field of view spans the image's width."
_INSTRUCTIONS = (
    "Adjust until vertical edges look straight. A calibration gives more accurate correspondences than a "
    "guess."
)

_GRIP = 10


def add_lens_dialog(window: MainWindow) -> None:
    LensDialog(window)
    window.add_action(
        "File",
        "Change the &lens…",
        change_lens,
        tip="Open these photographs again with another lens, image circle or calibration.",
        enabled=lambda state: state[Inputs].files is not None,
    )


class LensDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._workspace, self._optics = window.workspace, Optics()
        self.setWindowTitle("Which lens took these photographs?")
        self.photograph, self.sphere = CircleEditor(300), FittedImage(512, 256)
        self.photograph.dragged.connect(self._set_ring)
        self.lens, self.split = QComboBox(), QComboBox()
        self.lens.activated.connect(self._set_lens)
        self.split.activated.connect(lambda: self._change(split=self.split.currentData()))
        self.fov, self.slider = NumberBox(1, 360, 1, 5, "°"), QSlider(Qt.Orientation.Horizontal)
        for control in (self.fov, self.slider):
            control.valueChanged.connect(lambda value: self._change(fov_deg=float(value)))
        self.circle = [NumberBox(minimum, 1e5, 1, 1, " px") for minimum in (-1e5, -1e5, 0, 4)]
        for box in self.circle:
            box.valueChanged.connect(self._type_ring)
        self._name, self._calibration = label(role="muted"), label(role="muted")
        self._forget = button("Remove", lambda: self._calibrate([]))
        self.note = label(wrap=True)
        self.note.setMinimumHeight(3 * self.note.fontMetrics().height())
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        buttons = QDialogButtonBox()
        self.open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.finished.connect(lambda accepted: close_lens_prompt(self._workspace, bool(accepted)))
        grid = QGridLayout(self)
        grid.setContentsMargins(16, 16, 16, 16)
        grid.setSpacing(10)
        for column, parts in enumerate(
            [(self._name, self.photograph), (label("On the sphere", "muted"), self.sphere)]
        ):
            grid.addWidget(parts[0], 0, column)
            grid.addWidget(parts[1], 1, column)
            grid.setColumnStretch(column, parts[1].minimumWidth())
        grid.setRowStretch(1, 1)
        grid.addLayout(self._new_form(), 2, 0, 1, 2)
        grid.addWidget(self.note, 3, 0, 1, 2)
        grid.addWidget(buttons, 4, 0, 1, 2)
        watch(self, self._workspace, lambda state: state[LensPrompt], self._show)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter in a box only commits the number, so that its preview can be seen before opening.
        typing = isinstance(self.focusWidget(), NumberBox)
        if not (typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def _new_form(self) -> QFormLayout:
        form = QFormLayout()
        form.addRow("Lens", row(self.lens, label("Each file holds"), self.split, stretch={0: 1, 2: 1}))
        form.addRow("Field of view", row(self.slider, self.fov, stretch={0: 1}))
        u, v, inner, outer = self.circle
        circle = [u, v, label("Inner radius"), inner, label("Outer radius"), outer]
        form.addRow("Circle's centre", row(*circle, stretch=dict.fromkeys((0, 1, 3, 5), 1)))
        browse = button("Browse…", self._browse, "One file for both cameras, or one for each.")
        form.addRow("Calibration", row(self._calibration, self._forget, browse, stretch={0: 1}))
        names = ("Lens", "Each file holds", "Field of view", "Column", "Row", "Inner radius", "Outer radius")
        for widget, name in zip((self.lens, self.split, self.fov, *self.circle), names, strict=True):
            widget.setAccessibleName(name)
        return form

    def _show(self, prompt: LensPrompt) -> None:
        if prompt.files is None:
            self.hide()
            return
        optics = self._optics = prompt.files.optics
        preview = prompt.preview or LensPreview(None, optics, remark="Reading the photograph…")
        self._name.setText((prompt.files.left, prompt.files.right)[preview.side].name)
        lens = optics.lens or optics.calibration_model
        _offer(self.lens, _CALIBRATED if optics.calibration else _LENSES, lens)
        _offer(self.split, _SPLITS, optics.split)
        self.split.setEnabled(optics.lens not in ("cube", "dual-fisheye"))
        low, high = FOV_RANGES_DEG.get(optics.lens or "panorama", (1, 360))
        with QSignalBlocker(self.fov), QSignalBlocker(self.slider):
            if (self.fov.minimum(), self.fov.maximum()) != (low, high):
                self.fov.setRange(low, high)
            self.slider.setRange(int(low), int(high))
            self.slider.setValue(round(optics.fov_deg or low))
        self.slider.setEnabled(optics.fov_deg is not None)
        _fill(self.fov, optics.fov_deg)
        self._calibration.setText(", ".join(path.name for path in optics.calibration) or "None")
        self._forget.setVisible(bool(optics.calibration))
        self._show_preview(preview)
        if not self.isVisible():
            self.open()

    def _show_preview(self, preview: LensPreview) -> None:
        optics, ring = self._optics, preview.ring
        if optics.circle and optics.outer_radius:
            ring = ImageCircle(optics.circle, optics.inner_radius or 0, optics.outer_radius)
        ring = ring if optics.lens in ROUND_LENSES and not optics.calibration else None
        self.photograph.ring, self.photograph.file_width = (
            ring,
            preview.picture.width if preview.picture else 1,
        )
        self.photograph.show_pixels(preview.picture.colour if preview.picture else None)
        self.sphere.show_pixels(preview.sphere)
        values = (*ring.centre, ring.inner, ring.outer) if ring else (None,) * 4
        for box, value in zip(self.circle, values, strict=True):
            _fill(box, value)
        instructions = (
            f"{_ACROSS_CIRCLE if ring else _ACROSS_WIDTH} {_INSTRUCTIONS}" if optics.fov_deg else ""
        )
        self._show_note(preview.problem or preview.remark or instructions, bool(preview.problem))
        self.open_button.setEnabled(preview.sphere is not None)
        self.open_button.setDefault(True)

    def _show_note(self, text: str, problem: bool) -> None:
        self.note.setText(text)
        set_role(self.note, "error" if problem else "muted")

    def _change(self, **changes: Any) -> None:
        try:
            try_optics(self._workspace, Optics(**{**vars(self._optics), **changes}))
        except InputError as error:
            self._show_note(str(error), problem=True)

    def _set_lens(self) -> None:
        lens, now = self.lens.currentData(), self._optics
        split = None if lens in ("cube", "dual-fisheye") else now.split
        if not now.calibration:
            optics = Optics(lens=lens, fov_deg=USUAL_FOV_DEG.get(lens), split=split)
        elif lens == "dual-fisheye":
            optics = Optics(now.calibration, "fisheye", now.cameras, lens)
        else:
            optics = Optics(now.calibration, lens, now.cameras, split=split)
        try_optics(self._workspace, optics)

    def _type_ring(self) -> None:
        u, v, inner, outer = (box.value() for box in self.circle)
        self._set_ring(ImageCircle((u, v), inner, outer))

    def _set_ring(self, ring: ImageCircle) -> None:
        u, v, inner, outer = (round(float(value), 1) for value in (*ring.centre, ring.inner, ring.outer))
        self._change(circle=(u, v), inner_radius=inner, outer_radius=max(outer, 4.0))

    def _browse(self) -> None:
        files = self._workspace.state[LensPrompt].files
        start = files.left.parent if files else Path()
        ask_for_files(self, "Calibration", start, CALIBRATION_FILTER, self._calibrate)

    def _calibrate(self, paths: list[Path]) -> None:
        try:
            try_calibration(self._workspace, paths)
        except InputError as error:
            self._show_note(str(error), problem=True)


def _fill(box: NumberBox, value: float | None) -> None:
    """A box that does not apply shows a dash. One that is being typed in keeps its text."""
    box.setEnabled(value is not None)
    if (dash := "–" if value is None else "") != box.specialValueText():
        box.setSpecialValueText(dash)
    if value is None or not (box.hasFocus() and box.value() == round(value, box.decimals())):
        box.show_value(box.minimum() if value is None else value)


def _offer(box: QComboBox, choices: dict[Any, str], chosen: object) -> None:
    if [box.itemText(index) for index in range(box.count())] != list(choices.values()):
        box.clear()
        for value, text in choices.items():
            box.addItem(text, value)
    box.setCurrentIndex(list(choices).index(chosen))


class FittedImage(QWidget):
    """An RGB image, scaled to fit the widget."""

    def __init__(self, width: int, height: int) -> None:
        super().__init__()
        self.setMinimumSize(width, height)
        self.image = QImage()

    def show_pixels(self, colour: Array | None) -> None:
        self.image = QImage() if colour is None else qimage_from(colour)
        self.update()

    @property
    def box(self) -> QRectF:
        size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF(self.width() - size.width(), self.height() - size.height()) / 2, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.fillRect(self.rect(), QColor(Colours.background))
            if not self.image.isNull():
                painter.drawImage(self.box, self.image)
                self._overlay(painter)

    def _overlay(self, painter: QPainter) -> None:
        """What is drawn over the image."""


class CircleEditor(FittedImage):
    """Dragging a circle's line changes its radius, and dragging elsewhere moves both circles."""

    dragged = Signal(object)

    def __init__(self, side: int) -> None:
        super().__init__(side, side)
        self.setMouseTracking(True)
        self.ring: ImageCircle | None = None
        self.file_width = 1
        self._held: tuple[str, Array] | None = None

    def position(self, u: float, v: float) -> QPointF:
        """Where a pixel of the file is drawn."""
        return self.box.topLeft() + QPointF(u + 0.5, v + 0.5) * self._scale

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.ring:
            self._held = self._part_at(self.ring, event), self._pixel(event) - self.ring.centre

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        ring = self.ring
        if ring is None:
            self.unsetCursor()
        elif self._held is None:
            moves = self._part_at(ring, event) == "centre"
            self.setCursor(Qt.CursorShape.SizeAllCursor if moves else Qt.CursorShape.SizeFDiagCursor)
        elif self._held[0] == "centre":
            self.dragged.emit(replace(ring, centre=tuple(self._pixel(event) - self._held[1])))
        elif self._held[0] == "inner":
            self.dragged.emit(replace(ring, inner=min(self._radius(ring, event), ring.outer - 1)))
        else:
            self.dragged.emit(replace(ring, outer=max(self._radius(ring, event), ring.inner + 1)))

    @property
    def _scale(self) -> float:
        return max(self.box.width(), 1) / self.file_width

    def _pixel(self, event: QMouseEvent) -> Array:
        point = (event.position() - self.position(0, 0)) / self._scale
        return np.array([point.x(), point.y()])

    def _radius(self, ring: ImageCircle, event: QMouseEvent) -> float:
        return float(np.hypot(*(self._pixel(event) - ring.centre)))

    def _part_at(self, ring: ImageCircle, event: QMouseEvent) -> str:
        distances = {
            name: abs(self._radius(ring, event) - getattr(ring, name)) for name in ("outer", "inner")
        }
        return next(
            (name for name, distance in distances.items() if distance * self._scale < _GRIP), "centre"
        )

    def _overlay(self, painter: QPainter) -> None:
        if self.ring is None:
            return
        centre = self.position(*self.ring.centre)
        for radius, colour in ((self.ring.outer, Colours.selection), (self.ring.inner, Colours.epipolar)):
            for pen in (QPen(QColor(0, 0, 0, 160), 3.5), QPen(QColor(colour), 1.5)):
                painter.setPen(pen)
                painter.drawEllipse(centre, max(radius * self._scale, 2), max(radius * self._scale, 2))
