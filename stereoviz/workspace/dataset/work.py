"""The user's work in a data set, which lasts while browsing.

A mask belongs to its photograph. Rejections, additions, the pose, the baseline and the use of the automatic
mask belong to their image pair.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os.path import normpath
from pathlib import Path

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.matching.edits import Edits
from stereoviz.sphere.strokes import Stroke
from stereoviz.workspace.core.messages import Message
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.editing.undo import emptied_history
from stereoviz.workspace.inputs.images import OPEN, Inputs, as_new_document, switch_images
from stereoviz.workspace.pose import feature as pose_feature
from stereoviz.workspace.pose.feature import PoseRecord, SavedPose


@dataclass(frozen=True, eq=False)
class ImagePairWork:
    """`edits` has no strokes. `pose` is None while it is the data set's own, which was `dataset_pose`.

    `digests` are those of the left and the right image file.
    """

    edits: Edits
    pose: PoseRecord | None
    dataset_pose: Pose | None
    digests: tuple[str, str]

    def swapped(self) -> "ImagePairWork":
        return ImagePairWork(
            self.edits.swapped(),
            self.pose and self.pose.swapped(),
            self.dataset_pose and self.dataset_pose.inverse(),
            self.digests[::-1],
        )


@dataclass(frozen=True, eq=False)
class DataSetWork:
    """The work of the document `document_id` in the data set at `path`. All paths are `canonical`.

    The entries of the open image pair are as it was opened; `current_work` brings them up to date.
    """

    document_id: int | None = None
    path: Path = Path()
    masks: Mapping[Path, tuple[Stroke, ...]] = field(default_factory=dict)
    image_pairs: Mapping[tuple[Path, Path], ImagePairWork] = field(default_factory=dict)


def canonical(path: Path) -> Path:
    """One spelling for a file, however it was reached. A link to an image keeps its own name."""
    return Path(normpath(path.parent.resolve() / path.name))


def image_paths(inputs: Inputs) -> tuple[Path, Path]:
    """The left and the right image, as they were opened."""
    assert inputs.files is not None
    return canonical(inputs.files.left), canonical(inputs.files.right)


def current_work(state: State) -> DataSetWork | None:
    """None unless the open image pair was reached through a data set."""
    work, inputs = state[DataSetWork], state[Inputs]
    if work.document_id != inputs.document_id:
        return None
    pose, edits = pose_feature.DOCUMENT.save(state).pose, inputs.edits
    if inputs.swapped:
        pose, edits = pose.swapped(), edits.swapped()
    (left, right), given = image_paths(inputs), _dataset_pose(inputs)
    masks = {**work.masks, left: edits.left_strokes, right: edits.right_strokes}
    image_pairs = {paths: each for paths, each in work.image_pairs.items() if {*paths} != {left, right}}
    unchanged = pose.baseline is None and pose.auto_mask and _same_pose(pose.in_use, given)
    own_pose = None if unchanged else pose
    if own_pose or edits.rejected or edits.added:
        image_pairs[left, right] = ImagePairWork(
            Edits(edits.rejected, edits.added), own_pose, given, _digests(inputs)
        )
    return replace(work, masks={path: each for path, each in masks.items() if each}, image_pairs=image_pairs)


def show_as_new_work(path: Path, workspace: Workspace, read: Inputs) -> None:
    """Start a document in the data set at `path`."""
    inputs = as_new_document(workspace.state, read)
    switch_images(workspace, inputs, DataSetWork(inputs.document_id, canonical(path)))


def show_with_earlier_work(path: Path, workspace: Workspace, read: Inputs) -> None:
    """Go to another image pair of the same document."""
    state, work = workspace.state, current_work(workspace.state)
    assert work is not None
    inputs = replace(as_new_document(state, read), document_id=state[Inputs].document_id)
    left, right = image_paths(inputs)
    opposite = work.image_pairs.get((right, left))
    earlier = opposite.swapped() if opposite else work.image_pairs.get((left, right))
    inputs = inputs.with_edits(
        replace(
            earlier.edits if earlier else Edits(),
            left_strokes=work.masks.get(left, ()),
            right_strokes=work.masks.get(right, ()),
        )
    )
    parts = [replace(work, path=canonical(path)), emptied_history(state)]
    if earlier and earlier.pose and _same_pose(earlier.dataset_pose, _dataset_pose(inputs)):
        saved, changed = SavedPose(earlier.pose), earlier.digests != _digests(inputs)
        inputs = pose_feature.DOCUMENT.restore_inputs(saved, inputs)
        parts += pose_feature.DOCUMENT.load(saved, state.with_parts(inputs), changed)
    elif earlier and earlier.pose:
        text = f"{path.name} has changed its pose for this image pair, so yours is no longer used."
        workspace.post(Message(OPEN, text, "warning"))
    switch_images(workspace, inputs, *parts)


def _dataset_pose(inputs: Inputs) -> Pose | None:
    return inputs.files.pose if inputs.files and isinstance(inputs.files.pose, Pose) else None


def _digests(inputs: Inputs) -> tuple[str, str]:
    assert inputs.files is not None
    return inputs.digests.get(inputs.files.left, ""), inputs.digests.get(inputs.files.right, "")


def _same_pose(first: Pose | None, second: Pose | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.unit == second.unit and np.allclose(first.matrix, second.matrix, rtol=0, atol=1e-9)
