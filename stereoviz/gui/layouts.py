"""The Window menu: the named layouts, every panel, and the way back."""

from functools import partial

from stereoviz.gui.panel import watch
from stereoviz.gui.window import Window
from stereoviz.workspace.appearance import Appearance, show_layout
from stereoviz.workspace.state import State

_KEYS = ("F2", "F3", "F4")


def install(window: Window) -> None:
    """Install it after every feature that has a panel."""
    menu, arrangement = window.menu("Window"), window.arrangement
    for index, layout in enumerate(arrangement.layouts):
        window.add_action(
            "Window",
            f"{layout} layout",
            partial(show_layout, layout=layout),
            shortcut=_KEYS[index] if index < len(_KEYS) else "",
            checked=partial(_is_on_show, layout),
        )
    menu.addSeparator()
    menu.addActions([dock.toggleViewAction() for dock in window.docks.values()])
    menu.addSeparator()
    window.add_action(
        "Window",
        "&Reset this layout",
        lambda _: arrangement.reset(),
        tip="Put its panels back where they were at first.",
    )
    watch(window, window.workspace, lambda state: state[Appearance].layout, arrangement.switch_to)


def _is_on_show(layout: str, state: State) -> bool:
    return state[Appearance].layout == layout
