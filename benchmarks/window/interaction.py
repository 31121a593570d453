"""Drawing, pointing and matching with 20,000 correspondences on 8192×4096 images."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication

from benchmarks.window.timing import Finding, clocks, settle, stalled, timed
from stereoviz.api.inputs import open_pair
from stereoviz.gui.matching.table_panel import TABLE
from stereoviz.gui.shell.window import MainWindow
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.inputs.images import Inputs, show_inputs
from stereoviz.workspace.matching.display import show_correspondence_set, shown_correspondences
from stereoviz.workspace.matching.filters import reset_filter, set_limits
from stereoviz.workspace.matching.quantities import NCC
from stereoviz.workspace.matching.selection import selected_index
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.matching.table import sort_by, step_selection
from stereoviz.workspace.views.options import DisplayOptions, Glide, ViewMode

RESPONSE_MS, FRAME_SHARE, FRAME_SHARE_3D = 16, 0.7, 0.5
CORRESPONDENCES = 20_000
NO_KEYS = Qt.KeyboardModifier.NoModifier
_FRAMES, _ROUNDS = 8, 3
_EVENTS = 10
_BUTTON, _NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


def huge_image_pair() -> StereoPair:
    image_pair = open_pair(*DEMO_FILES[:2], pose=DEMO_FILES[2])
    left, right = (
        View.from_panorama(cv2.resize(view.image.colour, (8192, 4096)), view.ranges)
        for view in (image_pair.left, image_pair.right)
    )
    return replace(image_pair, left=left, right=right)


def response(window: MainWindow, events: Iterable[Callable[[], object]]) -> Array:
    """The time within which nine in ten events are handled. Drawing happens between them."""
    times = []
    for event in events:
        start = clocks()
        event()
        times.append(clocks() - start)
        settle(window)
    return np.percentile(times, 90, axis=0)


def pointing(window: MainWindow) -> list[Finding]:
    workspace, spheres, rng = window.workspace, window.canvas.spheres, np.random.default_rng(0)

    def mouse(point: QPointF, *kinds: QEvent.Type) -> None:
        for kind in kinds:
            button = _NO_BUTTON if kind == QEvent.Type.MouseMove else _BUTTON
            held = _BUTTON if kind == QEvent.Type.MouseButtonPress else _NO_BUTTON
            QApplication.sendEvent(spheres, QMouseEvent(kind, point, point, button, held, NO_KEYS))

    points = [QPointF(*place) for place in rng.uniform((150, 150), (350, 350), (3 * _EVENTS, 2))]
    hover = response(window, (partial(mouse, point, QEvent.Type.MouseMove) for point in points))

    def clicks() -> Iterable[Callable[[], object]]:
        """Each lands on a drawn atom other than the selected one."""
        for _ in range(_EVENTS):
            while True:
                mouse(point := QPointF(*rng.uniform(100, 400, 2)), QEvent.Type.MouseMove)
                if (row := spheres.pointer.row) not in (-1, selected_index(workspace.state)):
                    break
            yield partial(mouse, point, QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease)
            assert selected_index(workspace.state) == row

    findings = [timed("Hover", hover, RESPONSE_MS), timed("Select", response(window, clicks()), RESPONSE_MS)]
    window.show_panel(TABLE)
    steps = response(window, [partial(step_selection, workspace, 1)] * _EVENTS)
    sorts = response(window, [partial(sort_by, workspace, key) for key in ("error", "W", "scale") * 3])
    limits = [partial(set_limits, workspace, NCC, (low, 1.0)) for low in np.linspace(-1, 0, 10)]
    filters = response(window, limits)
    set_limits(workspace, NCC, None)
    return [
        *findings,
        timed("Step through the table", steps, RESPONSE_MS),
        timed("Sort the table", sorts),
        timed("Move a filter", filters),
    ]


def frame_rates(window: MainWindow) -> list[Finding]:
    workspace, spheres = window.workspace, window.canvas.spheres

    def show(projection: ViewMode, atoms: bool = True, overview: bool = True) -> None:
        workspace.update(DisplayOptions, projection=projection, atoms=atoms)
        workspace.update(Glide, overview=overview)

    def frame_time() -> Array:
        start = time.perf_counter(), time.process_time()
        for _ in range(_FRAMES):
            QApplication.sendEvent(spheres, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Left, NO_KEYS))
            spheres.repaint()
            QApplication.processEvents()
        return np.subtract((time.perf_counter(), time.process_time()), start) / _FRAMES

    views = {
        "Frame rate": (partial(show, "globe"), FRAME_SHARE),
        "Frame rate of the 3D overview": (partial(show, "3d"), FRAME_SHARE_3D),
        "Frame rate in 3D, at a camera": (partial(show, "3d", overview=False), FRAME_SHARE_3D),
    }
    changes = [partial(show, "globe", atoms=False), *(change for change, _ in views.values())]
    # Interleaved, so that a change in load affects every view.
    times = [[(settle(window, change), frame_time())[1] for change in changes] for _ in range(_ROUNDS)]
    settle(window, partial(show, "globe"))
    bare, *others = np.min(times, axis=0)
    findings = []
    for (name, (_, target)), full in zip(views.items(), others, strict=True):
        share, cpu_share = bare / full
        rates = f"{1 / full[0]:.0f} against {1 / bare[0]:.0f} frames/s"
        cells = f"{cpu_share:.0%} (all threads) | {share:.0%} ({rates}) | at least {target:.0%}"
        findings.append((f"| {name}, against bare spheres | {cells} |", cpu_share >= target))
    return findings


def huge_images(window: MainWindow) -> list[Finding]:
    workspace = window.workspace
    settle(window, partial(show_inputs, workspace, Inputs(image_pair=huge_image_pair())))
    show_correspondence_set(workspace, "guided")
    strength = np.sort(np.abs(shown_correspondences(workspace.state).correspondences.left.coefficient))
    settle(window, partial(set_limits, workspace, "coefficient", (strength[-CORRESPONDENCES], np.inf)))
    assert len(window.canvas.spheres.scene.marks) == CORRESPONDENCES
    findings = [*frame_rates(window), *pointing(window)]
    settle(window, partial(reset_filter, workspace))
    matching = settle(window, partial(change_match_settings, workspace, rho=1.5))
    return [*findings, stalled("matching 8192×4096 images", matching)]
