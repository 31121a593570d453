"""The probe: matching at a spot that the user points at. It changes no result."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.workspace.matching import Matching, is_missing
from stereoviz.workspace.opening import open_serial, posed_pair
from stereoviz.workspace.selection import Selection, select
from stereoviz.workspace.state import State
from stereoviz.workspace.tools import active_tool
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.matching.probe import Attempt

PROBE = "probe"


@dataclass(frozen=True, eq=False)
class Probe:
    """The spot, its `attempts` once they are known, and which of them, and which of its pairs, is on show."""

    ray: Array | None = None
    on_right: bool = False
    attempts: tuple[Attempt, ...] = ()
    level: int = 0
    row: int = 0

    @property
    def attempt(self) -> Attempt | None:
        return self.attempts[self.level] if self.attempts else None


def add_rules(workspace: Workspace) -> None:
    workspace.when(lambda state: (active_tool(state), open_serial(state)), _forget)
    workspace.when(lambda state: state[Selection], _yield_to_selection)
    workspace.when(_inputs, _probe)


def probe_at(workspace: Workspace, ray: Array, on_right: bool = False) -> None:
    with workspace.batch():
        select(workspace, None)
        workspace.put(Probe(ray, on_right))


def show_level(workspace: Workspace, level: int) -> None:
    """Show one attempt, at its first verified pair."""
    pairs = workspace.state[Probe].attempts[level].pairs
    workspace.update(Probe, level=level, row=0 if pairs is None else int(pairs.verified.argmax()))


def _forget(workspace: Workspace) -> None:
    workspace.put(Probe())


def _yield_to_selection(workspace: Workspace) -> None:
    if workspace.state[Selection].ray is not None:
        _forget(workspace)


def _inputs(state: State) -> tuple[Any, ...]:
    """The arguments of `probe`. Only a whole match that is up to date can supply neighbours."""
    spot, matching = state[Probe], state[Matching]
    placement = matching.settings.placement
    neighbours = None if is_missing(state, placement) else matching.results[placement].pairs
    return posed_pair(state), matching.dictionary, matching.settings, spot.ray, spot.on_right, neighbours


def _probe(workspace: Workspace) -> None:
    workspace.cancel(PROBE)
    workspace.update(Probe, attempts=())
    if workspace.state[Probe].ray is None or posed_pair(workspace.state) is None:
        return

    def keep(attempts: tuple[Attempt, ...]) -> None:
        workspace.update(Probe, attempts=attempts)
        success = [(each.verified > 0, each.pairs is not None) for each in attempts]
        show_level(workspace, success.index(max(success)))

    job = partial(_probe_steps, *_inputs(workspace.state))
    workspace.start(PROBE, "Probing", job, on_done=keep, quiet=True)


def _probe_steps(*inputs: Any) -> Job[tuple[Attempt, ...]]:
    from stereoviz.matching.probe import probe

    yield Progress(1.0, "Probing", probe(*inputs))
