"""The four views, the layer under the atoms, and what is drawn over it."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton

from stereoviz.gui import theme
from stereoviz.gui.controls import switch
from stereoviz.gui.panel import tooltip, watch
from stereoviz.gui.spheres.scene import Projection
from stereoviz.gui.window import Window
from stereoviz.workspace.layers import LAYER, Layer, Layers, layer_images, layer_recipe, show_layer
from stereoviz.workspace.selection import selected_index
from stereoviz.workspace.showing import Showing
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity

_MENU = "View"
_VIEWS: dict[Projection, tuple[str, str]] = {
    "globe": ("&Globe", "Each photograph as a sphere"),
    "inside": ("&Inside", "From each camera's place, as in a panorama viewer"),
    "flat": ("&Flat", "Each whole panorama at once"),
    "3d": ("&3D", "The triangulated points and both cameras"),
}
_LAYERS: dict[Layer, tuple[str, str]] = {
    "photograph": ("&Photograph", "the images as they were opened"),
    "whitened": ("W&hitened image", "the patches as the pursuit sees them"),
    "reconstruction": ("Re&construction", "all the atoms that MVMP chose"),
    "residue": ("R&esidue", "what the atoms leave of the whitened image"),
}
_OVERLAYS = {
    "waveforms": ("Atoms as &waveforms", "W", "Draw each atom's real shape in place of an ellipse."),
    "fan": ("F&an of epipolar circles", "F", "Partners lie on the same circle of the fan."),
    "lines": ("&Lines between partners", "", "Join a few dozen pairs across the spheres."),
    "follow_pointer": (
        "Circle of the p&ointer",
        "",
        "Pointing at one sphere draws that ray's epipolar circle on the other.",
    ),
    "isolated": ("I&solate the selection", "I", "Draw the selected pair alone."),
}


def install(window: Window) -> None:
    window.toolbar.addWidget(switch([_add_view(window, projection) for projection in _VIEWS]))
    window.menu(_MENU).addSeparator()
    layers = [_add_layer(window, layer) for layer in _LAYERS]
    window.menu(_MENU).addSeparator()
    atoms = _add_toggle(window, "atoms", "Ato&ms", "", "Turn them off to see the layer alone.")
    overlays = [_add_toggle(window, name, *words) for name, words in _OVERLAYS.items()]
    window.menu(_MENU).addSeparator()
    tip = "Turn both spheres together, through the pose, or each on its own."
    linked = _add_toggle(window, "linked", "&Turn the spheres together", "Ctrl+T", tip)
    window.add_action(
        _MENU, "&Reset the view", lambda _: window.stage.spheres.reset_view(), shortcut="Ctrl+0"
    )
    window.toolbar.addWidget(_layers_button(window, layers, [atoms, *overlays], [linked]))
    window.toolbar.addSeparator()
    window.stage.add_scene_part(_settings)
    window.stage.add_scene_part(_layer)


def _add_view(window: Window, projection: Projection) -> QAction:
    (name, meaning), key = _VIEWS[projection], str(list(_VIEWS).index(projection) + 1)
    return window.add_action(
        _MENU,
        name,
        lambda workspace: workspace.update(Showing, projection=projection),
        shortcut=key,
        tip=f"{meaning} ({key}).",
        checked=lambda state: state[Showing].projection == projection,
    )


def _add_layer(window: Window, layer: Layer) -> QAction:
    name, meaning = _LAYERS[layer]
    return window.add_action(
        _MENU,
        name,
        partial(show_layer, layer=layer),
        shortcut=f"Shift+{list(_LAYERS).index(layer) + 1}",
        tip=f"Show {meaning}.",
        checked=lambda state: state[Layers].layer == layer,
    )


def _add_toggle(window: Window, name: str, text: str, shortcut: str, tip: str) -> QAction:
    def is_on(state: State) -> bool:
        return getattr(state[Showing], name)

    return window.add_action(
        _MENU,
        text,
        lambda workspace: workspace.update(Showing, **{name: not is_on(workspace.state)}),
        shortcut=shortcut,
        tip=tip,
        checked=is_on,
    )


def _layers_button(window: Window, *groups: list[QAction]) -> QToolButton:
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
    watch(
        button, window.workspace, theme.theme_of, lambda now: button.setIcon(theme.icon("layers", now.text))
    )
    return button


def _settings(state: State) -> dict[str, Any]:
    showing = state[Showing]
    fields = {name: getattr(showing, name) for name in ("projection", "linked", *_OVERLAYS)}
    if showing.isolated and selected_index(state) is not None:
        fields["caption"] = "Only the selected pair is drawn. Press I for all."
    return fields


def _layer(state: State) -> dict[str, Any]:
    """The 3D view takes its points' colours from the photographs."""
    layer = state[Layers].layer
    if layer == "photograph" or state[Showing].projection == "3d":
        return {}
    name, meaning = _LAYERS[layer][0].replace("&", ""), _LAYERS[layer][1]
    if images := layer_images(state):
        return {"left": images[0], "right": images[1], "caption": f"{name}: {meaning}"}
    if layer_recipe(state) is None:
        return {"caption": f"{name}: it appears once matching has finished"}
    return {
        "caption": f"{name}: {'drawing…' if state[Activity].task(LAYER) else 'choose it again to draw it'}"
    }
