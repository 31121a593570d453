"""The View menu: the four view modes, the image layer under the atoms, and the overlays."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton

from stereoviz.gui.canvas.panel import ScenePriority
from stereoviz.gui.canvas.scene import SceneFields
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.views.strip_3d import Strip3D, scene_3d
from stereoviz.gui.views.viewpoint import follow_viewpoint
from stereoviz.gui.widgets.controls import action_switch, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import load_icon, theme_of
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.depth.state import can_map_depth, map_depth
from stereoviz.workspace.matching.selection import selected_index
from stereoviz.workspace.views.layers import LAYER, Layer, LayerState, layer_images, layer_inputs, show_layer
from stereoviz.workspace.views.options import DisplayOptions, Glide, ViewMode

_MENU = "View"
_VIEWS: dict[ViewMode, tuple[str, str]] = {
    "globe": ("&Globe", "Each photograph as a sphere"),
    "inside": ("&Inside", "From each camera's position, as in a panorama viewer"),
    "flat": ("&Flat", "Each whole panorama at once"),
    "3d": ("&3D", "The textured surface, with the atoms and both cameras"),
}
_LAYERS: dict[Layer, tuple[str, str]] = {
    "photograph": ("&Photograph", "the images as they were opened"),
    "whitened": ("W&hitened image", "the patches as the pursuit sees them"),
    "reconstruction": ("Re&construction", "all the atoms that MVMP chose"),
    "residue": ("R&esidual", "the whitened image minus the reconstruction"),
    "depth": ("&Depth", "the distance along each ray"),
}
_OVERLAYS = {
    "waveforms": ("Atoms as &waveforms", "W", "Draw each atom's waveform instead of an ellipse."),
    "fan": ("F&an of epipolar circles", "F", "Corresponding atoms lie on the same circle of the fan."),
    "lines": ("Connecting &lines", "", "Connect a few dozen correspondences across the spheres."),
    "follow_pointer": (
        "Epipolar circle of the p&ointer",
        "",
        "Pointing at one sphere draws that ray's epipolar circle on the other.",
    ),
    "isolated": ("I&solate the selection", "I", "Draw only the selected correspondence."),
}


def install(window: MainWindow) -> None:
    window.toolbar.addWidget(action_switch([_add_view(window, view_mode) for view_mode in _VIEWS]))
    window.menu(_MENU).addSeparator()
    layers = [_add_layer(window, layer) for layer in _LAYERS]
    window.menu(_MENU).addSeparator()
    atoms = _add_toggle(window, "atoms", "Ato&ms", "", "Turn them off to see the layer alone.")
    overlays = [_add_toggle(window, name, *words) for name, words in _OVERLAYS.items()]
    window.menu(_MENU).addSeparator()
    tip = "Rotate both spheres together, related by the pose, or each on its own."
    linked = _add_toggle(window, "linked", "Ro&tate the spheres together", "Ctrl+T", tip)
    window.add_action(_MENU, "&Reset the view", lambda _: _reset_view(window), shortcut="Ctrl+0")
    tip = "Continue after Cancel, or try again after an error."
    window.add_action(_MENU, "Map the depth agai&n", map_depth, tip=tip, enabled=can_map_depth)
    window.toolbar.addWidget(_layers_button(window, layers, [atoms, *overlays], [linked]))
    window.toolbar.addSeparator()
    follow_viewpoint(window)
    window.canvas.add_scene_part(_options_scene)
    window.canvas.add_scene_part(_layer_scene, ScenePriority.IMAGE_LAYER)
    window.canvas.add_scene_part(scene_3d, ScenePriority.IMAGE_LAYER)
    window.canvas.column.addWidget(Strip3D(window.workspace))


def _reset_view(window: MainWindow) -> None:
    window.workspace.put(Glide())
    window.canvas.spheres.reset_view()


def _add_view(window: MainWindow, view_mode: ViewMode) -> QAction:
    (name, meaning), key = _VIEWS[view_mode], str(list(_VIEWS).index(view_mode) + 1)
    return window.add_action(
        _MENU,
        name,
        lambda workspace: workspace.update(DisplayOptions, projection=view_mode),
        shortcut=key,
        tip=f"{meaning} ({key}).",
        checked=lambda state: state[DisplayOptions].projection == view_mode,
    )


def _add_layer(window: MainWindow, layer: Layer) -> QAction:
    name, meaning = _LAYERS[layer]
    return window.add_action(
        _MENU,
        name,
        partial(show_layer, layer=layer),
        shortcut=f"Shift+{list(_LAYERS).index(layer) + 1}",
        tip=f"Show {meaning}.",
        checked=lambda state: state[LayerState].layer == layer,
    )


def _add_toggle(window: MainWindow, name: str, text: str, shortcut: str, tip: str) -> QAction:
    def is_on(state: State) -> bool:
        return getattr(state[DisplayOptions], name)

    return window.add_action(
        _MENU,
        text,
        lambda workspace: workspace.update(DisplayOptions, **{name: not is_on(workspace.state)}),
        shortcut=shortcut,
        tip=tip,
        checked=is_on,
    )


def _layers_button(window: MainWindow, *groups: list[QAction]) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setAccessibleName("Layers")
    button.setToolTip(tooltip("Layers: what is drawn under and over the atoms."))
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
    button.setIconSize(window.toolbar.iconSize())
    menu = QMenu(button, toolTipsVisible=True)
    for group in groups:
        menu.addActions(group)
        menu.addSeparator()
    button.setMenu(menu)
    watch(button, window.workspace, theme_of, lambda now: button.setIcon(load_icon("layers", now.text)))
    return button


def _options_scene(state: State) -> SceneFields:
    options = state[DisplayOptions]
    fields = SceneFields(
        view_mode=options.projection,
        linked=options.linked,
        waveforms=options.waveforms,
        fan=options.fan,
        lines=options.lines,
        follow_pointer=options.follow_pointer,
        isolated=options.isolated,
    )
    if options.isolated and selected_index(state) is not None:
        fields["caption"] = "Only the selected correspondence is drawn. Press I for all."
    return fields


def _layer_scene(state: State) -> SceneFields:
    """The 3D view always shows the photograph."""
    layer = state[LayerState].layer
    if layer in ("photograph", "depth") or state[DisplayOptions].projection == "3d":
        return {}
    name, meaning = _LAYERS[layer][0].replace("&", ""), _LAYERS[layer][1]
    if images := layer_images(state):
        return {"left": images[0], "right": images[1], "caption": f"{name}: {meaning}"}
    if layer_inputs(state) is None:
        return {"caption": f"{name}: it appears once matching has finished"}
    return {
        "caption": f"{name}: {'drawing…' if state[Activity].task(LAYER) else 'choose it again to draw it'}"
    }
