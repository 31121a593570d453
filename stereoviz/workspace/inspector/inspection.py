"""Explains the selected correspondence or the probed point: close-ups, checks, and the pursuit at any ρ."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.epipolar import parallax
from stereoviz.matching.checks import Check
from stereoviz.matching.pairs import Pairs
from stereoviz.progress import Job, Progress
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.approximation.state import hide_approximation
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.inspector.close_ups import (
    CloseUp,
    Viewport,
    aligned_images,
    close_up,
    roll_to_upright,
)
from stereoviz.workspace.inspector.geometry import AtomPicture, atom_pictures
from stereoviz.workspace.inspector.patches import SQUARE, PatchView, epipolar_normals, patch_views
from stereoviz.workspace.inspector.probe import Probe
from stereoviz.workspace.matching.selection import select_clear_correspondence, selected_correspondence
from stereoviz.workspace.matching.state import MatchingState, MatchResult
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, Appearance, show_layout
from stereoviz.workspace.views.tools import active_tool, use_tool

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
# A close-up is this many times as wide as the left patch, and at least this many as an enlarged right one.
CLOSE_UP_SCALE, _MIN_CLOSE_UP_SCALE = 2.5, 1.4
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

    `disparities` are those of MVMP's right atom and of the aligned window or, for a point with no
    correspondence, that of the surface. `placement` holds the checks of the patch pair, and `checks` those
    of the correspondence. `pursuits` holds the steps for each value of ρ. It is empty, and `patches` is None,
    if MVMP did not choose the correspondence.
    """

    close_ups: tuple[CloseUp | None, ...] = ()
    patch_views: tuple[PatchView, ...] = ()
    atom_pictures: tuple[AtomPicture, ...] = ()
    aligned: tuple[Array, Array] | None = None
    aligned_window: Array | None = None
    profile: Profile | None = None
    disparities: tuple[float, ...] = ()
    placement: tuple[Check, ...] = ()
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


def is_enlarged(state: State) -> bool:
    return state[Appearance].inspector_enlarged


def enlarge(workspace: Workspace, page: Page | None = None) -> None:
    """Let the inspector fill the window. With nothing to inspect, it takes a clear example."""
    show_layout(workspace, INSPECT_LAYOUT)
    hide_approximation(workspace)
    # The other tools need the spheres. Leaving the probe would drop the point that it explains.
    if active_tool(workspace.state) != "probe":
        use_tool(workspace, "select")
    if inspection_target(workspace.state) is None:
        select_clear_correspondence(workspace)
    with workspace.batch():
        workspace.update(InspectorOptions, page=page or workspace.state[InspectorOptions].page, step=None)
        workspace.update(Appearance, inspector_enlarged=True)


def show_spheres(workspace: Workspace) -> None:
    workspace.update(Appearance, inspector_enlarged=False)


def toggle_enlarged(workspace: Workspace) -> None:
    (show_spheres if is_enlarged(workspace.state) else enlarge)(workspace)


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
        yield from _correspondence_steps(target, target.correspondences)
    elif target.attempt is not None:
        yield Progress(1.0, _STAGE, _of_attempt(target.image_pair, target.attempt))


def _of_attempt(image_pair: StereoPair, attempt: Attempt) -> Inspection:
    from stereoviz.sphere.patches import PATCH_SIZE

    views, (left, right) = (image_pair.left, image_pair.right), attempt.frames
    roll = next(
        roll_to_upright(view, frame)
        for view, frame in zip(views, attempt.frames, strict=True)
        if frame is not None
    )
    width, pose = PATCH_SIZE * np.pi / attempt.rows, image_pair.known_pose
    close_ups = []
    for view, frame in zip(views, attempt.frames, strict=True):
        patch = (
            None
            if frame is None
            else PatchView(Viewport(frame @ roll, CLOSE_UP_SCALE * width), frame, width, pose)
        )
        close_ups.append(close_up(view.image, patch.viewport, patch.corner_rays, None) if patch else None)
    disparities = () if left is None or right is None else (float(parallax(pose, left[:, 2], right[:, 2])),)
    return Inspection(
        tuple(close_ups),
        profile=attempt.profile,
        disparities=disparities,
        placement=attempt.search,
        checks=(),
    )


def _correspondence_steps(target: InspectionTarget, correspondences: Pairs) -> Job[Inspection]:
    """Yield increasingly complete records.

    The images come first, as the checks verify the whole match again, and may need its surface.
    """
    from stereoviz.matching.match import ATOMS_PER_PATCH, patches_of
    from stereoviz.matching.reverification import checks_of
    from stereoviz.pursuit.explain import explain

    image_pair, row, attempt = target.image_pair, target.row, target.attempt
    correspondence, rho = correspondences[row], correspondences.settings.rho
    found = _with_alignment(_close_ups(image_pair, correspondence), image_pair, correspondence)
    patches = patches_of(image_pair, correspondences.origin[[row]])

    def pursuit(rho: float) -> tuple[Step, ...]:
        weights = Weights.of(rho, Variances(), patches.pitch)
        return explain(patches, target.dictionary, weights, ATOMS_PER_PATCH)

    if len(patches) and not correspondence.added:
        found = replace(found, patches=patches, pursuits={rho: pursuit(rho)})

    def with_pictures(found: Inspection) -> Inspection:
        close_ups = tuple(filter(None, found.close_ups))
        pictures = atom_pictures(image_pair, correspondence, target.dictionary.function, close_ups)
        return replace(found, atom_pictures=pictures)

    def with_checks(found: Inspection) -> Inspection:
        checks = attempt.checks[row] if attempt else checks_of(image_pair, correspondences, row)
        return replace(found, checks=checks)

    def with_every_rho(found: Inspection) -> Inspection:
        others = {each: pursuit(each) for each in PREVIEW_RHOS if found.pursuits and each != rho}
        return replace(found, pursuits={**found.pursuits, **others})

    yield Progress(0.0, _STAGE, found)
    # For a rejected correspondence, the reason is what the user wants to know first.
    rest = (with_every_rho, with_checks) if correspondence.verified else (with_checks, with_every_rho)
    for add in (with_pictures, *rest):
        found = add(found)
        yield Progress(0.0, _STAGE, found)
    placement = attempt.search if attempt else (yield from _placement_checks(image_pair, correspondence))
    yield Progress(1.0, _STAGE, replace(found, placement=placement))


def _placement_checks(
    image_pair: StereoPair, correspondence: Pairs
) -> Generator[Progress[Any], None, tuple[Check, ...]]:
    """Those of the surface at the centre of the correspondence's patch, if the surface placed it."""
    from stereoviz.matching.placement import guiding_surface, surface_checks

    origin = correspondence.origin
    if origin.plane is None or correspondence.added:
        return ()
    surface = yield from guiding_surface(image_pair, correspondence.settings)
    assert surface is not None, "only a surface gives planes"
    point = surface.at(origin.left_frame[None, :, 2])
    return tuple(check[0] for check in surface_checks(point, float(origin.pitch), surface.max_disparity))


def _close_ups(image_pair: StereoPair, correspondence: Pairs) -> Inspection:
    from stereoviz.sphere.patches import PATCH_SIZE

    origin, pose = correspondence.origin, correspondence.pose
    views = patch_views(pose, origin, PATCH_SIZE, roll_to_upright(image_pair.left, origin.left_frame))
    width = max(CLOSE_UP_SCALE * views[0].width, _MIN_CLOSE_UP_SCALE * views[0].viewport.width)
    refined = correspondence.verified and not correspondence.added
    atoms = (correspondence.left,), (correspondence.right, *[correspondence.mvmp_right] * bool(refined))
    normals, images = (
        epipolar_normals(pose, correspondence.left.ray),
        (image_pair.left.image, image_pair.right.image),
    )
    close_ups = tuple(
        close_up(
            images[side],
            Viewport(view.viewport.frame, width),
            None if correspondence.added else view.corner_rays,
            normals[side],
            *atoms[side],
        )
        for side, view in enumerate(views)
    )
    return Inspection(close_ups, views)


def _with_alignment(found: Inspection, image_pair: StereoPair, correspondence: Pairs) -> Inspection:
    from stereoviz.matching.profile import circle_profile
    from stereoviz.sphere.alignment import WINDOW, align, window_frames

    origin, pose, left_ray = correspondence.origin, correspondence.pose, correspondence.left.ray
    pitch = float(origin.pitch)
    rows, rays = round(np.pi / pitch), (left_ray[None], correspondence.mvmp_right.ray[None])
    planes = None if origin.plane is None else origin.plane[None]
    aligned, window = align(image_pair, rows, *rays, planes), window_frames(pose, *rays, pitch)[0][0]
    roll, images = roll_to_upright(image_pair.left, window), (image_pair.left.image, image_pair.right.image)
    right_rays = (correspondence.mvmp_right.ray, *(aligned.ray if aligned.ncc[0] > 0 else ()))
    return replace(
        found,
        aligned=aligned_images(images, (window @ roll, aligned.warp[0] @ roll), ALIGNED_SCALE * WINDOW),
        aligned_window=0.5 + (SQUARE - 0.5) @ roll[:2, :2] / ALIGNED_SCALE,
        profile=circle_profile(
            image_pair, left_ray, rows, correspondence.settings.max_parallax_deg, origin.plane
        ),
        disparities=tuple(float(parallax(pose, left_ray, ray)) for ray in right_rays),
    )
