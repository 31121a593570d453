"""The status bar: what is displayed, where the pose is from, and each running job with its Cancel button."""

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel, QProgressBar, QSizePolicy, QToolButton, QWidget

from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import label, row
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Activity, Task, Workspace
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.matching.display import (
    shown_is_out_of_date,
    shows_rejected,
    unfiltered_correspondences,
)
from stereoviz.workspace.matching.quantities import MatchSubset
from stereoviz.workspace.matching.state import is_matching
from stereoviz.workspace.pose.state import PoseState, pose_in_use
from stereoviz.workspace.views.options import DisplayOptions

_SEPARATOR = " · "
_MAX_STAGE_CHARACTERS = 50
_MIN_SUMMARY_WIDTH = 200
_NOUNS = {
    "paper": "same-centre correspondences",
    "guided": "guided correspondences",
    "verified": "verified correspondences",
}


def add_status_bar(window: MainWindow) -> None:
    summary = _Summary()
    watch(summary, window.workspace, summary_line, summary.show_line)
    bar = window.statusBar()
    bar.setSizeGripEnabled(False)
    line = bar.fontMetrics().height()
    watch(
        bar, window.workspace, theme_of, lambda theme: bar.setFixedHeight(round(line * theme.emphasis) + 10)
    )
    # Permanent widgets, because the menus' empty status tips would hide any others.
    bar.addPermanentWidget(summary, 1)
    bar.addPermanentWidget(_JobList(window.workspace))


def summary_line(state: State) -> str:
    if state[Inputs].image_pair is None:
        return "Nothing is open"
    return _SEPARATOR.join(
        part for part in (_count(state), _pose_source(state), _median_error(state)) if part
    )


def _count(state: State) -> str:
    shown, pair_set = unfiltered_correspondences(state), state[DisplayOptions].pair_set
    if shown is None:
        return "No correspondences yet"
    mixed = pair_set == "verified" and shows_rejected(state)
    count = f"{len(shown.rows):,} {'verified and rejected correspondences' if mixed else _NOUNS[pair_set]}"
    if state[PoseState].unconfirmed:
        count = f"{len(shown.rows):,} unconfirmed correspondences"
    if shown_is_out_of_date(state):
        # It comes first, because running jobs may leave room for only the start of the line.
        return f"Out of date: {count}"
    if shown.match.complete:
        return count
    return f"{count} so far" if is_matching(state) else f"{count}, stopped early"


def _pose_source(state: State) -> str:
    pose_state, pose = state[PoseState], pose_in_use(state)
    if pose is None:
        return "no pose"
    source = pose_state.source
    if pose_state.support and not pose_state.unconfirmed:
        source = f"estimated from {pose_state.support.inliers:,} matches"
    return f"{'rotation-only pose' if pose.rotation_only else 'pose'} {source}"


@derived(unfiltered_correspondences)
def _median_error(shown: MatchSubset | None) -> str:
    if shown is None or not len(shown.rows):
        return ""
    return f"median epipolar error {np.degrees(np.median(shown.error)):.2f}°"


class _Summary(QLabel):
    """Leaves out the last parts of the line when there is no room for them."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        super().__init__(textFormat=Qt.TextFormat.PlainText, indent=8)
        self.setObjectName("Summary")
        self.setProperty("role", "muted")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(_MIN_SUMMARY_WIDTH)

    def show_line(self, line: str) -> None:
        self._parts = line.split(_SEPARATOR)
        self._fit()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._fit()
        return super().event(event)

    def _fit(self) -> None:
        metrics, room, parts = self.fontMetrics(), self.width() - self.indent() - 2, list(self._parts)
        while len(parts) > 1 and metrics.horizontalAdvance(_SEPARATOR.join(parts)) > room:
            parts.pop()
        self.setText(metrics.elidedText(_SEPARATOR.join(parts), Qt.TextElideMode.ElideRight, room))


class _JobList(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._rows: dict[str, _JobProgress] = {}
        self._row = row(spacing=12)
        self.setLayout(self._row)
        watch(self, workspace, lambda state: state[Activity].tasks, self._show)

    def _show(self, tasks: tuple[Task, ...]) -> None:
        running = {task.kind: task for task in tasks if not task.quiet}
        for kind, task in running.items():
            if kind not in self._rows:
                self._rows[kind] = _JobProgress(self._workspace, kind)
                self._row.insertWidget(0, self._rows[kind])
                self._rows[kind].show()
            self._rows[kind].show_task(task)
        for kind in self._rows.keys() - running.keys():
            self._rows[kind].hide()
            self._rows.pop(kind).deleteLater()


class _JobProgress(QWidget):
    def __init__(self, workspace: Workspace, kind: str) -> None:
        super().__init__()
        self._stage = label()
        # Several jobs then share the bar instead of widening the window.
        self._stage.setMinimumWidth(1)
        self._bar = QProgressBar(textVisible=False, maximum=100)
        self._bar.setFixedWidth(80)
        cancel = QToolButton()
        cancel.setText("Cancel")
        cancel.setObjectName(f"Cancel {kind}")
        cancel.clicked.connect(lambda: workspace.cancel(kind))
        self.setLayout(row(self._stage, self._bar, cancel))

    def show_task(self, task: Task) -> None:
        stage = task.stage
        if len(stage) > _MAX_STAGE_CHARACTERS:
            stage = f"{stage[:_MAX_STAGE_CHARACTERS]}…"
        self._stage.setText(f"{stage} (paused)" if task.paused else stage)
        if (percent := round(100 * task.fraction)) != self._bar.value():
            # The bar would otherwise repaint at once, and the spheres with it, in the middle of a change of
            # state.
            self._bar.setUpdatesEnabled(False)
            self._bar.setValue(percent)
            self._bar.setUpdatesEnabled(True)
