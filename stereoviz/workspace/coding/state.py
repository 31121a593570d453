"""Coding the right view for a decoder that has the left one, while the Compress layout is displayed."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

from stereoviz.coding.settings import Kind
from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.coding.results import CURVE_RATES, CodedView, PreparedViews, RateCurves
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import Inputs, open_images
from stereoviz.workspace.matching.display import Colouring
from stereoviz.workspace.pose.state import POSE, pose_in_use
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, Appearance, show_layout
from stereoviz.workspace.shell.hints import HINT
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import ToolName, active_tool, use_tool

CODING_LAYOUT = "Compress"
PREPARE, CODE, CURVES = "compress-prepare", "compress-code", "compress-curves"
RATE_STEP = 0.005
Comparison: TypeAlias = Literal["original", "alone", "error", "depth", "atoms"]

_CACHE_SIZE = 8

_MIN_NOTABLE_MASKED = 0.005


@dataclass(frozen=True)
class CodingOptions:
    """`comparison` is what the sphere beside the decoded one shows."""

    bpp: float = 0.05
    scheme: Kind = "depth"
    comparison: Comparison = "original"


@dataclass(frozen=True, eq=False)
class CodingResults:
    """The results for the open images and the pose in use. The last of `coded` is displayed.

    `refusal` says why the image pair cannot be coded.
    """

    prepared: PreparedViews | None = None
    refusal: str = ""
    coded: tuple[CodedView, ...] = ()
    curves: RateCurves = field(default_factory=RateCurves)


@dataclass(frozen=True, eq=False)
class CodingInputs:
    """What the coder last reacted to. `display` holds the options that concern only the photographs' view."""

    in_layout: bool = False
    images: tuple[SphereImage, SphereImage] | None = None
    pose: Pose | None = None
    tool: ToolName = "select"
    display: tuple[str | None, ...] = ()


def in_coding_layout(state: State) -> bool:
    return state[Appearance].layout == CODING_LAYOUT


def displayed_stream(state: State) -> CodedView | None:
    """The previous stream stays displayed while one of another rate or scheme is coded."""
    return state[CodingResults].coded[-1] if state[CodingResults].coded else None


def is_coding(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in (PREPARE, CODE))


def can_resume_coding(state: State) -> bool:
    """Whether work was cancelled or failed, and so waits for the user to ask for it."""
    if not _can_code(state) or is_coding(state):
        return False
    coded, measuring = displayed_stream(state), state[Activity].task(CURVES)
    behind = coded is None or (coded.bpp, coded.scheme) != requested_stream(state)
    return behind or (bool(state[CodingResults].curves.missing) and not measuring)


def set_rate(workspace: Workspace, bpp: float) -> None:
    """The rate is rounded to the slider's step."""
    step = round(min(max(bpp, CURVE_RATES[0]), CURVE_RATES[-1]) / RATE_STEP)
    workspace.update(CodingOptions, bpp=round(step * RATE_STEP, 6))


def resume_coding(workspace: Workspace) -> None:
    with workspace.batch():
        code_stream(workspace)
        measure_curves(workspace)


def coding_inputs(state: State) -> tuple[Any, ...]:
    display = state[DisplayOptions].pair_set, state[Colouring].by, state[LayerState].layer
    return in_coding_layout(state), open_images(state), pose_in_use(state), active_tool(state), display


def follow_coding_inputs(workspace: Workspace) -> None:
    """Drop results that are out of date, and code for as long as the layout is displayed."""
    before, now = workspace.state[CodingInputs], CodingInputs(*coding_inputs(workspace.state))
    workspace.put(now)
    if not same(now.images, before.images):
        workspace.cancel(PREPARE, CODE, CURVES)
        workspace.put(CodingResults())
    elif now.pose is not before.pose:
        workspace.cancel(CODE, CURVES)
        workspace.update(CodingResults, coded=(), curves=RateCurves())
    if now.in_layout and not before.in_layout:
        use_tool(workspace, "select")
        # The first-run hints are about correspondences, which this layout hides.
        workspace.dismiss(lambda message: message.topic == HINT)
    elif now.in_layout and (now.tool != "select" or now.display != before.display):
        # The user has asked for something that this layout would hide.
        show_layout(workspace, INSPECT_LAYOUT)
    if in_coding_layout(workspace.state):
        resume_coding(workspace)
    else:
        workspace.cancel(PREPARE, CODE, CURVES)


def requested_stream(state: State) -> tuple[float, Kind]:
    return state[CodingOptions].bpp, state[CodingOptions].scheme


def code_stream(workspace: Workspace) -> None:
    state = workspace.state
    images, pose, results = open_images(state), pose_in_use(state), state[CodingResults]
    # A running job finishes first. Otherwise, dragging the slider would show nothing until it was released.
    if not _can_code(state) or is_coding(state) or images is None or pose is None:
        return
    if results.prepared is None:
        job = partial(_prepare_steps, *images)
        workspace.start(PREPARE, "Starting the coder", job, on_done=workspace.put)
    elif known := [each for each in results.coded if (each.bpp, each.scheme) == requested_stream(state)]:
        _show(workspace, known[0])
    else:

        def done(coded: CodedView) -> None:
            _show(workspace, coded)
            code_stream(workspace)

        workspace.start(
            CODE,
            "Decoding",
            partial(_code_steps, results.prepared, pose, *requested_stream(state)),
            on_done=done,
        )


def measure_curves(workspace: Workspace) -> None:
    """The curves are measured only after the first decoded image."""
    state = workspace.state
    pose, results = pose_in_use(state), state[CodingResults]
    wanted = _can_code(state) and results.coded and results.curves.missing
    if wanted and pose and results.prepared and not state[Activity].task(CURVES):
        job = partial(_curves_steps, results.prepared, pose, results.curves)
        workspace.start(
            CURVES, "Curves", job, on_value=lambda now: workspace.update(CodingResults, curves=now)
        )


def needs_pose(state: State) -> bool:
    """Whether the open image pair has no pose, and none is being estimated."""
    return (
        state[Inputs].image_pair is not None and pose_in_use(state) is None and not state[Activity].task(POSE)
    )


def why_nothing_is_coded(state: State) -> str:
    """Empty once a stream is displayed."""
    if state[Inputs].image_pair is None:
        return "Open two photographs, to code the right one for a decoder that has the left."
    if needs_pose(state):
        return "The decoder needs the pose. Estimate it, or drop a pose file on the window."
    if pose_in_use(state) is None:
        return "Coding begins once the pose is estimated."
    if state[CodingResults].refusal or displayed_stream(state):
        return state[CodingResults].refusal
    return "Coding each view independently…" if is_coding(state) else "Coding was stopped. Press Continue."


def decoder_warning(state: State) -> str:
    coded, prepared = displayed_stream(state), state[CodingResults].prepared
    if coded is None or prepared is None:
        return ""
    if coded.refused:
        return (
            "The decoder gave no image: the left view explains too few cosets. Check the pose; for "
            "cameras far apart, choose Depth."
        )
    if coded.fell_back:
        return (
            "The left view and the pose do not explain this stream, so the decoder fell back to the "
            "stream alone. Check the pose, or raise the rate."
        )
    if prepared.masked_fraction > _MIN_NOTABLE_MASKED:
        return (
            f"{prepared.masked_fraction:.0%} of the right sphere is masked or outside the photograph. It is "
            "filled in smoothly and coded, and counts in the PSNR."
        )
    return ""


def _can_code(state: State) -> bool:
    return in_coding_layout(state) and pose_in_use(state) is not None and not state[CodingResults].refusal


def _show(workspace: Workspace, coded: CodedView) -> None:
    others = (each for each in workspace.state[CodingResults].coded if each is not coded)
    workspace.update(CodingResults, coded=(*others, coded)[-_CACHE_SIZE:])


def _prepare_steps(left: SphereImage, right: SphereImage) -> Job[CodingResults]:
    from stereoviz.workspace.coding.jobs import prepare_steps

    try:
        results = CodingResults((yield from as_part(prepare_steps(left, right), 0, 1)))
    except InputError as error:
        results = CodingResults(refusal=str(error))
    yield Progress(1.0, "Coding", results)


def _code_steps(prepared: PreparedViews, pose: Pose, bpp: float, scheme: Kind) -> Job[CodedView]:
    from stereoviz.workspace.coding.jobs import code_steps

    return code_steps(prepared, pose, bpp, scheme)


def _curves_steps(prepared: PreparedViews, pose: Pose, curves: RateCurves) -> Job[RateCurves]:
    from stereoviz.workspace.coding.jobs import curves_steps

    return curves_steps(prepared, pose, curves)
