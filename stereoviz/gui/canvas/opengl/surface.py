"""The OpenGL surface. It keeps the photographs' textures sharp, and draws to the screen or to an image."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget
from vispy import app, gloo
from vispy.gloo import gl

from stereoviz.errors import require_range
from stereoviz.gui.canvas.draw_list import DrawList
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.opengl.renderer import Renderer
from stereoviz.gui.canvas.opengl.textures import PhotoTextures
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.scene import SIDES, SphereScene
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.workspace.views.tools import SideName

_EXPORT_SIDE_RANGE = (64, 8192)
_EXPORT_DETAIL_PIXELS = 4096 * 4096
_REFINE_DELAY_MS = 80


class GLSurface:
    """Calls `draw` when the screen needs a frame, and `refined` when a photograph's texture changes."""

    def __init__(
        self, parent: QWidget, redraws: RedrawQueue, draw: Callable[[], None], refined: Callable[[], None]
    ) -> None:
        self._redraws, self._refined = redraws, refined
        self._canvas = app.Canvas(app="pyside6", parent=parent, config={"depth_size": 24}, vsync=False)
        self._canvas.events.draw.ignore_callback_errors = False
        self._resizing = False
        self._canvas.events.draw.connect(lambda _: None if self._resizing else draw())
        self.widget: QOpenGLWidget = self._canvas.native
        # The parent takes Qt's own events: vispy would drop quick mouse moves.
        self.widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # By side, and by whether the image is the divider's.
        self._photos = {(side, divided): PhotoTextures() for side in SIDES for divided in (False, True)}
        self.renderer = Renderer(self._canvas.context, self._photos)
        self._projections: dict[SideName, ScreenProjection] = {}

    @property
    def sharp(self) -> bool:
        return self._refine not in self._redraws

    def show(self, scene: SphereScene, projections: dict[SideName, ScreenProjection]) -> None:
        """Set the photographs. Their textures are refined once the projections stop changing."""
        self._projections = projections
        for (side, divided), textures in self._photos.items():
            textures.show(getattr(scene.divider if divided else scene, side, None))
        self._refine_later()

    def resize(self, rectangle: QRect) -> None:
        """Qt would draw at once, with the old layout and in the middle of a change. The caller repaints."""
        self._resizing = True
        self.widget.setGeometry(rectangle)
        self._resizing = False

    def join(self) -> None:
        """Wait for the threads that crop textures."""
        for textures in self._photos.values():
            textures.join()

    def require_size(self, width: int, height: int) -> None:
        self._canvas.set_current()
        smallest, largest = _EXPORT_SIDE_RANGE
        largest = min(largest, gl.glGetParameter(gl.GL_MAX_TEXTURE_SIZE))
        require_range("The image's width in pixels", width, smallest, largest)
        require_range("The image's height in pixels", height, smallest, largest)

    def to_image(
        self,
        scene: SphereScene,
        layout: PaneLayout,
        projections: dict[SideName, ScreenProjection],
        *draw_lists: DrawList,
    ) -> QImage:
        self._canvas.set_current()
        for (side, _), textures in self._photos.items():
            textures.refine(projections.get(side), layout.ratio, _EXPORT_DETAIL_PIXELS, wait=True)
        width, height = layout.in_device_pixels(layout.whole)[2:]
        colour, depth = gloo.Texture2D(shape=(height, width, 4)), gloo.RenderBuffer((height, width))
        target = gloo.FrameBuffer(colour, depth)
        with target:
            self.renderer.draw(scene, layout, *draw_lists)
            pixels = np.ascontiguousarray(target.read())
        target.delete()
        colour.delete()
        depth.delete()
        self._canvas.context.flush_commands()
        self._refine_later()
        self._refined()
        image = QImage(pixels.data, width, height, QImage.Format.Format_RGBX8888)
        return image.convertToFormat(QImage.Format.Format_RGB32)

    def _refine_later(self) -> None:
        self._redraws.request_after(_REFINE_DELAY_MS, self._refine)

    def _refine(self) -> None:
        if not self.widget.isVisible():
            return
        for (side, _), textures in self._photos.items():
            before = textures.whole, textures.detail
            if not textures.refine(self._projections.get(side), self.widget.devicePixelRatioF()):
                self._refine_later()
            if (textures.whole, textures.detail) != before:
                self._refined()
                # One upload per frame keeps the window responsive.
                self._refine_later()
                return
