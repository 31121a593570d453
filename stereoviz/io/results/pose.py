"""Pose files: JSON with R and t, or the plain matrix [R | t]."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, field_validator

from stereoviz.errors import InputError
from stereoviz.geometry.pose import DepthUnit, Pose
from stereoviz.io.calibration.formats.bare_matrix import has_baseline
from stereoviz.io.calibration.read import pose_in
from stereoviz.io.calibration.recognise import MAX_BYTES, parse_rig, project_files, read_rig
from stereoviz.io.json_file import parse_json, refuse_booleans, write_json
from stereoviz.io.matrix_text import parse_rows, pose_of_matrix
from stereoviz.io.reading import prefix_errors, read_text
from stereoviz.pose.result import PoseEstimate

# A file that fails to parse as a pose is tried as a calibration only if it has one of these markers.
_CALIBRATION_MARKERS = re.compile(
    r"(?i)opencv[-_]|\bcam\d\s*[:=]|t_bs|mapping function|^[ \t]*(t|p\d|k_\d\d|p_rect_\d\d)[ \t]*:"
    r"|t_imu_cam|camera\d?\.fx|focal_x_baseline|projection_matrix",
    re.MULTILINE,
)
_SPELLINGS = {"m": "metres", "meters": "metres", "meter": "metres", "metre": "metres"}


class PoseFile(BaseModel):
    format: str = "stereoviz-pose"
    version: int = 1
    # Pose checks the numbers and their shape.
    R: Any
    t: Any = None
    status: Literal["general", "rotation-only"] | None = None
    unit: DepthUnit | None = Field(None, validation_alias=AliasChoices("unit", "units"))

    @field_validator("status", "unit", mode="before")
    @classmethod
    def _normalise_spelling(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        word = "-".join(value.lower().replace("_", " ").split())
        return _SPELLINGS.get(word, word)

    @field_validator("R", "t")
    @classmethod
    def _no_booleans(cls, value: Any) -> Any:
        return refuse_booleans(value)

    def pose(self) -> Pose:
        if self.t is None and self.status != "rotation-only":
            raise InputError('The field t is missing. Give three numbers, or "status": "rotation-only".')
        pose = Pose(self.R, [0, 0, 0] if self.t is None else self.t, self.unit)
        if self.status == "rotation-only" and not pose.rotation_only:
            raise InputError(
                'The status is "rotation-only", but t is not zero. Remove the one that is wrong.'
            )
        return pose


def read_pose(
    path: Path, images: tuple[Path, Path] | None = None, cameras: tuple[str, str] | None = None
) -> Pose:
    """Read a pose file or a calibration's pose; `images` and `cameras` are as in `read_calibration`."""
    if project_files(path):
        return pose_in(path, read_rig(path), images, cameras)
    text = read_text(path, MAX_BYTES)
    with prefix_errors(path):
        try:
            return parse_pose(text)
        except InputError:
            marked = _CALIBRATION_MARKERS.search(text) or has_baseline(text)
            if not marked or (rig := parse_rig(text)) is None:
                raise
    return pose_in(path, rig, images, cameras)


def parse_pose(text: str) -> Pose:
    """The pose in a file's text, or in text that was typed or pasted."""
    if re.search(r"^[^#%\n\r]*\{", text, re.MULTILINE):
        return parse_json(text, PoseFile).pose()
    matrix = np.array(parse_rows(text, columns=4))
    if len(matrix) not in (3, 4):
        raise InputError(
            f"There are {len(matrix)} rows of numbers. Give JSON with R and t, or a 3×4 or 4×4 matrix."
        )
    return pose_of_matrix(matrix)


def pose_fields(pose: Pose) -> dict[str, Any]:
    """A pose as other files embed it."""
    return {"R": pose.R.tolist(), "t": pose.t.tolist(), "status": pose.status, "unit": pose.unit}


def write_pose(path: Path, pose: Pose) -> None:
    fields = PoseFile(**pose_fields(pose)).model_dump()
    if isinstance(pose, PoseEstimate):
        support = vars(pose.support).copy()
        support["median_error_deg"] = np.degrees(support.pop("median_error"))
        fields |= {"method": pose.method, "support": support}
    write_json(path, fields)
