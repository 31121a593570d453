"""Explains the selected correspondence or the probed point: close-ups, checks, and the pursuit at any ρ."""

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
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.inspector.close_ups import CloseUp, aligned_images, close_up, quarter_turns_upright
from stereoviz.workspace.inspector.probe import Probe
from stereoviz.workspace.matching.selection import selected_correspondence
from stereoviz.workspace.matching.state import MatchingState, MatchResult

if TYPE_CHECKING:
    from stereoviz.matching.probe import Attempt
    from stereoviz.matching.profile import Profile
    from stereoviz.pursuit.explain import Step
    from stereoviz.sphere.patches import PatchPairs

Page: TypeAlias = Literal["atoms", "pursuit", "checks"]

INSPECTION = "inspect"
PREVIEW_RHOS = (0.0, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0)
# The aligned images are this many times as wide as the alignment window.
ALIGNED_SCALE = 2
_STAGE = "Inspecting"


@dataclass(frozen=True, eq=False)
class InspectionTarget:
    """One `row` of `correspondences`.

    A probe also has its `attempt`, and no `correspondences` if that failed early.
    """

    image_pair: StereoPair
    dictionary: Dictionary
    correspondences: Pairs | None
    row: int
    attempt: Attempt | None = None

    @property
    def correspondence(self) -> Pairs | None:
        return None if self.correspondences is None else self.correspondences[self.row]


@dataclass(frozen=True, eq=False)
class Inspection:
    """What is known so far about the current target. It is cleared when the target changes.

    `disparities` are those of MVMP's right atom and of the aligned window. `pursuits` holds the steps for
    each value of ρ. It is empty, and `patches` is None, if MVMP did not choose the correspondence.
    """

    close_ups: tuple[CloseUp | None, ...] = ()
    quarter_turns: int = 0
    aligned: tuple[Array, Array] | None = None
    aligned_quarter_turns: int = 0
    profile: Profile | None = None
    disparities: tuple[float, ...] = ()
    checks: tuple[Check, ...] | None = None
    patches: PatchPairs | None = None
    pursuits: Mapping[float, tuple[Step, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class InspectorOptions:
    """What the inspector displays. If `step` or `rho` is None, the target's own is used."""

    page: Page = "atoms"
    step: int | None = None
    rho: float | None = None
    flicker: bool = False


@derived(
    selected_correspondence,
    lambda state: state[Probe].attempt,
    lambda state: state[Probe].row,
    lambda state: state[Probe].attempt and (posed_image_pair(state), state[MatchingState].dictionary),
)
def inspection_target(
    selected: tuple[MatchResult, int] | None,
    attempt: Attempt | None,
    row: int,
    probed: tuple[StereoPair, Dictionary],
) -> InspectionTarget | None:
    if attempt is not None:
        return InspectionTarget(*probed, attempt.pairs, row, attempt)
    if selected is None:
        return None
    match, row = selected
    return InspectionTarget(match.image_pair, match.dictionary, match.correspondences, row)


def own_step_and_rho(state: State) -> tuple[int, float] | None:
    """The step and the ρ at which MVMP chose the target, once its pursuit is known."""
    target = inspection_target(state)
    if target is None or target.correspondences is None or not state[Inspection].pursuits:
        return None
    return int(target.correspondences.origin.step[target.row]), target.correspondences.settings.rho


def shown_step_and_rho(state: State) -> tuple[int, float] | None:
    own, chosen = own_step_and_rho(state), state[InspectorOptions]
    if own is None:
        return None
    rho = chosen.rho if chosen.rho in state[Inspection].pursuits else None
    return own[0] if chosen.step is None else chosen.step, own[1] if rho is None else rho


def show_step(workspace: Workspace, step: int) -> None:
    workspace.update(InspectorOptions, page="pursuit", step=step)


def move_step(workspace: Workspace, by: int) -> None:
    if shown := shown_step_and_rho(workspace.state):
        last = len(workspace.state[Inspection].pursuits[shown[1]]) - 1
        show_step(workspace, min(max(shown[0] + by, 0), last))


def toggle_flicker(workspace: Workspace) -> None:
    workspace.update(InspectorOptions, page="checks", flicker=not is_flickering(workspace.state))


def is_flickering(state: State) -> bool:
    return state[InspectorOptions].flicker and state[InspectorOptions].page == "checks"


def target_ray(state: State) -> tuple[float, ...] | None:
    """Identifies the target across successive partial results of a match."""
    target = inspection_target(state)
    return (
        None
        if target is None or target.correspondences is None
        else tuple(target.correspondences.left.ray[target.row])
    )


def reset_pursuit_preview(workspace: Workspace) -> None:
    workspace.update(InspectorOptions, step=None, rho=None)


def inspect_target(workspace: Workspace) -> None:
    workspace.cancel(INSPECTION)
    workspace.put(Inspection())
    if target := inspection_target(workspace.state):
        job = partial(_inspection_steps, target)
        workspace.start(INSPECTION, _STAGE, job, on_value=workspace.put, quiet=True)


def _inspection_steps(target: InspectionTarget) -> Job[Inspection]:
    if target.correspondences is not None:
        yield from (
            Progress(0.0, _STAGE, each) for each in _of_correspondence(target, target.correspondences)
        )
    elif target.attempt is not None:
        yield Progress(1.0, _STAGE, _of_attempt(target.image_pair, target.attempt))


def _of_attempt(image_pair: StereoPair, attempt: Attempt) -> Inspection:
    from stereoviz.sphere.patches import PATCH_SIZE

    close_ups = tuple(
        None if frame is None else close_up(view.image, frame, PATCH_SIZE * np.pi / attempt.rows)
        for view, frame in zip((image_pair.left, image_pair.right), attempt.frames, strict=True)
    )
    quarter_turns = quarter_turns_upright(next(frame for frame in attempt.frames if frame is not None))
    return Inspection(close_ups, quarter_turns, profile=attempt.profile, checks=attempt.search)


def _of_correspondence(target: InspectionTarget, correspondences: Pairs) -> Iterator[Inspection]:
    """Yield increasingly complete records.

    The images come first, as the checks verify the whole match again.
    """
    from stereoviz.matching.match import ATOMS_PER_PATCH, patches_of
    from stereoviz.matching.reverification import checks_of
    from stereoviz.pursuit.explain import explain

    row, attempt, rho = target.row, target.attempt, correspondences.settings.rho
    found = _images_and_profile(target.image_pair, correspondences[row])
    patches = patches_of(target.image_pair, correspondences.origin[[row]])

    def pursuit(rho: float) -> tuple[Step, ...]:
        weights = Weights.of(rho, Variances(), patches.pitch)
        return explain(patches, target.dictionary, weights, ATOMS_PER_PATCH)

    if len(patches) and not correspondences[row].added:
        found = replace(found, patches=patches, pursuits={rho: pursuit(rho)})

    def with_checks(found: Inspection) -> Inspection:
        checks = attempt.checks[row] if attempt else checks_of(target.image_pair, correspondences, row)
        return replace(found, checks=checks)

    def with_every_rho(found: Inspection) -> Inspection:
        others = {each: pursuit(each) for each in PREVIEW_RHOS if found.pursuits and each != rho}
        return replace(found, pursuits={**found.pursuits, **others})

    yield found
    # For a rejected correspondence, the reason is what the user wants to know first.
    for add in (
        (with_every_rho, with_checks) if correspondences[row].verified else (with_checks, with_every_rho)
    ):
        found = add(found)
        yield found


def _images_and_profile(image_pair: StereoPair, correspondence: Pairs) -> Inspection:
    from stereoviz.matching.profile import circle_profile
    from stereoviz.sphere.alignment import WINDOW, align, window_frames
    from stereoviz.sphere.patches import PATCH_SIZE

    images, origin, pose = (
        (image_pair.left.image, image_pair.right.image),
        correspondence.origin,
        correspondence.pose,
    )
    pitch = float(origin.pitch)
    rows, rays = round(np.pi / pitch), (correspondence.left.ray[None], correspondence.mvmp_right.ray[None])
    rights = (
        (correspondence.right, correspondence.mvmp_right)
        if correspondence.verified
        else (correspondence.right,)
    )
    planes = None if origin.plane is None else origin.plane[None]
    aligned, window = align(image_pair, rows, *rays, planes), window_frames(pose, *rays, pitch)[0][0]
    right_rays = (correspondence.mvmp_right.ray, *(aligned.ray if aligned.ncc[0] > 0 else ()))
    return Inspection(
        (
            close_up(images[0], origin.left_frame, PATCH_SIZE * pitch, correspondence.left),
            close_up(images[1], origin.right_frame, PATCH_SIZE * pitch, *rights),
        ),
        quarter_turns_upright(origin.left_frame),
        aligned_images(images, (window, aligned.warp[0]), ALIGNED_SCALE * WINDOW),
        quarter_turns_upright(window),
        circle_profile(
            image_pair, correspondence.left.ray, rows, correspondence.settings.max_parallax_deg, origin.plane
        ),
        tuple(float(parallax(pose, correspondence.left.ray, ray)) for ray in right_rays),
    )
