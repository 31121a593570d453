"""What explains the selected pair, or the probed spot: pictures, checks, and the pursuit at any ρ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.epipolar import parallax
from stereoviz.matching.checks import Check
from stereoviz.matching.pairs import Pairs
from stereoviz.progress import Job, Progress
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.close_ups import CloseUp, aligned_pictures, close_up, turns_upright
from stereoviz.workspace.matching import Match, Matching
from stereoviz.workspace.opening import posed_pair
from stereoviz.workspace.probing import Probe
from stereoviz.workspace.selection import selected_pair
from stereoviz.workspace.state import State, derived
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.matching.probe import Attempt
    from stereoviz.matching.profile import Profile
    from stereoviz.pursuit.explain import Step
    from stereoviz.sphere.patches import PatchPairs

Page: TypeAlias = Literal["atoms", "pursuit", "checks"]

INSPECT = "inspect"
RHO_NOTCHES = (0.0, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0)
# The aligned pictures are this many times as wide as the window.
ALIGNED_SURROUNDINGS = 2
_STAGE = "Inspecting"


@dataclass(frozen=True, eq=False)
class Subject:
    """One `row` of `pairs`. A probe has its `attempt` too, and no `pairs` if that stopped short."""

    photographs: StereoPair
    dictionary: Dictionary
    pairs: Pairs | None
    row: int
    attempt: Attempt | None = None

    @property
    def pair(self) -> Pairs | None:
        return None if self.pairs is None else self.pairs[self.row]


@dataclass(frozen=True, eq=False)
class Inspection:
    """All that is known of the present subject so far; it is emptied when the subject changes.

    `places` are the parallaxes of MVMP's right atom and of the aligned window. `pursuits` holds the steps
    for each value of ρ; it is empty, and `patches` None, if no pursuit chose the pair.
    """

    close_ups: tuple[CloseUp | None, ...] = ()
    turns: int = 0
    aligned: tuple[Array, Array] | None = None
    aligned_turns: int = 0
    profile: Profile | None = None
    places: tuple[float, ...] = ()
    checks: tuple[Check, ...] | None = None
    patches: PatchPairs | None = None
    pursuits: Mapping[float, tuple[Step, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Inspecting:
    """What the user looks at. With no `step` or `rho`, they are the pair's own."""

    page: Page = "atoms"
    step: int | None = None
    rho: float | None = None
    flicker: bool = False


def add_rules(workspace: Workspace) -> None:
    workspace.when(subject_of, _inspect)
    workspace.when(_left_ray, lambda workspace: workspace.update(Inspecting, step=None, rho=None))


@derived(
    selected_pair,
    lambda state: state[Probe].attempt,
    lambda state: state[Probe].row,
    lambda state: state[Probe].attempt and (posed_pair(state), state[Matching].dictionary),
)
def subject_of(
    selected: tuple[Match, int] | None,
    attempt: Attempt | None,
    row: int,
    probed: tuple[StereoPair, Dictionary],
) -> Subject | None:
    if attempt is not None:
        return Subject(*probed, attempt.pairs, row, attempt)
    if selected is None:
        return None
    match, row = selected
    return Subject(match.pair, match.dictionary, match.pairs, row)


def own_step_and_rho(state: State) -> tuple[int, float] | None:
    """The step and the ρ that chose the subject, once its pursuit is known."""
    subject = subject_of(state)
    if subject is None or subject.pairs is None or not state[Inspection].pursuits:
        return None
    return int(subject.pairs.origin.step[subject.row]), subject.pairs.settings.rho


def shown_step_and_rho(state: State) -> tuple[int, float] | None:
    own, chosen = own_step_and_rho(state), state[Inspecting]
    if own is None:
        return None
    rho = chosen.rho if chosen.rho in state[Inspection].pursuits else None
    return own[0] if chosen.step is None else chosen.step, own[1] if rho is None else rho


def show_step(workspace: Workspace, step: int) -> None:
    workspace.update(Inspecting, page="pursuit", step=step)


def move_step(workspace: Workspace, by: int) -> None:
    if shown := shown_step_and_rho(workspace.state):
        last = len(workspace.state[Inspection].pursuits[shown[1]]) - 1
        show_step(workspace, min(max(shown[0] + by, 0), last))


def toggle_flicker(workspace: Workspace) -> None:
    workspace.update(Inspecting, page="checks", flicker=not is_flickering(workspace.state))


def is_flickering(state: State) -> bool:
    return state[Inspecting].flicker and state[Inspecting].page == "checks"


def _left_ray(state: State) -> tuple[float, ...] | None:
    """Which pair it is, whichever snapshot of a match holds it."""
    subject = subject_of(state)
    return None if subject is None or subject.pairs is None else tuple(subject.pairs.left.ray[subject.row])


def _inspect(workspace: Workspace) -> None:
    workspace.cancel(INSPECT)
    workspace.put(Inspection())
    if subject := subject_of(workspace.state):
        job = partial(_inspection_steps, subject)
        workspace.start(INSPECT, _STAGE, job, on_value=workspace.put, quiet=True)


def _inspection_steps(subject: Subject) -> Job[Inspection]:
    if subject.pairs is not None:
        yield from (Progress(0.0, _STAGE, each) for each in _of_pair(subject, subject.pairs))
    elif subject.attempt is not None:
        yield Progress(1.0, _STAGE, _of_attempt(subject.photographs, subject.attempt))


def _of_attempt(photographs: StereoPair, attempt: Attempt) -> Inspection:
    from stereoviz.sphere.patches import PATCH_SIZE

    close_ups = tuple(
        None if frame is None else close_up(view.image, frame, PATCH_SIZE * np.pi / attempt.rows)
        for view, frame in zip((photographs.left, photographs.right), attempt.frames, strict=True)
    )
    turns = turns_upright(next(frame for frame in attempt.frames if frame is not None))
    return Inspection(close_ups, turns, profile=attempt.profile, checks=attempt.search)


def _of_pair(subject: Subject, pairs: Pairs) -> Iterator[Inspection]:
    """Ever fuller records: the pictures come first, as the checks need the whole match verified again."""
    from stereoviz.matching.match import ATOMS_PER_PATCH, patches_of
    from stereoviz.matching.reverification import checks_of
    from stereoviz.pursuit.explain import explain

    row, attempt, rho = subject.row, subject.attempt, pairs.settings.rho
    found = _pictures(subject.photographs, pairs[row])
    patches = patches_of(subject.photographs, pairs.origin[[row]])

    def pursuit(rho: float) -> tuple[Step, ...]:
        weights = Weights.of(rho, Variances(), patches.pitch)
        return explain(patches, subject.dictionary, weights, ATOMS_PER_PATCH)

    if len(patches) and not pairs[row].added:
        found = replace(found, patches=patches, pursuits={rho: pursuit(rho)})

    def with_checks(found: Inspection) -> Inspection:
        checks = attempt.checks[row] if attempt else checks_of(subject.photographs, pairs, row)
        return replace(found, checks=checks)

    def with_every_rho(found: Inspection) -> Inspection:
        others = {each: pursuit(each) for each in RHO_NOTCHES if found.pursuits and each != rho}
        return replace(found, pursuits={**found.pursuits, **others})

    yield found
    # Why a pair was rejected is the first thing that its user wants to know.
    for add in (with_every_rho, with_checks) if pairs[row].verified else (with_checks, with_every_rho):
        found = add(found)
        yield found


def _pictures(photographs: StereoPair, pair: Pairs) -> Inspection:
    from stereoviz.matching.alignment import WINDOW, align, window_frames
    from stereoviz.matching.profile import circle_profile
    from stereoviz.sphere.patches import PATCH_SIZE

    images, origin, pose = (photographs.left.image, photographs.right.image), pair.origin, pair.pose
    pitch = float(origin.pitch)
    rows, rays = round(np.pi / pitch), (pair.left.ray[None], pair.mvmp_right.ray[None])
    rights = (pair.right, pair.mvmp_right) if pair.verified else (pair.right,)
    aligned, window = align(photographs, rows, *rays), window_frames(pose, *rays, pitch)[0][0]
    places = (pair.mvmp_right.ray, *(aligned.ray if aligned.ncc[0] > 0 else ()))
    return Inspection(
        (
            close_up(images[0], origin.left_frame, PATCH_SIZE * pitch, pair.left),
            close_up(images[1], origin.right_frame, PATCH_SIZE * pitch, *rights),
        ),
        turns_upright(origin.left_frame),
        aligned_pictures(images, (window, aligned.warp[0]), ALIGNED_SURROUNDINGS * WINDOW),
        turns_upright(window),
        circle_profile(photographs, pair.left.ray, rows, pair.settings.max_parallax_deg),
        tuple(float(parallax(pose, pair.left.ray, ray)) for ray in places),
    )
