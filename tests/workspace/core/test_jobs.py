"""The rules for jobs, on jobs that do as the test tells them."""

import itertools
import sys
import threading
from dataclasses import dataclass

import pytest

from stereoviz.api.inputs import PairFiles
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.progress import Progress
from stereoviz.workspace.core.feature import Feature, Rule
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.inputs.images import Inputs, open_files


@dataclass(frozen=True)
class Counter:
    count: int = 0


class Held:
    """A job that is deaf to everything, as inside a kernel, until it is released."""

    def __init__(self):
        self.entered, self.release, self.left = (threading.Event() for _ in range(3))

    def __call__(self):
        try:
            self.entered.set()
            self.release.wait(60)
            yield Progress(1.0, "Held", "late", warning="Too late.")
        finally:
            self.left.set()


@pytest.fixture
def held(workspace):
    job = Held()
    yield job
    job.release.set()


def counting():
    return (Progress(0.5, "Counting", count) for count in itertools.count(1))


def giving(*records):
    return lambda: iter(records)


def messages_of(workspace):
    return [(message.level, message.text) for message in workspace.state[Messages].items]


def test_values_and_messages_arrive_in_order_on_the_collecting_thread(workspace, run_until):
    seen = []
    job = giving(Progress(0, "A", 1, notice="One."), Progress(0.5, "B"), Progress(1, "C", 2, warning="Two."))
    workspace.start(
        "job",
        "A",
        job,
        on_value=lambda value: seen.append((value, threading.current_thread())),
        on_done=seen.append,
    )
    run_until()
    assert seen == [(1, threading.main_thread()), (2, threading.main_thread()), 2]
    assert messages_of(workspace) == [("notice", "One."), ("warning", "Two.")]
    assert workspace.state[Activity].tasks == ()


def test_a_new_job_replaces_an_older_one_of_its_kind_whose_late_result_is_dropped(workspace, run_until, held):
    results = []
    workspace.start("job", "Old", held, on_value=results.append, on_done=results.append)
    run_until(held.entered.is_set)
    workspace.start("job", "New", giving(Progress(1, "New", "new")), on_done=results.append)
    run_until()
    held.release.set()
    run_until(held.left.is_set)
    workspace.collect()
    assert results == ["new"]
    assert messages_of(workspace) == []


def test_a_result_is_dropped_if_another_that_comes_with_it_cancels_its_job(workspace, run_until):
    first, second, results = Held(), Held(), []
    workspace.install(
        [Feature(rules=(Rule(lambda state: state[Counter].count, lambda _: workspace.cancel("second")),))]
    )
    workspace.start("first", "", first, on_value=lambda _: workspace.update(Counter, count=1))
    workspace.start("second", "", second, on_value=results.append)
    workspace.collect()
    for job in (first, second):
        job.release.set()
        assert job.left.wait(60)
    run_until()
    assert (workspace.state[Counter].count, results) == (1, [])


def test_a_paused_job_gives_one_value_for_each_step(workspace, run_until):
    values = []
    workspace.start("job", "", counting, on_value=values.append, allowed=1)
    for expected in ([1], [1, 2]):
        run_until(lambda: workspace.state[Activity].task("job").paused)
        workspace.collect()
        assert values == expected
        workspace.allow("job", 1)
    workspace.allow("job", None)
    run_until(lambda: len(values) > 10)


@pytest.mark.parametrize("hold", [{"allowed": 1}, {"pace": 600}])
def test_a_paused_or_paced_job_never_blocks_closing(workspace, run_until, hold):
    values = []
    workspace.start("job", "", counting, on_value=values.append, **hold)
    run_until(lambda: values)
    assert workspace.close(30)
    assert values == [1]


def test_a_long_or_paused_job_never_blocks_opening_or_closing(workspace, run_until, held, room_files):
    workspace.start("long", "", held)
    workspace.start("paused", "", counting, allowed=0)
    open_files(workspace, PairFiles(room_files / "left.png", room_files / "right.png"))
    run_until(lambda: workspace.state[Inputs].image_pair)
    assert workspace.close() is False
    assert not held.left.is_set() and not workspace.busy


@pytest.mark.parametrize("error", [InputError("Bad file."), NoAnswerError("No answer."), KeyError("bug")])
def test_a_failure_is_reported_and_only_a_bug_gets_a_traceback(workspace, run_until, monkeypatch, error):
    traced, done = [], []
    monkeypatch.setattr(sys, "excepthook", lambda kind, value, traceback: traced.append(value))

    def failing():
        yield Progress(0, "Trying")
        raise error

    workspace.start("job", "", failing, on_done=done.append)
    run_until()
    (message,) = workspace.state[Messages].items
    assert (message.level, message.error, done) == ("error", error, [])
    assert str(error) in message.text
    assert traced == ([error] if isinstance(error, KeyError) else [])
    workspace.start("job", "", giving())
    assert messages_of(workspace) == []


def test_rules_and_listeners_see_only_the_outcome_of_a_batch(workspace):
    ruled, heard = [], []
    workspace.install(
        [
            Feature(
                rules=(
                    Rule(
                        lambda state: state[Counter].count,
                        lambda _: ruled.append(workspace.state[Counter].count),
                    ),
                )
            )
        ]
    )
    workspace.subscribe(lambda state: heard.append(state[Counter].count))
    with workspace.batch():
        workspace.update(Counter, count=1)
        workspace.update(Counter, count=2)
    assert ruled == heard == [2]


def test_a_derived_value_is_the_same_object_until_its_inputs_change():
    listed = derived(lambda state: state[Counter].count)(lambda count: [count])
    first = listed(State())
    assert listed(State().with_parts(Messages())) is first
    assert listed(State().with_parts(Counter(3))) == [3]
