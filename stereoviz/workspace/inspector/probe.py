"""The probe: matching at one point that the user clicks. It changes no result."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.matching.selection import Selection, select
from stereoviz.workspace.matching.state import MatchingState, needs_matching

if TYPE_CHECKING:
    from stereoviz.atoms.dictionary import Dictionary
    from stereoviz.matching.probe import Attempt
    from stereoviz.matching.settings import MatchSettings
    from stereoviz.sphere.pair import StereoPair

PROBE = "probe"


@dataclass(frozen=True, eq=False)
class Probe:
    """The probed point, its `attempts` at each level once they are known, and the displayed `level` and
    `row`.
    """

    ray: Array | None = None
    on_right: bool = False
    attempts: tuple[Attempt, ...] = ()
    level: int = 0
    row: int = 0

    @property
    def attempt(self) -> Attempt | None:
        return self.attempts[self.level] if self.attempts else None


def probe_at(workspace: Workspace, ray: Array, on_right: bool = False) -> None:
    with workspace.batch():
        select(workspace, None)
        workspace.put(Probe(ray, on_right))


def show_level(workspace: Workspace, level: int) -> None:
    """Show one level's attempt, at its first verified correspondence."""
    correspondences = workspace.state[Probe].attempts[level].pairs
    workspace.update(
        Probe, level=level, row=0 if correspondences is None else int(correspondences.verified.argmax())
    )


def clear_probe(workspace: Workspace) -> None:
    workspace.put(Probe())


def clear_probe_if_selected(workspace: Workspace) -> None:
    if workspace.state[Selection].ray is not None:
        clear_probe(workspace)


def probe_inputs(state: State) -> tuple[Any, ...]:
    """The arguments of `probe`. Only a complete, up-to-date match can supply neighbours."""
    probe, matching = state[Probe], state[MatchingState]
    placement = matching.settings.placement
    neighbours = None if needs_matching(state, placement) else matching.results[placement].correspondences
    return (
        posed_image_pair(state),
        matching.dictionary,
        matching.settings,
        probe.ray,
        probe.on_right,
        neighbours,
    )


def run_probe(workspace: Workspace) -> None:
    workspace.cancel(PROBE)
    workspace.update(Probe, attempts=())
    if workspace.state[Probe].ray is None or posed_image_pair(workspace.state) is None:
        return

    def keep(attempts: tuple[Attempt, ...]) -> None:
        workspace.update(Probe, attempts=attempts)
        success = [(each.verified > 0, each.pairs is not None) for each in attempts]
        show_level(workspace, success.index(max(success)))

    job = partial(_probe_steps, *probe_inputs(workspace.state))
    workspace.start(PROBE, "Probing", job, on_done=keep, quiet=True)


def _probe_steps(
    image_pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, *spot: Any
) -> Job[tuple[Attempt, ...]]:
    from stereoviz.matching.placement import guiding_surface
    from stereoviz.matching.probe import probe

    # A workspace file does not hold the surface. Estimated here, it can be cancelled.
    yield from guiding_surface(image_pair, settings)
    yield Progress(1.0, "Probing", probe(image_pair, dictionary, settings, *spot))
