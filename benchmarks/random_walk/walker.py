"""A seeded random walk over the real window, which notes every exception, warning, hang and stale result.

The seed fixes the choices but not how far a job has come, so a fault is reported with its last steps.
"""

import logging
import random
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.random_walk import invariants
from benchmarks.random_walk.moves import Moves
from stereoviz.gui.shell.window import MainWindow
from stereoviz.io import atomic
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.learning.control import change_learn_settings
from stereoviz.workspace.learning.evaluation import EvaluationState
from stereoviz.workspace.learning.state import LEARN, LearningState
from stereoviz.workspace.matching.state import MatchingState, change_match_settings

_ROWS, _MAX_ROWS = 96, 128
_SMALL_BATCHES = {"patches": 8, "held_out": 8, "iterations": 4}
_PAUSES_MS = (0, 0, 0, 30, 30, 100)
_SHARE_OF_RESTS = 0.06
_REPORTED_STEPS = 12
_FAILING_AFTER_BYTES = 9


class Walker:
    """`faults` maps each fault to the steps that first led to it. A job hangs after `timeout` seconds."""

    def __init__(self, window: MainWindow, dataset: Path, folder: Path, seed: int) -> None:
        self.steps: list[str] = []
        self.faults: dict[str, list[str]] = {}
        self.steps_while_busy = self.failed_writes = 0
        self.timeout = 200.0
        self._window, self._rng = window, random.Random(seed)
        self.moves = Moves(window, dataset, folder, self._rng)
        with self._noting_faults():
            self._keep_jobs_small()
            self.moves.open_first()
        self.rest()

    def walk(self, steps: int) -> None:
        for _ in range(steps):
            with self._noting_faults():
                self._step()
            if self._rng.random() < _SHARE_OF_RESTS:
                self.rest()

    def walk_with_failing_writes(self, steps: int) -> None:
        """Save and export often while the system lets no file grow. No earlier file may change."""
        import resource

        before, limits = self._files_at_rest(), resource.getrlimit(resource.RLIMIT_FSIZE)
        with (
            patch.object(atomic, "_why_unwritable", wraps=atomic._why_unwritable) as failures,
            patch.dict(self.moves.weights, {self.moves.writing_item: 60}),
        ):
            resource.setrlimit(resource.RLIMIT_FSIZE, (_FAILING_AFTER_BYTES, limits[1]))
            try:
                self.walk(steps)
                after = self._files_at_rest()
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        self.failed_writes += failures.call_count
        if changed := {name for name, _ in before.items() ^ after.items()}:
            self._note(f"Failed writes changed or left these files: {', '.join(sorted(changed))}.")

    def rest(self) -> None:
        """Wait for every job but learning, which goes at the pace of a viewer, and check the outcome."""
        deadline = time.monotonic() + self.timeout
        with self._noting_faults():
            while waiting := [task.kind for task in self._tasks() if task.kind != LEARN]:
                if time.monotonic() > deadline:
                    self._note(f"These jobs hang: {', '.join(waiting)}.")
                    self._window.workspace.cancel(*waiting)
                self._pass(10)
            for fault in invariants.broken_at_rest(self._window):
                self._note(fault)

    def close_dialogs(self) -> None:
        while dialog := QApplication.activeModalWidget():
            dialog.reject()

    def _files_at_rest(self) -> dict[str, int]:
        """A cancelled job removes its temporary file only when its thread ends."""
        self.rest()
        if not all(thread.join(self.timeout) for thread in self._window.workspace._cancelled_threads):
            self._note("A cancelled job does not end.")
        return self.moves.written_files()

    def _step(self) -> None:
        moves, rng, busy = self.moves, self._rng, bool(self._tasks())
        self.steps.append("(the step that raised)")
        done = moves.answer_dialog()
        while not done:
            done = rng.choices(list(moves.weights), list(moves.weights.values()))[0]()
        self.steps[-1] = done
        self.steps_while_busy += busy
        self._keep_jobs_small()
        self._pass(rng.choice(_PAUSES_MS))

    def _tasks(self) -> tuple:
        return self._window.workspace.state[Activity].tasks

    def _keep_jobs_small(self) -> None:
        workspace = self._window.workspace
        if workspace.state[MatchingState].settings.rows > _MAX_ROWS:
            change_match_settings(workspace, rows=_ROWS)
        settings = workspace.state[LearningState].settings
        if any(getattr(settings, name) > 2 * value for name, value in _SMALL_BATCHES.items()):
            change_learn_settings(workspace, **_SMALL_BATCHES)
        if (curves := workspace.state[EvaluationState].settings).patches > _SMALL_BATCHES["patches"]:
            workspace.update(EvaluationState, settings=replace(curves, patches=8, rows=_MAX_ROWS))

    def _pass(self, milliseconds: int) -> None:
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for fault in invariants.broken(self._window):
            self._note(fault)

    def _note(self, fault: str) -> None:
        self.faults.setdefault(fault, self.steps[-_REPORTED_STEPS:])

    def _note_error(self, error: BaseException) -> None:
        self._note("".join(traceback.format_exception(error)))

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        """Qt's callbacks and the jobs report to the hooks, and vispy's callbacks to its log."""
        handler = logging.Handler(logging.WARNING)
        handler.emit = lambda record: self._note(f"vispy: {record.getMessage()}")
        with ExitStack() as stack:
            stack.enter_context(patch.object(sys, "excepthook", lambda _, error, __: self._note_error(error)))
            for owner, hook in ((sys, "unraisablehook"), (threading, "excepthook")):
                stack.enter_context(patch.object(owner, hook, lambda call: self._note_error(call.exc_value)))
            stack.enter_context(
                patch.object(
                    warnings, "showwarning", lambda *told: self._note(warnings.formatwarning(*told[:4]))
                )
            )
            logging.getLogger("vispy").addHandler(handler)
            stack.callback(logging.getLogger("vispy").removeHandler, handler)
            try:
                yield
            except Exception as error:
                self._note_error(error)
