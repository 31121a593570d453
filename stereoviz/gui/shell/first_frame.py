"""The window with only the photographs, which is shown while the features are still loading."""

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import lonlat_from_ray, ray_from_lonlat, unit
from stereoviz.gui.canvas.projections import Box
from stereoviz.gui.canvas.scene import Colours, InitialView, SceneFields
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import OPEN, Inputs
from stereoviz.workspace.shell.appearance import Appearance, follow_system
from stereoviz.workspace.shell.preferences import Preferences

_MIN_SIZE = (640, 480)
_FRAME_HEIGHT = 40
# The heights of the menus with the toolbar, and of the status bar.
_BARS_ABOVE, _BAR_BELOW = 52, 30
_MAX_WAIT_MS = 400

_WIDE_COVERAGE = 0.5
_PANE_FILL = 0.9
# An ordinary photograph's corners are at most this far from its centre.
_ORDINARY_RADIUS = np.radians(70)
_BOUNDS_SAMPLES = 129


def show_bare_window(workspace: Workspace, preferences: Preferences) -> MainWindow:
    follow_system(workspace, QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light)
    workspace.update(Appearance, theme=preferences.theme)
    window = MainWindow(workspace)
    window.canvas.add_scene_part(_image_scene)
    window.canvas.add_scene_part(_colour_scene)
    # Otherwise Qt takes the minimum from the panels. While the layout changes those of both layouts count, so
    # it would enlarge the window, and forget that it is full screen.
    window.setMinimumSize(*_MIN_SIZE)
    screen = window.screen().availableGeometry()
    limits = zip(preferences.size, _MIN_SIZE, (screen.width(), screen.height()), strict=True)
    window.resize(*(min(max(side, minimum), most) for side, minimum, most in limits))
    # The title bar would push the status bar off a small screen.
    if preferences.maximised or window.height() > screen.height() - _FRAME_HEIGHT:
        window.setWindowState(Qt.WindowState.WindowMaximized)
    # The spheres start roughly where they will be once the panels appear.
    side, bottom = window.dock_layouts.default_sizes()
    window.canvas.column.setContentsMargins(0, _BARS_ABOVE, side, bottom + _BAR_BELOW)
    workspace.collect()
    window.show()
    return window


def wait_for_photographs(window: MainWindow) -> None:
    """Handle events until the photographs are on screen, or for a short while if they are slow to open."""
    loop = QEventLoop()

    def quit_if_open() -> None:
        if window.workspace.state[Activity].task(OPEN) is None:
            loop.quit()

    window.canvas.spheres.frame_shown.connect(quit_if_open)
    QTimer.singleShot(_MAX_WAIT_MS, loop, loop.quit)
    loop.exec()
    window.canvas.spheres.frame_shown.disconnect(quit_if_open)


@derived(lambda state: state[Inputs].unpainted)
def _initial_views(image_pair: StereoPair | None) -> tuple[InitialView, InitialView] | None:
    return initial_views_of(image_pair.left, image_pair.right) if image_pair else None


def _image_scene(state: State) -> SceneFields:
    image_pair = state[Inputs].image_pair
    if image_pair is None:
        return {"empty_text": "Opening…"} if state[Activity].task(OPEN) else {}
    return {
        "left": image_pair.left.image,
        "right": image_pair.right.image,
        "pose": image_pair.pose,
        "initial_views": _initial_views(state),
        "left_label": _label("Left", image_pair.left),
        "right_label": _label("Right", image_pair.right),
    }


def _label(side: str, view: View) -> str:
    return f"{side} · {view.path.name}" if view.path else side


def _colour_scene(state: State) -> SceneFields:
    theme = theme_of(state)
    return {"colours": Colours(theme.canvas, theme.text, theme.muted)}


def initial_views_of(*views: View) -> tuple[InitialView, InitialView] | None:
    """None for whole panoramas."""
    if all(view.share == 1 and view.upright is None for view in views):
        return None
    return _initial_view(views[0]), _initial_view(views[1])


def _initial_view(view: View) -> InitialView:
    axes, outline = np.eye(3) if view.upright is None else view.upright, view.image.outline
    if ordinary := _ordinary_view(view, axes):
        return ordinary
    rays = pixel_rays(Equirectangular(*outline.shape[::-1]))[outline > 0]
    if not len(rays):
        return InitialView(axes, axes[:, 2], 1.0)
    middle = unit(np.hypot(rays[:, 0], rays[:, 2]) @ rays)
    if view.share > _WIDE_COVERAGE or (rays @ middle).max() < np.cos(0.1):
        # The centre of a mirror camera's view is its blind spot, so look ahead, at the scene's mean
        # elevation.
        return InitialView(axes, axes @ ray_from_lonlat(0, -np.arcsin(np.mean(rays @ axes[:, 1]))), 1.0)
    return InitialView(
        axes, middle, _PANE_FILL / np.sin(np.arccos(np.clip((rays @ middle).min(), 0, 0.9999)))
    )


def _ordinary_view(view: View, axes: Array) -> InitialView | None:
    """None for a wide lens. Masks do not count, so that what they cover can still be seen."""
    camera = view.camera
    steps = (np.linspace(0, side - 1, _BOUNDS_SAMPLES) for side in (camera.width, camera.height))
    rays = camera.ray_from_pixel(np.stack(np.meshgrid(*steps), axis=-1)) @ axes
    rays = rays[np.isfinite(rays).all(axis=-1)]
    if not len(rays) or rays[:, 2].min() < np.cos(_ORDINARY_RADIUS):
        return None
    lon, lat = lonlat_from_ray(rays)
    bounds = Box(lon.min(), -lat.max(), lon.max(), -lat.min())
    middle = ray_from_lonlat(bounds.centre[0], -bounds.centre[1])
    radius = np.linalg.norm(np.cross(rays, middle), axis=-1).max()
    return (
        InitialView(axes, axes @ middle, _PANE_FILL / radius, bounds)
        if bounds.width * bounds.height
        else None
    )
