"""What must hold of the window after any action. Inputs are compared by value, not by identity."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QLabel, QTableView

from stereoviz.gui.matching.table import CorrespondenceModel
from stereoviz.gui.shell.window import MainWindow
from stereoviz.matching.edits import with_strokes
from stereoviz.matching.match import match_steps
from stereoviz.progress import finish
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State
from stereoviz.workspace.inputs.images import Inputs
from stereoviz.workspace.inspector.inspection import Inspection, inspection_target
from stereoviz.workspace.learning.state import LearningState
from stereoviz.workspace.matching.display import PLACEMENTS, shown_correspondences
from stereoviz.workspace.matching.state import MatchingState, MatchResult
from stereoviz.workspace.views.layers import LayerState
from stereoviz.workspace.views.options import DisplayOptions


def broken(window: MainWindow) -> Iterator[str]:
    """Each invariant that fails just now. These are cheap enough for every step."""
    state, scene = window.workspace.state, window.canvas.spheres.scene
    inputs, shown = state[Inputs], shown_correspondences(state)
    if inputs.image_pair is None or inputs.files is None:
        return
    paths = [inputs.files.left, inputs.files.right][:: -1 if inputs.swapped else 1]
    if _paths(inputs.image_pair) != paths:
        yield "The open image pair is not that of the open files."
    plain = state[LayerState].layer == "photograph" and window.canvas.spheres.isVisible()
    if (
        plain
        and scene.marks is not None
        and not all(map(_equal, (scene.left, scene.right), _images(inputs.image_pair)))
    ):
        yield "The spheres show other photographs than the open ones."
    if shown is not None:
        if _paths(shown.match.image_pair) != paths:
            yield "The displayed correspondences are those of other photographs."
        if shown.correspondences.settings.placement != PLACEMENTS[state[DisplayOptions].pair_set]:
            yield "The displayed correspondences are those of the other placement."
        if (change := _change_since(state, shown.match)) and not _says_out_of_date(window):
            yield f"The correspondences are not marked out of date after a change of {change}."
    rays = np.empty((0, 3)) if shown is None else shown.correspondences.left.ray
    drawn = window.canvas.spheres.isVisible() and scene.marks is not None
    if drawn and not np.array_equal(scene.marks.left.ray, rays):
        yield "The spheres draw other correspondences than the displayed ones."
    for table in window.findChildren(QTableView):
        if (
            table.isVisible()
            and isinstance(table.model(), CorrespondenceModel)
            and table.model().rowCount() != len(rays)
        ):
            yield "The table lists other correspondences than the displayed ones."
    yield from _inspector(state)
    names = " and ".join(path.name for path in paths)
    for entry in state[LearningState].runs:
        if entry.run.steps and not (entry.out_of_date or entry.from_dataset) and entry.source != names:
            yield "A run on other photographs is not marked out of date."


def broken_at_rest(window: MainWindow) -> Iterator[str]:
    """A match that claims to be whole and current is the one that the present inputs give afresh."""
    state = window.workspace.state
    inputs, matching, shown = state[Inputs], state[MatchingState], shown_correspondences(state)
    if shown is None or not shown.match.complete or _says_out_of_date(window):
        return
    painted = with_strokes(inputs.unpainted, inputs.edits.left_strokes, inputs.edits.right_strokes)
    image_pair = replace(painted, pose=inputs.image_pair.pose)
    fresh = finish(match_steps(image_pair, matching.dictionary, matching.settings))
    held = matching.results[matching.settings.placement].correspondences
    if len(fresh) != len(held) or not np.allclose(fresh.right.ray, held.right.ray, atol=1e-5):
        yield "The finished match differs from a fresh one of the same inputs."


def _inspector(state: State) -> Iterator[str]:
    target, inspection = inspection_target(state), state[Inspection]
    if target is None:
        if inspection.close_ups:
            yield "The inspector explains a correspondence while none is selected."
    elif _paths(target.image_pair) != _paths(state[Inputs].image_pair):
        yield "The inspector explains a correspondence of other photographs."
    elif inspection.patches is not None:
        frame = target.correspondences.origin.left_frame[target.row]
        if not np.allclose(inspection.patches.left_frames[0], frame, atol=1e-5):
            yield "The inspector explains another correspondence than the selected one."


def _change_since(state: State, match: MatchResult) -> str:
    image_pair, matching, pose = state[Inputs].image_pair, state[MatchingState], match.correspondences.pose
    if not all(map(_equal, _images(image_pair), _images(match.image_pair))):
        return "masks"
    if image_pair.pose is None or not (
        np.allclose(pose.R, image_pair.pose.R) and np.allclose(pose.t, image_pair.pose.t)
    ):
        return "pose"
    if replace(match.correspondences.settings, placement=matching.settings.placement) != matching.settings:
        return "settings"
    return "" if match.dictionary.equals(matching.dictionary) else "dictionary"


def _says_out_of_date(window: MainWindow) -> bool:
    return "Out of date" in window.findChild(QLabel, "Summary").text()


def _paths(image_pair: StereoPair) -> list[object]:
    return [image_pair.left.path, image_pair.right.path]


def _images(image_pair: StereoPair) -> tuple[SphereImage, SphereImage]:
    return image_pair.left.image, image_pair.right.image


def _equal(first: SphereImage, second: SphereImage) -> bool:
    return first is second or (
        np.array_equal(first.colour, second.colour) and np.array_equal(first.valid, second.valid)
    )
