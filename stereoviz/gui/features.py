"""The list of the window's features. Each has an `install(window)`; the toolbar fills in this order."""

from stereoviz.gui import appearance
from stereoviz.gui.window import Window
from stereoviz.workspace.workspace import Workspace

FEATURES = (
    appearance.install,
)  # fmt: skip


def new_window(workspace: Workspace) -> Window:
    window = Window(workspace)
    for install in FEATURES:
        install(window)
    return window
