"""The strip under the spheres with which a run ends: its verdict, and what to do with it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton

from stereoviz.gui.widgets.controls import button, label, row, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import DARK, load_icon
from stereoviz.workspace.approximation.state import show_approximation, shown_mode
from stereoviz.workspace.coding.state import in_coding_layout
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.cursor import move_cursor
from stereoviz.workspace.learning.runs import match_with_learned
from stereoviz.workspace.learning.scoring import Scoring, hide_verdict, verdict_text
from stereoviz.workspace.learning.state import learned_run
from stereoviz.workspace.matching.state import MatchingState


class VerdictStrip(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("level", "notice")
        self.sentence = label(wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        compare = button(
            "Compare",
            partial(show_approximation, workspace, "run"),
            "Draw the spheres with the first and the last dictionary, either side of a divider.",
        )
        use = button("Use it", partial(_use, workspace), "Match this image pair with the learned dictionary.")
        closer = QToolButton()
        closer.setToolTip(tooltip("Dismiss. The Learn menu brings it back."))
        closer.setIcon(load_icon("close", DARK.muted))
        closer.setAccessibleName("Dismiss the verdict")
        closer.clicked.connect(lambda: hide_verdict(workspace))
        layout = row(self.sentence, compare, use, closer, stretch={0: 1})
        layout.setContentsMargins(10, 3, 3, 3)
        self.setLayout(layout)
        watch(self, workspace, _shown_text, self._show)
        watch(self, workspace, _can_use, use.setEnabled)

    def _show(self, text: str) -> None:
        self.sentence.setText(text)
        self.setVisible(bool(text))


def _shown_text(state: State) -> str:
    covered = shown_mode(state) or in_coding_layout(state)
    return verdict_text(state) if state[Scoring].verdict_shown and not covered else ""


def _can_use(state: State) -> bool:
    entry = learned_run(state)
    return entry is not None and entry.run.dictionary is not state[MatchingState].dictionary


def _use(workspace: Workspace) -> None:
    """The verdict is about the last iteration, wherever the cursor is."""
    with workspace.batch():
        move_cursor(workspace, None)
        match_with_learned(workspace)
        hide_verdict(workspace)
