"""The list of the window's features. Each has an `install(window)`; the toolbar fills in this order."""

from stereoviz.gui import (
    appearance,
    banner,
    escape,
    help,
    layouts,
    match_settings,
    opening,
    pairs,
    presenting,
    status,
    views,
)
from stereoviz.gui.compress import feature as compress
from stereoviz.gui.dataset import panel as dataset
from stereoviz.gui.editing import menu as editing
from stereoviz.gui.editing import recent, saving
from stereoviz.gui.export import dialog as export
from stereoviz.gui.export import pairs as pair_export
from stereoviz.gui.first_frame import bare_window
from stereoviz.gui.inspector import panel as inspector
from stereoviz.gui.learning import feature as learning
from stereoviz.gui.lenses import dialog as lenses
from stereoviz.gui.pose import menu as pose
from stereoviz.gui.table import panel as table
from stereoviz.gui.window import Window
from stereoviz.workspace.workspace import Workspace

FEATURES = (
    opening.install,
    dataset.install_menu,
    recent.install,
    lenses.install,
    views.install,
    pairs.install,
    inspector.install,
    pose.install,
    match_settings.install,
    learning.install,
    editing.install,
    escape.install,
    saving.install,
    pair_export.install,
    export.install,
    status.install,
    editing.install_tally,
    table.install,
    dataset.install,
    compress.install,
    # Features that have panels go above this line.
    layouts.install,
    appearance.install,
    presenting.install,
    help.install,
    banner.install,
    opening.install_quit,
)


def install_features(window: Window) -> Window:
    for install in FEATURES:
        install(window)
    return window


def new_window(workspace: Workspace) -> Window:
    return install_features(bare_window(workspace))
