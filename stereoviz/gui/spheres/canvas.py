"""The OpenGL surface: it keeps the photographs' textures sharp, and draws to the screen or to an image."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget
from vispy import app, gloo
from vispy.gloo import gl

from stereoviz.errors import require_range
from stereoviz.gui.spheres.layout import Layout
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.gui.spheres.picture import Picture
from stereoviz.gui.spheres.renderer import Renderer
from stereoviz.gui.spheres.scene import SIDES, Side, SphereScene
from stereoviz.gui.spheres.sheets import Sheets

_EXPORT_SIDE_RANGE = (64, 8192)
_EXPORT_DETAIL_PIXELS = 4096 * 4096
_REST_MS = 80


class Canvas:
    """Calls `draw` when the screen needs a frame, and `sharpened` when a photograph's texture changes."""

    def __init__(self, parent: QWidget, draw: Callable[[], None], sharpened: Callable[[], None]) -> None:
        self._sharpened = sharpened
        self._canvas = app.Canvas(app="pyside6", parent=parent, config={"depth_size": 0}, vsync=False)
        self._canvas.events.draw.ignore_callback_errors = False
        self._canvas.events.draw.connect(lambda _: draw())
        self.widget: QOpenGLWidget = self._canvas.native
        # The parent takes Qt's own events: vispy would drop quick mouse moves.
        self.widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._sheets: dict[Side, Sheets] = {side: Sheets() for side in SIDES}
        self.renderer = Renderer(self._canvas.context, self._sheets)
        self._lenses: dict[Side, Lens] = {}
        self._resting = QTimer(parent, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(self._sharpen)

    @property
    def sharp(self) -> bool:
        return not self._resting.isActive()

    def show(self, scene: SphereScene, lenses: dict[Side, Lens]) -> None:
        """Take the photographs, and sharpen them once the lenses come to rest."""
        self._lenses = lenses
        for side, sheets in self._sheets.items():
            sheets.show(getattr(scene, side))
        self._resting.start()

    def rest(self) -> None:
        """Leave no thread running."""
        for sheets in self._sheets.values():
            sheets.join()

    def require_size(self, width: int, height: int) -> None:
        self._canvas.set_current()
        smallest, largest = _EXPORT_SIDE_RANGE
        largest = min(largest, gl.glGetParameter(gl.GL_MAX_TEXTURE_SIZE))
        require_range("The picture's width in pixels", width, smallest, largest)
        require_range("The picture's height in pixels", height, smallest, largest)

    def to_image(
        self, scene: SphereScene, layout: Layout, lenses: dict[Side, Lens], *pictures: Picture
    ) -> QImage:
        self._canvas.set_current()
        for side, sheets in self._sheets.items():
            sheets.refine(lenses.get(side), layout.ratio, _EXPORT_DETAIL_PIXELS, wait=True)
        width, height = layout.in_device_pixels(layout.whole)[2:]
        colour = gloo.Texture2D(shape=(height, width, 4))
        target = gloo.FrameBuffer(colour)
        with target:
            self.renderer.draw(scene, layout, *pictures)
            pixels = np.ascontiguousarray(target.read())
        target.delete()
        colour.delete()
        self._canvas.context.flush_commands()
        self._resting.start()
        self._sharpened()
        image = QImage(pixels.data, width, height, QImage.Format.Format_RGBX8888)
        return image.convertToFormat(QImage.Format.Format_RGB32)

    def _sharpen(self) -> None:
        if not self.widget.isVisible():
            return
        for side, sheets in self._sheets.items():
            before = sheets.whole, sheets.detail
            if not sheets.refine(self._lenses.get(side), self.widget.devicePixelRatioF()):
                self._resting.start()
            if (sheets.whole, sheets.detail) != before:
                self._sharpened()
                # One upload a frame keeps the window responsive.
                self._resting.start()
                return
