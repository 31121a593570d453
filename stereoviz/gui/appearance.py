"""Switching between the light and the dark theme."""

from typing import Any

from stereoviz.gui.spheres.scene import Colours
from stereoviz.gui.theme import theme_of
from stereoviz.gui.window import Window
from stereoviz.workspace.appearance import Appearance
from stereoviz.workspace.state import State


def install(window: Window) -> None:
    window.stage.add_scene_part(_colours)
    window.add_action(
        "View",
        "&Dark theme",
        lambda workspace: workspace.update(Appearance, dark=not workspace.state[Appearance].dark),
        checked=lambda state: state[Appearance].dark,
    )


def _colours(state: State) -> dict[str, Any]:
    theme = theme_of(state)
    return {"colours": Colours(theme.stage, theme.text, theme.muted)}
