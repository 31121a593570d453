"""Carrying where the spheres look into a saved workspace, and back."""

from dataclasses import replace

import numpy as np

from stereoviz.gui.panel import watch
from stereoviz.gui.spheres.navigation import Navigation
from stereoviz.gui.window import Window
from stereoviz.workspace.opening import open_serial
from stereoviz.workspace.viewpoint import Viewpoint


def note_viewpoint(window: Window) -> None:
    now = window.stage.spheres.navigation
    left, right, orbit = ((float(gaze.lon), gaze.lat, gaze.zoom) for gaze in (now.left, now.right, now.orbit))
    shift = float(now.shift[0]), float(now.shift[1])
    window.workspace.put(Viewpoint((left, right, orbit), shift, open_serial(window.workspace.state)))


def follow_viewpoint(window: Window) -> None:
    def turn(viewpoint: Viewpoint) -> None:
        now = window.stage.spheres.navigation
        if viewpoint.gazes is not None and np.isfinite(viewpoint.gazes).all():
            left, right, orbit = (
                replace(gaze, lon=lon, lat=lat, zoom=zoom).zoomed(1)
                for gaze, (lon, lat, zoom) in zip(
                    (now.left, now.right, now.orbit), viewpoint.gazes, strict=True
                )
            )
            window.stage.spheres.navigation = Navigation(left, right, orbit, np.array(viewpoint.shift))

    watch(window, window.workspace, lambda state: state[Viewpoint], turn)
