"""What must hold of the window after any action. Inputs are compared by value, not by identity."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QLabel, QTableView

from stereoviz.gui.table.model import PairsModel
from stereoviz.gui.window import Window
from stereoviz.matching.edits import with_strokes
from stereoviz.matching.match import match_steps
from stereoviz.progress import finish
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.inspection import Inspection, subject_of
from stereoviz.workspace.layers import Layers
from stereoviz.workspace.learning_state import Learning
from stereoviz.workspace.matching import Match, Matching
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.showing import PLACEMENTS, Showing, shown_pairs
from stereoviz.workspace.state import State


def broken(window: Window) -> Iterator[str]:
    """Each invariant that fails just now. These are cheap enough for every step."""
    state, scene = window.workspace.state, window.stage.spheres.scene
    opened, shown = state[Opened], shown_pairs(state)
    if opened.pair is None or opened.files is None:
        return
    paths = [opened.files.left, opened.files.right][:: -1 if opened.swapped else 1]
    if _paths(opened.pair) != paths:
        yield "The open pair is not that of the open files."
    plain = state[Layers].layer == "photograph" and window.stage.spheres.isVisible()
    if (
        plain
        and scene.marks is not None
        and not all(map(_equal, (scene.left, scene.right), _images(opened.pair)))
    ):
        yield "The spheres show other photographs than the open ones."
    if shown is not None:
        if _paths(shown.match.pair) != paths:
            yield "The pairs on show are those of other photographs."
        if shown.pairs.settings.placement != PLACEMENTS[state[Showing].pair_set]:
            yield "The pairs on show are those of the other placement."
        if (change := _change_since(state, shown.match)) and not _says_out_of_date(window):
            yield f"The pairs are not marked out of date after a change of {change}."
    rays = np.empty((0, 3)) if shown is None else shown.pairs.left.ray
    drawn = window.stage.spheres.isVisible() and scene.marks is not None
    if drawn and not np.array_equal(scene.marks.left.ray, rays):
        yield "The spheres draw other pairs than those on show."
    for table in window.findChildren(QTableView):
        if (
            table.isVisible()
            and isinstance(table.model(), PairsModel)
            and table.model().rowCount() != len(rays)
        ):
            yield "The table lists other pairs than those on show."
    yield from _inspector(state)
    names = " and ".join(path.name for path in paths)
    for kept in state[Learning].runs:
        if kept.run.steps and not (kept.out_of_date or kept.from_dataset) and kept.source != names:
            yield "A run on other photographs is not marked out of date."


def broken_at_rest(window: Window) -> Iterator[str]:
    """A match that claims to be whole and current is the one that the present inputs give afresh."""
    state = window.workspace.state
    opened, matching, shown = state[Opened], state[Matching], shown_pairs(state)
    if shown is None or not shown.match.complete or _says_out_of_date(window):
        return
    painted = with_strokes(opened.unpainted, opened.edits.left_strokes, opened.edits.right_strokes)
    pair = replace(painted, pose=opened.pair.pose)
    fresh = finish(match_steps(pair, matching.dictionary, matching.settings))
    held = matching.results[matching.settings.placement].pairs
    if len(fresh) != len(held) or not np.allclose(fresh.right.ray, held.right.ray, atol=1e-5):
        yield "The finished match differs from a fresh one of the same inputs."


def _inspector(state: State) -> Iterator[str]:
    subject, inspection = subject_of(state), state[Inspection]
    if subject is None:
        if inspection.close_ups:
            yield "The inspector explains a pair while none is selected."
    elif _paths(subject.photographs) != _paths(state[Opened].pair):
        yield "The inspector explains a pair of other photographs."
    elif inspection.patches is not None:
        frame = subject.pairs.origin.left_frame[subject.row]
        if not np.allclose(inspection.patches.left_frames[0], frame, atol=1e-5):
            yield "The inspector explains another pair than the selected one."


def _change_since(state: State, match: Match) -> str:
    pair, matching, pose = state[Opened].pair, state[Matching], match.pairs.pose
    if not all(map(_equal, _images(pair), _images(match.pair))):
        return "masks"
    if pair.pose is None or not (np.allclose(pose.R, pair.pose.R) and np.allclose(pose.t, pair.pose.t)):
        return "pose"
    if replace(match.pairs.settings, placement=matching.settings.placement) != matching.settings:
        return "settings"
    return "" if match.dictionary.equals(matching.dictionary) else "dictionary"


def _says_out_of_date(window: Window) -> bool:
    return "out of date" in window.findChild(QLabel, "Summary").text()


def _paths(pair: StereoPair) -> list[object]:
    return [pair.left.path, pair.right.path]


def _images(pair: StereoPair) -> tuple[SphereImage, SphereImage]:
    return pair.left.image, pair.right.image


def _equal(first: SphereImage, second: SphereImage) -> bool:
    return first is second or (
        np.array_equal(first.colour, second.colour) and np.array_equal(first.valid, second.valid)
    )
