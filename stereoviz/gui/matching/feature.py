"""Correspondences on the spheres: which set is displayed, how it is coloured, and selecting one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QToolButton

from stereoviz.gui.canvas.scene import NO_ROW, SceneFields
from stereoviz.gui.matching.marks import marks_and_legend
from stereoviz.gui.matching.settings_panel import add_settings_panel
from stereoviz.gui.matching.table_panel import add_table
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import action_switch, label, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import (
    Colouring,
    available_quantities,
    colour_by,
    count_of,
    show_correspondence_set,
    shown_correspondences,
)
from stereoviz.workspace.matching.quantities import QUANTITIES, VERDICT
from stereoviz.workspace.matching.selection import (
    Selection,
    select,
    select_clear_correspondence,
    selected_index,
)
from stereoviz.workspace.matching.state import MatchingState
from stereoviz.workspace.views.options import CorrespondenceSet, DisplayOptions

_SETS: dict[CorrespondenceSet, tuple[str, str]] = {
    "paper": (
        "Same centre (paper)",
        "All of MVMP's correspondences with the paper's placement, where both patches face the same "
        "direction.",
    ),
    "guided": ("Guided", "All of MVMP's correspondences when the estimated surface places the right patch."),
    "verified": (
        "Verified",
        "The guided correspondences that pass every check, at refined positions. These are the ones to "
        "trust.",
    ),
}


def install(window: MainWindow) -> None:
    workspace = window.workspace
    sets = action_switch([_add_set(window, pair_set) for pair_set in _SETS])
    # Room for the counts, so that the rest of the toolbar does not move as they grow.
    for each in sets.findChildren(QToolButton):
        each.setMinimumWidth(each.fontMetrics().horizontalAdvance(f"{each.text()} 00,000") + 14)
    window.toolbar.addWidget(sets)
    window.menu("Correspondences").addSeparator()
    window.toolbar.addSeparator()
    window.toolbar.addWidget(label("Colour by ", "muted"))
    window.toolbar.addWidget(_colour_choice(workspace))
    window.add_action(
        "Correspondences",
        "Select a &clear example",
        select_clear_correspondence,
        enabled=shown_correspondences,
    )
    window.add_action(
        "Correspondences",
        "Select &none",
        partial(select, index=None),
        enabled=lambda state: selected_index(state) is not None,
    )
    window.canvas.add_scene_part(_marks_scene)
    window.canvas.spheres.picked.connect(lambda row: select(workspace, None if row == NO_ROW else row))
    watch(window, workspace, lambda state: state[Selection], lambda _: _look_at_selection(window))
    add_settings_panel(window)
    add_table(window)


def _add_set(window: MainWindow, pair_set: CorrespondenceSet) -> QAction:
    name, tip = _SETS[pair_set]
    action = window.add_action(
        "Correspondences",
        f"&{name}",
        partial(show_correspondence_set, pair_set=pair_set),
        shortcut=f"Ctrl+{list(_SETS).index(pair_set) + 1}",
        tip=tip,
        checked=lambda state: state[DisplayOptions].pair_set == pair_set,
    )
    watch(
        action,
        window.workspace,
        partial(count_of, pair_set=pair_set),
        lambda count: action.setIconText(name if count is None else f"{name} {count:,}"),
    )
    return action


def _colour_choice(workspace: Workspace) -> QComboBox:
    choices = {key: (quantity.short_name, quantity.meaning) for key, quantity in QUANTITIES.items()}
    choices[VERDICT] = ("Verdict", "Whether a correspondence was verified, or why it was rejected.")
    box = QComboBox()
    box.setObjectName("Colour by")
    box.setAccessibleName("Colour by")
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)

    def offer(keys: tuple[str, ...]) -> None:
        box.clear()
        for key in (*keys, VERDICT):
            box.addItem(choices[key][0], key)
            box.setItemData(box.count() - 1, tooltip(choices[key][1]), Qt.ItemDataRole.ToolTipRole)
        show(colour_by(workspace.state))

    def show(by: str) -> None:
        box.setCurrentIndex(box.findData(by))
        box.setToolTip(tooltip(choices[by][1]))

    watch(box, workspace, available_quantities, offer)
    watch(box, workspace, colour_by, show)
    box.activated.connect(lambda: workspace.update(Colouring, by=box.currentData()))
    return box


def _marks_scene(state: State) -> SceneFields:
    if not state[DisplayOptions].atoms:
        return {}
    (marks, legend), index = marks_and_legend(state), selected_index(state)
    return {
        "marks": marks,
        "legend": legend,
        "selected": NO_ROW if index is None else index,
        "function": state[MatchingState].dictionary.function,
    }


def _look_at_selection(window: MainWindow) -> None:
    shown, index = shown_correspondences(window.workspace.state), selected_index(window.workspace.state)
    if shown is not None and index is not None:
        window.canvas.spheres.look_at(shown.correspondences.left.ray[index], shown.right.ray[index])
