"""Whether the spheres are rebuilt from atoms, and what the divider compares."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from stereoviz.progress import Job
from stereoviz.workspace.approximation.records import BUILD_UP_STEPS, Content, Rebuilt, Request
from stereoviz.workspace.coding.state import in_coding_layout
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Activity, Workspace
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.learning.control import is_watched
from stereoviz.workspace.learning.cursor import displayed_dictionary, iteration_of, move_cursor
from stereoviz.workspace.learning.state import LearningState, is_stepping, shown_run
from stereoviz.workspace.matching.display import Colouring
from stereoviz.workspace.matching.selection import Selection
from stereoviz.workspace.matching.state import MatchingState
from stereoviz.workspace.pose.state import PoseState
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, Appearance, show_layout
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import active_tool, use_tool

APPROXIMATE = "approximate"
Mode: TypeAlias = Literal["build-up", "run"]

# A run redraws every iteration, so it has fewer rows.
_MIN_ROWS, _MAX_ROWS = 64, {"build-up": 512, "run": 192}


@dataclass(frozen=True)
class Comparison:
    """What lies to the left and to the right of the divider, and its position from 0 to 1."""

    contents: tuple[Content, Content]
    position: float


@dataclass(frozen=True)
class ApproximationView:
    """With no `mode`, the spheres show the photographs. `step` and `playing` are those of the build-up."""

    mode: Mode | None = None
    step: int = 0
    playing: bool = False
    build_up: Comparison = Comparison(("photograph", "atoms"), 0.33)
    run: Comparison = Comparison(("start", "atoms"), 0.5)


@dataclass(frozen=True, eq=False)
class ApproximationResult:
    """If a result is still `awaited` when there is no job, the job has failed or was cancelled."""

    rebuilt: Rebuilt | None = None
    awaited: bool = False


@dataclass(frozen=True)
class ApproximationContext:
    """What the view last reacted to. The spheres are `taken` while another view or a tool needs them."""

    watched: bool = False
    stepping: bool = False
    cursor: int | None = None
    display: object = None
    selection: Selection | None = None
    taken: bool = False


def shown_mode(state: State) -> Mode | None:
    mode = state[ApproximationView].mode
    available = posed_image_pair(state) is not None and (mode != "run" or shown_run(state) is not None)
    return mode if available else None


def comparison_of(state: State, mode: Mode | None = None) -> Comparison:
    """That of a mode; by default, of the current one."""
    view = state[ApproximationView]
    return view.run if (mode or view.mode) == "run" else view.build_up


def request_for(state: State, mode: Mode | None) -> Request | None:
    """The spheres are rebuilt at the coarser of the match's two levels at most, and with its ρ."""
    image_pair, entry, settings = posed_image_pair(state), shown_run(state), state[MatchingState].settings
    if image_pair is None or mode is None:
        return None
    name, dictionary = displayed_dictionary(state)
    rows = min(max(settings.rows // 2, _MIN_ROWS), _MAX_ROWS[mode])
    with_residual = "residual" in comparison_of(state, mode).contents
    request = Request(image_pair, rows, settings.rho, dictionary, name, with_residual)
    if mode == "build-up":
        return replace(request, step=state[ApproximationView].step)
    if entry is None:
        return None
    iteration = iteration_of(entry.run, state[LearningState].cursor)
    return replace(request, start=entry.run.start, iteration=iteration)


def shown_rebuilt(state: State) -> Rebuilt | None:
    """The latest result, which stays displayed while the next step or iteration is computed."""
    wanted, rebuilt = _wanted(state), state[ApproximationResult].rebuilt
    if wanted is None or rebuilt is None:
        return None
    had = rebuilt.request
    return rebuilt if (had.image_pair, had.start) == (wanted.image_pair, wanted.start) else None


def show_approximation(workspace: Workspace, mode: Mode) -> None:
    """Whatever would hide it makes way. A build-up plays from its first atom."""
    with workspace.batch():
        use_tool(workspace, "select")
        workspace.update(Appearance, inspector_enlarged=False)
        if in_coding_layout(workspace.state):
            show_layout(workspace, INSPECT_LAYOUT)
        if workspace.state[DisplayOptions].projection == "3d":
            workspace.update(DisplayOptions, projection="globe")
        workspace.update(ApproximationView, mode=mode, step=0, playing=mode == "build-up")


def hide_approximation(workspace: Workspace) -> None:
    workspace.update(ApproximationView, mode=None, playing=False)


def leave_approximation(workspace: Workspace) -> None:
    """The panels return to the latest iteration too. Learning goes on."""
    with workspace.batch():
        hide_approximation(workspace)
        move_cursor(workspace, None)


def toggle_approximation(workspace: Workspace, mode: Mode) -> None:
    if workspace.state[ApproximationView].mode == mode:
        leave_approximation(workspace)
    else:
        show_approximation(workspace, mode)


def show_step(workspace: Workspace, step: int) -> None:
    workspace.update(ApproximationView, step=step, playing=False)


def play_or_pause(workspace: Workspace) -> None:
    """A finished build-up starts again."""
    view = workspace.state[ApproximationView]
    step = view.step if view.playing else view.step % BUILD_UP_STEPS
    workspace.update(ApproximationView, playing=not view.playing, step=step)


def move_divider(workspace: Workspace, position: float) -> None:
    _change_comparison(workspace, position=position)


def compare(workspace: Workspace, side: int, content: Content) -> None:
    """Show something to the left (0) or the right (1) of the divider."""
    left, right = comparison_of(workspace.state).contents
    _change_comparison(workspace, contents=(left, content) if side else (content, right))


def context_of(state: State) -> ApproximationContext:
    options, selection = state[DisplayOptions], state[Selection]
    return ApproximationContext(
        is_watched(state),
        is_stepping(state),
        state[LearningState].cursor,
        (options.pair_set, state[LayerState].layer, state[Colouring].by, state[PoseState].preview),
        None if selection.ray is None else selection,
        options.projection == "3d" or in_coding_layout(state) or active_tool(state) != "select",
    )


def follow_context(workspace: Workspace) -> None:
    """Learning and the iteration cursor open the view. Asking for anything that it hides closes it."""
    before, now = workspace.state[ApproximationContext], context_of(workspace.state)
    mode = workspace.state[ApproximationView].mode
    workspace.put(now)
    if now.watched > before.watched or now.stepping > before.stepping:
        show_approximation(workspace, "run")
    elif now.taken or now.display != before.display or now.selection not in (None, before.selection):
        hide_approximation(workspace)
    elif mode is None and now.cursor not in (None, before.cursor):
        show_approximation(workspace, "run")
    elif mode == "run" and now.watched < before.watched and now.cursor is None:
        hide_approximation(workspace)


def job_conditions(state: State) -> object:
    return _wanted(state), state[Activity].task(APPROXIMATE) is None, state[ApproximationView].playing


def rebuild(workspace: Workspace) -> None:
    """One job runs at a time, and the next takes the latest request. So a slow machine skips iterations."""
    state = workspace.state
    wanted, result, view = _wanted(state), state[ApproximationResult], state[ApproximationView]
    if wanted is None:
        workspace.cancel(APPROXIMATE)
        workspace.update(ApproximationResult, awaited=False)
    elif state[Activity].task(APPROXIMATE):
        return
    elif result.awaited:
        hide_approximation(workspace)
    elif result.rebuilt is None or result.rebuilt.request != wanted:
        workspace.update(ApproximationResult, awaited=True)
        workspace.start(
            APPROXIMATE,
            "Choosing atoms",
            partial(_steps, wanted, result.rebuilt),
            on_done=lambda rebuilt: workspace.put(ApproximationResult(rebuilt)),
            quiet=shown_rebuilt(state) is not None,
        )
    elif view.playing:
        step = min(view.step + 1, BUILD_UP_STEPS)
        workspace.update(ApproximationView, step=step, playing=step < BUILD_UP_STEPS)


def _wanted(state: State) -> Request | None:
    """A step of learning shows its patch pair on the photographs."""
    mode = shown_mode(state)
    return None if mode == "run" and is_stepping(state) else request_for(state, mode)


def _change_comparison(workspace: Workspace, **changes: Any) -> None:
    name = "run" if workspace.state[ApproximationView].mode == "run" else "build_up"
    workspace.update(ApproximationView, **{name: replace(comparison_of(workspace.state), **changes)})


def _steps(request: Request, previous: Rebuilt | None) -> Job[Rebuilt]:
    from stereoviz.workspace.approximation.job import rebuilt_steps

    return rebuilt_steps(request, previous)
