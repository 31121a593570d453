from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit, upright_frame
from stereoviz.gui.canvas.scene import Colours, Marks, SphereScene
from stereoviz.gui.canvas.view import SpheresView
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.sphere.image import SphereImage
from tests.gui.hands import screen_position

POSE = Pose(cv2.Rodrigues(np.array([0.3, 0.8, -0.2]))[0], [0.3, 0.05, 0.1])
BLACK = SphereImage(np.zeros((8, 16, 3), np.uint8))


class Driver:
    """Uses the widget as a user does, and reads back what it draws."""

    def __init__(self, qtbot, view):
        self.qtbot, self.view = qtbot, view
        # Photographs are red, marks green and epipolar geometry blue, so that each has a channel to itself.
        colours = Colours("#000000", "#000000", "#000000", "#00ff00", "#0000ff", "#0000ff")
        view.show_scene(SphereScene(BLACK, BLACK, pose=POSE, colours=colours, lines=False))

    @staticmethod
    def marks(left_rays, depth=2.0, alpha=20.0, beta=20.0):
        """Exact correspondences of the points at `depth` along the rays."""
        left_rays = unit(np.reshape(left_rays, (-1, 3)))
        ones = np.ones(len(left_rays))
        left, right = (
            Atom(rays, upright_frame(rays)[..., 0], alpha * ones, beta * ones, ones)
            for rays in (left_rays, unit(depth * left_rays @ POSE.R.T + POSE.t))
        )
        return Marks(left, right, np.outer(ones, (0, 1, 0, 1)), ones, depth * ones)

    def show(self, **changes):
        self.view.show_scene(replace(self.view.scene, **changes))

    def settle(self):
        self.qtbot.waitUntil(lambda: self.view.settled, timeout=30_000)

    def where(self, side, ray):
        point = screen_position(self.view, side, np.asarray(ray, float))
        return None if point is None else np.array(point.toTuple())

    def pixels(self, image=None):
        image = self.view.grab().toImage() if image is None else image
        image = image.convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]

    def lit(self, channel, above=128):
        """The centres of the pixels in which a channel is bright."""
        return (
            np.argwhere(self.pixels()[..., channel] > above)[:, ::-1] + 0.5
        ) / self.view.devicePixelRatioF()

    def move(self, point):
        QTest.mouseMove(self.view.windowHandle(), QPointF(*point).toPoint())

    def click(self, point):
        QTest.mouseClick(self.view.windowHandle(), Qt.MouseButton.LeftButton, pos=QPointF(*point).toPoint())

    def drag(self, start, end, button=Qt.MouseButton.LeftButton):
        QTest.mousePress(self.view.windowHandle(), button, pos=QPointF(*start).toPoint())
        for point in np.linspace(start, end, 5)[1:]:
            self.move(point)
        QTest.mouseRelease(self.view.windowHandle(), button, pos=QPointF(*end).toPoint())

    def scroll(self, point, notches):
        self.move(point)
        at, turn = QPointF(*point), QPointF(0, 120 * notches).toPoint()
        held = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        event = QWheelEvent(at, at, turn * 0, turn, *held, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(self.view, event)


@pytest.fixture
def spheres(qtbot):
    owner = QWidget()
    view = SpheresView(RedrawQueue(owner, lambda: False))
    qtbot.addWidget(view)
    qtbot.addWidget(owner)
    view.resize(720, 400)
    driver = Driver(qtbot, view)
    with qtbot.waitExposed(view):
        view.show()
    # Qt drops a move to the place where the last test left the pointer.
    driver.move((2, 2))
    yield driver
    view.close()
