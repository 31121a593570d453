"""Copies the view cameras into the workspace before a save, and back after loading."""

from dataclasses import replace

import numpy as np

from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.views.options import Viewpoint


def note_viewpoint(window: MainWindow) -> None:
    now = window.canvas.spheres.navigation
    left, right, orbit = (
        (float(camera.lon), camera.lat, camera.zoom) for camera in (now.left, now.right, now.orbit)
    )
    shift = float(now.shift[0]), float(now.shift[1])
    window.workspace.put(Viewpoint((left, right, orbit), shift))


def follow_viewpoint(window: MainWindow) -> None:
    def look(viewpoint: Viewpoint) -> None:
        now = window.canvas.spheres.navigation
        if viewpoint.gazes is not None and np.isfinite(viewpoint.gazes).all():
            left, right, orbit = (
                replace(camera, lon=lon, lat=lat, zoom=zoom).zoomed(1)
                for camera, (lon, lat, zoom) in zip(
                    (now.left, now.right, now.orbit), viewpoint.gazes, strict=True
                )
            )
            window.canvas.spheres.navigation = Navigation(left, right, orbit, np.array(viewpoint.shift))

    watch(window, window.workspace, lambda state: state[Viewpoint], look)
