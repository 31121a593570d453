"""Coding the right view for a decoder that has the left one, while the Compress layout is on show."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeAlias

from stereoviz.coding.limits import Kind
from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.appearance import INSPECT, Appearance, show_layout
from stereoviz.workspace.colouring import Colouring
from stereoviz.workspace.compress_results import CURVE_RATES, Coded, Prepared, RateCurves
from stereoviz.workspace.hints import HINT
from stereoviz.workspace.layers import Layers
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import pose_in_use
from stereoviz.workspace.showing import Showing
from stereoviz.workspace.state import State
from stereoviz.workspace.tools import active_tool, use_tool
from stereoviz.workspace.workspace import Activity, Workspace

LAYOUT = "Compress"
PREPARE, CODE, CURVES = "compress-prepare", "compress-code", "compress-curves"
RATE_STEP = 0.005
Companion: TypeAlias = Literal["original", "alone", "error", "depth", "atoms"]

_KEPT = 8


@dataclass(frozen=True)
class Compressing:
    """`companion` is what the sphere beside the decoded one shows."""

    bpp: float = 0.05
    scheme: Kind = "depth"
    companion: Companion = "original"


@dataclass(frozen=True, eq=False)
class Compression:
    """Always of the open images and the pose in use. The last of `coded` is on show.

    `refusal` says why the pair cannot be coded.
    """

    prepared: Prepared | None = None
    refusal: str = ""
    coded: tuple[Coded, ...] = ()
    curves: RateCurves = field(default_factory=RateCurves)


def add_rules(workspace: Workspace) -> None:
    workspace.when(_images, _forget_all)
    workspace.when(pose_in_use, _forget_decodings)
    workspace.when(is_compressing, _enter_or_leave)
    workspace.when(active_tool, _make_way_for_tool)
    workspace.when(_look_of_the_pairs, _make_way)
    workspace.when(lambda state: (_inputs(state), _wish(state)), _code)
    workspace.when(lambda state: (_inputs(state), bool(state[Compression].coded)), _trace_curves)


def is_compressing(state: State) -> bool:
    return state[Appearance].layout == LAYOUT


def coded_on_show(state: State) -> Coded | None:
    """The last stream stands in while one of another rate or scheme is made."""
    return state[Compression].coded[-1] if state[Compression].coded else None


def is_coding(state: State) -> bool:
    return any(state[Activity].task(kind) for kind in (PREPARE, CODE))


def can_resume(state: State) -> bool:
    """Whether work was cancelled or failed, and so is left for the user to ask for."""
    if not _is_due(state) or is_coding(state):
        return False
    coded, tracing = coded_on_show(state), state[Activity].task(CURVES)
    behind = coded is None or (coded.bpp, coded.scheme) != _wish(state)
    return behind or (bool(state[Compression].curves.missing) and not tracing)


def set_rate(workspace: Workspace, bpp: float) -> None:
    """To the nearest notch of the slider."""
    notch = round(min(max(bpp, CURVE_RATES[0]), CURVE_RATES[-1]) / RATE_STEP)
    workspace.update(Compressing, bpp=round(notch * RATE_STEP, 6))


def resume(workspace: Workspace) -> None:
    with workspace.batch():
        _code(workspace)
        _trace_curves(workspace)


def _images(state: State) -> tuple[SphereImage, SphereImage] | None:
    pair = state[Opened].pair
    return None if pair is None else (pair.left.image, pair.right.image)


def _inputs(state: State) -> tuple[object, ...]:
    return is_compressing(state), _images(state), pose_in_use(state), state[Compression].prepared


def _wish(state: State) -> tuple[float, Kind]:
    return state[Compressing].bpp, state[Compressing].scheme


def _is_due(state: State) -> bool:
    return is_compressing(state) and pose_in_use(state) is not None and not state[Compression].refusal


def _forget_all(workspace: Workspace) -> None:
    workspace.cancel(PREPARE, CODE, CURVES)
    workspace.put(Compression())


def _forget_decodings(workspace: Workspace) -> None:
    workspace.cancel(CODE, CURVES)
    workspace.update(Compression, coded=(), curves=RateCurves())


def _enter_or_leave(workspace: Workspace) -> None:
    if is_compressing(workspace.state):
        use_tool(workspace, "select")
        # The first hints speak of pairs, which are about to go out of sight.
        workspace.unsay(lambda message: message.topic == HINT)
    else:
        workspace.cancel(PREPARE, CODE, CURVES)


def _make_way_for_tool(workspace: Workspace) -> None:
    """Every tool works on the photographs."""
    if active_tool(workspace.state) != "select":
        _make_way(workspace)


def _look_of_the_pairs(state: State) -> tuple[str | None, ...]:
    return state[Showing].pair_set, state[Colouring].by, state[Layers].layer


def _make_way(workspace: Workspace) -> None:
    """The user has asked for something that this layout would hide."""
    if is_compressing(workspace.state):
        show_layout(workspace, INSPECT)


def _code(workspace: Workspace) -> None:
    state = workspace.state
    images, pose, compression = _images(state), pose_in_use(state), state[Compression]
    # A stream under way is finished first, or a drag of the slider would show nothing until it ended.
    if not _is_due(state) or is_coding(state) or images is None or pose is None:
        return
    if compression.prepared is None:
        job = partial(_prepare_steps, *images)
        workspace.start(PREPARE, "Starting the coder", job, on_done=workspace.put)
    elif known := [each for each in compression.coded if (each.bpp, each.scheme) == _wish(state)]:
        _show(workspace, known[0])
    else:

        def done(coded: Coded) -> None:
            _show(workspace, coded)
            _code(workspace)

        workspace.start(
            CODE, "Decoding", partial(_code_steps, compression.prepared, pose, *_wish(state)), on_done=done
        )


def _show(workspace: Workspace, coded: Coded) -> None:
    others = (each for each in workspace.state[Compression].coded if each is not coded)
    workspace.update(Compression, coded=(*others, coded)[-_KEPT:])


def _trace_curves(workspace: Workspace) -> None:
    """They wait for the first picture."""
    state = workspace.state
    pose, compression = pose_in_use(state), state[Compression]
    wanted = _is_due(state) and compression.coded and compression.curves.missing
    if wanted and pose and compression.prepared and not state[Activity].task(CURVES):
        job = partial(_curves_steps, compression.prepared, pose, compression.curves)
        workspace.start(CURVES, "Curves", job, on_value=lambda now: workspace.update(Compression, curves=now))


def _prepare_steps(left: SphereImage, right: SphereImage) -> Job[Compression]:
    from stereoviz.workspace.compress_jobs import prepare_steps

    try:
        compression = Compression((yield from as_part(prepare_steps(left, right), 0, 1)))
    except InputError as error:
        compression = Compression(refusal=str(error))
    yield Progress(1.0, "Coding", compression)


def _code_steps(prepared: Prepared, pose: Pose, bpp: float, scheme: Kind) -> Job[Coded]:
    from stereoviz.workspace.compress_jobs import code_steps

    return code_steps(prepared, pose, bpp, scheme)


def _curves_steps(prepared: Prepared, pose: Pose, curves: RateCurves) -> Job[RateCurves]:
    from stereoviz.workspace.compress_jobs import curves_steps

    return curves_steps(prepared, pose, curves)
