"""The pairs on the spheres: which set shows, how it is coloured, and selecting one."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QToolButton

from stereoviz.gui.controls import switch
from stereoviz.gui.marks import marks_and_legend
from stereoviz.gui.panel import label, tooltip, watch
from stereoviz.gui.spheres.scene import NO_ROW
from stereoviz.gui.window import Window
from stereoviz.workspace.colouring import Colouring, colour_by, offered_quantities
from stereoviz.workspace.matching import Matching
from stereoviz.workspace.quantities import QUANTITIES, VERDICT
from stereoviz.workspace.selection import Selection, select, select_clear_pair, selected_index
from stereoviz.workspace.showing import PairSet, Showing, count_of, show_pair_set, shown_pairs
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

_SETS: dict[PairSet, str] = {
    "paper": "All of MVMP's pairs as the paper places them: both patches look in the same direction.",
    "guided": "All of MVMP's pairs when the right patch is first sought along the epipolar circle.",
    "verified": "The guided pairs that align well and have no rival, refined. These are the ones to trust.",
}


def install(window: Window) -> None:
    workspace = window.workspace
    sets = switch([_add_set(window, pair_set) for pair_set in _SETS])
    # Room for the counts, so that the rest of the toolbar stays put as they grow.
    for each in sets.findChildren(QToolButton):
        each.setMinimumWidth(each.fontMetrics().horizontalAdvance(f"{each.text()} 00,000") + 20)
    window.toolbar.addWidget(sets)
    window.menu("Pairs").addSeparator()
    window.toolbar.addSeparator()
    window.toolbar.addWidget(label("Colour by ", "muted"))
    window.toolbar.addWidget(_colour_choice(workspace))
    window.add_action("Pairs", "Select a &clear pair", select_clear_pair, enabled=shown_pairs)
    window.add_action(
        "Pairs",
        "Select &none",
        partial(select, index=None),
        enabled=lambda state: selected_index(state) is not None,
    )
    window.stage.add_scene_part(_marks)
    window.stage.spheres.picked.connect(lambda row: select(workspace, None if row == NO_ROW else row))
    watch(window, workspace, lambda state: state[Selection], lambda _: _turn_to_selection(window))


def _add_set(window: Window, pair_set: PairSet) -> QAction:
    name = pair_set.capitalize()
    action = window.add_action(
        "Pairs",
        f"&{name}",
        partial(show_pair_set, pair_set=pair_set),
        shortcut=f"Ctrl+{list(_SETS).index(pair_set) + 1}",
        tip=_SETS[pair_set],
        checked=lambda state: state[Showing].pair_set == pair_set,
    )
    watch(
        action,
        window.workspace,
        partial(count_of, pair_set=pair_set),
        lambda count: action.setIconText(name if count is None else f"{name} {count:,}"),
    )
    return action


def _colour_choice(workspace: Workspace) -> QComboBox:
    choices = {key: (quantity.name, quantity.meaning) for key, quantity in QUANTITIES.items()}
    choices[VERDICT] = ("Verdict", "Whether a pair was verified, or why it was rejected.")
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

    watch(box, workspace, offered_quantities, offer)
    watch(box, workspace, colour_by, show)
    box.activated.connect(lambda: workspace.update(Colouring, by=box.currentData()))
    return box


def _marks(state: State) -> dict[str, Any]:
    if not state[Showing].atoms and state[Showing].projection != "3d":
        return {}
    (marks, legend), index = marks_and_legend(state), selected_index(state)
    return {
        "marks": marks,
        "legend": legend,
        "selected": NO_ROW if index is None else index,
        "function": state[Matching].dictionary.function,
    }


def _turn_to_selection(window: Window) -> None:
    shown, index = shown_pairs(window.workspace.state), selected_index(window.workspace.state)
    if shown is not None and index is not None:
        window.stage.spheres.turn_to(shown.pairs.left.ray[index], shown.right.ray[index])
