"""The widget that shows a `SphereScene`."""

from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QWidget

from stereoviz.gui.spheres.scene import Side, SphereScene
from stereoviz.records import Array


class SpheresView(QWidget):
    picked = Signal(int)
    hovered = Signal(int)
    pointed = Signal(str, object)
    """Side and ray of a click with the point tool."""
    painted = Signal(str, object)
    """Side and rays (n, 3) of a finished stroke with the paint tool."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.scene = SphereScene()

    def show_scene(self, scene: SphereScene) -> None:
        self.scene = scene

    def turn_to(self, left_ray: Array, right_ray: Array) -> None: ...

    def reset_view(self, facing: Array | None = None) -> None: ...

    def screen_position(self, side: Side, ray: Array) -> QPointF | None:
        return None
