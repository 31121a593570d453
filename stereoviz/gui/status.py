"""The status line: what is on show, where the pose is from, and each running job with its Cancel."""

import numpy as np
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QToolButton, QWidget

from stereoviz.gui.controls import row
from stereoviz.gui.panel import label, watch
from stereoviz.gui.theme import theme_of
from stereoviz.gui.window import Window
from stereoviz.workspace.matching import is_matching
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import Posing, pose_in_use
from stereoviz.workspace.showing import (
    Showing,
    shown_is_out_of_date,
    shows_rejected,
    unfiltered_pairs,
)
from stereoviz.workspace.shown import Shown
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Activity, Task, Workspace

_NOUNS = {"paper": "same-centre pairs", "guided": "guided pairs", "verified": "verified pairs"}


def install(window: Window) -> None:
    summary = label(role="muted")
    summary.setObjectName("Summary")
    summary.setIndent(8)
    summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    watch(summary, window.workspace, summary_line, summary.setText)
    bar = window.statusBar()
    bar.setSizeGripEnabled(False)
    line = bar.fontMetrics().height()
    watch(
        bar, window.workspace, theme_of, lambda theme: bar.setFixedHeight(round(line * theme.emphasis) + 10)
    )
    # Permanent, as the menus' empty status tips would hide anything else.
    bar.addPermanentWidget(summary, 1)
    bar.addPermanentWidget(_Tasks(window.workspace))


def summary_line(state: State) -> str:
    if state[Opened].pair is None:
        return "Nothing is open"
    return " · ".join(part for part in (_count(state), _pose_source(state), _median_error(state)) if part)


def _count(state: State) -> str:
    shown, pair_set = unfiltered_pairs(state), state[Showing].pair_set
    if shown is None:
        return "No pairs yet"
    mixed = pair_set == "verified" and shows_rejected(state)
    count = f"{len(shown.rows):,} {'verified and rejected pairs' if mixed else _NOUNS[pair_set]}"
    if shown_is_out_of_date(state):
        return f"{count}, out of date"
    if shown.match.complete:
        return count
    return f"{count} so far" if is_matching(state) else f"{count}, stopped early"


def _pose_source(state: State) -> str:
    posing, pose = state[Posing], pose_in_use(state)
    if pose is None:
        return "no pose"
    source = f"estimated from {posing.support.inliers:,} matches" if posing.support else posing.source
    return f"{'rotation-only pose' if pose.rotation_only else 'pose'} {source}"


@derived(unfiltered_pairs)
def _median_error(shown: Shown | None) -> str:
    if shown is None or not len(shown.rows):
        return ""
    return f"median epipolar error {np.degrees(np.median(shown.error)):.2f}°"


class _Tasks(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._meters: dict[str, _Meter] = {}
        self._row = row(spacing=12)
        self.setLayout(self._row)
        watch(self, workspace, lambda state: state[Activity].tasks, self._show)

    def _show(self, tasks: tuple[Task, ...]) -> None:
        running = {task.kind: task for task in tasks if not task.quiet}
        for kind, task in running.items():
            if kind not in self._meters:
                self._meters[kind] = _Meter(self._workspace, kind)
                self._row.insertWidget(0, self._meters[kind])
                self._meters[kind].show()
            self._meters[kind].show_task(task)
        for kind in self._meters.keys() - running.keys():
            self._meters[kind].hide()
            self._meters.pop(kind).deleteLater()


class _Meter(QWidget):
    def __init__(self, workspace: Workspace, kind: str) -> None:
        super().__init__()
        self._stage = label()
        self._stage.setMaximumWidth(320)
        self._bar = QProgressBar(textVisible=False, maximum=100)
        self._bar.setFixedWidth(80)
        cancel = QToolButton()
        cancel.setText("Cancel")
        cancel.setObjectName(f"Cancel {kind}")
        cancel.clicked.connect(lambda: workspace.cancel(kind))
        self.setLayout(row(self._stage, self._bar, cancel))

    def show_task(self, task: Task) -> None:
        self._stage.setText(f"{task.stage} (paused)" if task.paused else task.stage)
        if (percent := round(100 * task.fraction)) != self._bar.value():
            # It would otherwise repaint at once, and the spheres with it, in the midst of a change of state.
            self._bar.setUpdatesEnabled(False)
            self._bar.setValue(percent)
            self._bar.setUpdatesEnabled(True)
