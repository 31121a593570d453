"""Registers the pose with the workspace and its file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stereoviz.geometry.pose import Pose
from stereoviz.pose.result import Support
from stereoviz.workspace.core.feature import DocumentPart, Feature, Rule
from stereoviz.workspace.core.state import State
from stereoviz.workspace.inputs.images import Inputs, images_id, posed_image_pair
from stereoviz.workspace.pose.auto_mask import FoundMask, find_auto_mask
from stereoviz.workspace.pose.commands import estimate_missing_pose, validate_pose
from stereoviz.workspace.pose.rivals import offer_rivals, refusal, unconfirmed_pose, warn_if_unconfirmed
from stereoviz.workspace.pose.state import (
    PoseFit,
    PoseState,
    PoseValidation,
    StaleEstimate,
    given_source,
    pose_fit,
    pose_in_use,
)


@dataclass(frozen=True, eq=False)
class PoseRecord:
    in_use: Pose | None = None
    baseline: float | None = None
    source: str = ""
    support: Support | None = None
    fit: PoseFit = "unknown"
    given: Pose | None = None
    given_source: str = ""
    unconfirmed: bool = False
    auto_mask: bool = True

    def swapped(self) -> "PoseRecord":
        in_use, given = (pose and pose.inverse() for pose in (self.in_use, self.given))
        return replace(self, in_use=in_use, given=given)


@dataclass(frozen=True, eq=False)
class SavedPose:
    pose: PoseRecord


def _on_open(state: State) -> list[object]:
    pose = pose_in_use(state)
    source = "" if pose is None else given_source(state[Inputs].files)
    return [PoseState(source, given=pose, given_source=source), FoundMask()]


def _save(state: State) -> SavedPose:
    image_pair, known = state[Inputs].image_pair, state[PoseState]
    assert image_pair is not None
    return SavedPose(
        PoseRecord(
            image_pair.pose,
            image_pair.baseline,
            known.source,
            known.support,
            pose_fit(state),
            known.given,
            known.given_source,
            known.unconfirmed,
            image_pair.auto_mask,
        )
    )


def _restore_inputs(saved: SavedPose, inputs: Inputs) -> Inputs:
    assert inputs.image_pair is not None
    image_pair = replace(
        inputs.image_pair,
        pose=saved.pose.in_use,
        baseline=saved.pose.baseline,
        auto_mask=saved.pose.auto_mask,
    )
    return replace(inputs, image_pair=image_pair)


def _load(saved: SavedPose, state: State, inputs_changed: bool) -> Iterator[object]:
    record = saved.pose
    if inputs_changed and record.support:
        # Without support it is checked like a given pose, in case the new estimate fails or is cancelled.
        record = replace(record, source=f"{record.source} before the images changed", support=None)
        yield StaleEstimate(images_id(state))
    yield PoseState(
        record.source, record.support, record.given, record.given_source, unconfirmed=record.unconfirmed
    )
    # A pose that did not fit is checked again, which brings its warning back.
    if record.fit == "fits" and not inputs_changed:
        yield PoseValidation(posed_image_pair(state), "fits")


DOCUMENT = DocumentPart(SavedPose, _save, _load, _restore_inputs)
FEATURE = Feature(
    rules=(
        Rule(images_id, estimate_missing_pose),
        Rule(posed_image_pair, validate_pose),
        Rule(posed_image_pair, find_auto_mask),
        Rule(refusal, offer_rivals),
        Rule(unconfirmed_pose, warn_if_unconfirmed),
    ),
    on_open=_on_open,
    document=DOCUMENT,
)
