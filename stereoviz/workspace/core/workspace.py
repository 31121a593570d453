"""The workspace holds the state and runs the jobs. It knows no feature.

A command is a plain function of a workspace, in its feature's module. Everything here is called from
one thread, which also calls `collect` regularly; jobs never touch the workspace.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.io.atomic import DISK_FULL, is_disk_full
from stereoviz.progress import Job
from stereoviz.workspace.core.feature import Feature, Installed, Rule
from stereoviz.workspace.core.jobs import JobThread, share_heaps
from stereoviz.workspace.core.messages import Message, Messages
from stereoviz.workspace.core.state import State, same

T = TypeVar("T")


@dataclass(frozen=True)
class Task:
    """A running job, as the user sees it. A `quiet` one has no progress bar."""

    kind: str
    stage: str
    fraction: float = 0.0
    paused: bool = False
    quiet: bool = False


@dataclass(frozen=True)
class Activity:
    tasks: tuple[Task, ...] = ()

    def task(self, kind: str) -> Task | None:
        return next((task for task in self.tasks if task.kind == kind), None)


@dataclass
class _Running:
    thread: JobThread
    task: Task
    on_value: Callable[[Any], object] | None
    on_done: Callable[[Any], object] | None
    value: Any = None


class Workspace:
    def __init__(self, seed: int = 0) -> None:
        share_heaps()
        self.seed = seed
        self.state = self._settled = State()
        self._last_selected: dict[Rule, Any] = {}
        self._listeners: list[Callable[[State], object]] = []
        self._running: dict[str, _Running] = {}
        self._cancelled_threads: list[JobThread] = []
        self._depth = 0

    def update(self, kind: type, **changes: Any) -> None:
        """Change some fields of one part of the state."""
        self.put(replace(self.state[kind], **changes))

    def put(self, *parts: object) -> None:
        """Replace some parts of the state, in one transition."""
        with self.batch():
            self.state = self.state.with_parts(*parts)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make several changes as one: rules and listeners see only the outcome."""
        before = self.state
        self._depth += 1
        try:
            yield
            if self._depth == 1:
                self._apply_rules()
        finally:
            self._depth -= 1
            if self._depth == 0 and self.state is not before:
                for listener in list(self._listeners):
                    listener(self.state)

    def install(self, features: Sequence[Feature]) -> None:
        """Features may be installed after images have been opened; they then catch up with the state."""
        with self.batch():
            self.put(*Installed(tuple(features)).fresh_parts(self.state))
            self.update(Installed, features=(*self.state[Installed].features, *features))
            for feature in features:
                self._last_selected |= {rule: rule.select(State()) for rule in feature.rules}
                feature.on_install(self)

    def subscribe(self, listener: Callable[[State], object]) -> Callable[[], None]:
        """Call a listener after every change, until the returned function is called."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def post(self, message: Message) -> None:
        others = tuple(old for old in self.state[Messages].items if old.text != message.text)
        self.put(Messages((*others, message)))

    def dismiss(self, which: Callable[[Message], bool]) -> None:
        self.put(Messages(tuple(message for message in self.state[Messages].items if not which(message))))

    def post_error(self, topic: str, error: InputError) -> None:
        """Report bad input that a command met outside any job."""
        self.post(Message(topic, str(error), "error", error))

    def start(
        self,
        kind: str,
        stage: str,
        make_job: Callable[[], Job[T]],
        *,
        on_value: Callable[[T], object] | None = None,
        on_done: Callable[[T], object] | None = None,
        allowed: int | None = None,
        pace: float = 0.0,
        quiet: bool = False,
    ) -> None:
        """Start a job. It replaces any other of its kind, and dismisses that one's messages.

        `make_job` is called on the job's thread: bind its inputs first, and import heavy modules in it.
        `on_value` gets every value and `on_done` the last, within `collect`; neither is called once the job
        is cancelled or replaced. For `allowed` and `pace` see `JobThread`.
        """
        with self.batch():
            self.cancel(kind)
            self.dismiss(lambda message: message.topic == kind)
            thread = JobThread(kind, make_job, allowed, pace)
            self._running[kind] = _Running(thread, Task(kind, stage, quiet=quiet), on_value, on_done)
            self._publish_activity()

    def allow(self, kind: str, values: int | None) -> None:
        """Pause a job (0), let it yield one more value (1), or let it run freely (None)."""
        if kind in self._running:
            self._running[kind].thread.allow(values)
            self._publish_activity()

    def set_pace(self, kind: str, seconds: float) -> None:
        if kind in self._running:
            self._running[kind].thread.set_pace(seconds)

    def cancel(self, *kinds: str) -> None:
        """Stop jobs without waiting for them. What they have delivered stays; the rest is dropped."""
        for kind in kinds:
            if running := self._running.pop(kind, None):
                running.thread.cancel()
                self._cancelled_threads.append(running.thread)
        self._publish_activity()

    @property
    def busy(self) -> bool:
        """Whether any job runs or is paused."""
        return bool(self._running)

    def collect(self) -> None:
        """Deliver what the jobs have produced since the last call, and start the threads of new jobs.

        A new job waits for this call so that the change which asked for it is drawn first.
        """
        for running in self._running.values():
            running.thread.begin()
        self._cancelled_threads = [thread for thread in self._cancelled_threads if not thread.join(0)]
        with self.batch():
            for kind, running in list(self._running.items()):
                # Rules run between jobs, as one job's result may cancel the next.
                self._deliver(kind, running)
                self._apply_rules()
            self._publish_activity()

    def close(self, seconds: float = 0.0) -> bool:
        """Cancel every job, wait up to `seconds` for their threads, and return whether all have ended."""
        self.cancel(*self._running)
        deadline = time.monotonic() + seconds
        return all(thread.join(max(deadline - time.monotonic(), 0)) for thread in self._cancelled_threads)

    def _apply_rules(self) -> None:
        """Run rules in rounds until the state settles. Within a round, every selector sees the same state."""
        while self._settled is not self.state:
            self._settled = self.state
            before = self._last_selected
            self._last_selected = {rule: rule.select(self.state) for rule in before}
            for rule, value in self._last_selected.items():
                if not same(value, before[rule]):
                    rule.command(self)

    def _deliver(self, kind: str, running: _Running) -> None:
        ended = running.thread.ended
        for record in running.thread.take_records():
            if self._running.get(kind) is not running:
                return
            running.task = replace(running.task, stage=record.stage, fraction=record.fraction)
            if record.notice:
                self.post(Message(kind, record.notice))
            if record.warning:
                self.post(Message(kind, record.warning, "warning"))
            if record.value is not None:
                running.value = record.value
                if running.on_value:
                    running.on_value(record.value)
        if ended and self._running.get(kind) is running:
            self.cancel(kind)
            if running.thread.error:
                self._report(running.task, running.thread.error)
            elif running.on_done:
                running.on_done(running.value)

    def _report(self, task: Task, error: Exception) -> None:
        text = str(error)
        if is_disk_full(error):
            text = f"{task.stage} failed. {DISK_FULL}"
        elif not isinstance(error, InputError | NoAnswerError):
            sys.excepthook(type(error), error, error.__traceback__)
            text = f"{task.stage} failed because of a bug in stereoviz: {error!r}. The terminal has details."
        self.post(Message(task.kind, text, "error", error))

    def _publish_activity(self) -> None:
        by_kind = (self._running[kind] for kind in sorted(self._running))
        tasks = tuple(replace(each.task, paused=each.thread.paused) for each in by_kind)
        if tasks != self.state[Activity].tasks:
            self.put(Activity(tasks))
