"""The spheres with 20,000 pairs on 8192×4096 images, against the same spheres bare. It needs a display.

xvfb-run -s "-screen 0 1280x720x24" python -m benchmarks.spheres_speed
"""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.timing import HEADER, best_times, row
from stereoviz.api.opening import open_pair
from stereoviz.atoms.atom import Atom
from stereoviz.geometry.rays import lonlat_from_ray, random_rays
from stereoviz.gui.spheres.scene import Marks, SphereScene
from stereoviz.gui.spheres.view import SpheresView
from stereoviz.scenes.demo import DEMO_FILES
from stereoviz.sphere.image import SphereImage

PAIRS = 20_000
FRAMES = 10
NO_KEYS = Qt.KeyboardModifier.NoModifier


def crowded_scene() -> SphereScene:
    pair, rng = open_pair(*DEMO_FILES[:2], pose=DEMO_FILES[2]), np.random.default_rng(0)
    left, right = (
        SphereImage(cv2.resize(view.image.colour, (8192, 4096))) for view in (pair.left, pair.right)
    )
    places = lonlat_from_ray(random_rays(rng, PAIRS))
    atoms = Atom.at(*places, rng.uniform(0, np.pi, PAIRS), *rng.uniform(20, 60, (2, PAIRS)))
    colours = rng.uniform((0, 0, 0, 1), 1, (PAIRS, 4))
    marks = Marks(atoms, atoms.turned(pair.known_pose.R), colours, rng.random(PAIRS))
    return SphereScene(left, right, pose=pair.pose, marks=marks)


def press(view: SpheresView, key: Qt.Key) -> None:
    QApplication.sendEvent(view, QKeyEvent(QEvent.Type.KeyPress, key, NO_KEYS))


def longest_stall(view: SpheresView, change: Callable[[], object]) -> float:
    """The longest wait of a quick timer, from a change until the view has settled."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), view.settled and loop.quit()))
    change()
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def main() -> None:
    application, view, scene = QApplication([]), SpheresView(), crowded_scene()
    view.resize(1000, 520)
    view.show()
    QTest.qWaitForWindowExposed(view)
    steps = itertools.count()

    def turn(shown: SphereScene) -> None:
        view.show_scene(shown)
        for _ in range(FRAMES):
            press(view, Qt.Key.Key_Left)
            view.repaint()
            application.processEvents()

    def hover_and_select() -> None:
        at, none = QPointF(100 + next(steps), 250), Qt.MouseButton.NoButton
        view.show_scene(replace(scene, selected=next(steps)))
        QApplication.sendEvent(view, QMouseEvent(QEvent.Type.MouseMove, at, at, none, none, NO_KEYS))

    print(f"Longest stall on opening: {1e3 * longest_stall(view, lambda: view.show_scene(scene)):.0f} ms")
    print(HEADER)
    stall = 0.0
    for zoom_steps, name in ((0, "whole globes"), (8, "zoomed 6×")):
        stall = longest_stall(view, lambda n=zoom_steps: [press(view, Qt.Key.Key_Plus) for _ in range(n)])
        times = best_times({"full": lambda: turn(scene), "bare": lambda: turn(replace(scene, marks=None))})
        for clock in ("wall", "cpu"):
            full, bare = (FRAMES / getattr(times[key], clock) for key in ("full", "bare"))
            print(row(f"Turning, {name} ({clock})", full, "bare spheres", bare, "frames/s"))
    print(f"Longest stall on zooming: {1e3 * stall:.0f} ms")
    view.show_scene(scene)
    pointing = best_times({"pointing": hover_and_select})["pointing"]
    print(f"Selecting and then hovering, apart from drawing: {1e3 * pointing.wall:.1f} ms")
    view.close()


if __name__ == "__main__":
    main()
