"""Pose files: JSON with R and t, or the plain matrix [R | t]."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, field_validator

from stereoviz.errors import InputError
from stereoviz.formats.json_file import parse_json, write_json
from stereoviz.formats.matrix_text import parse_rows
from stereoviz.formats.reading import naming, read_text
from stereoviz.geometry.pose import DepthUnit, Pose

MAX_POSE_BYTES = 2**20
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
    def _as_we_spell_it(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        word = "-".join(value.lower().replace("_", " ").split())
        return _SPELLINGS.get(word, word)

    @field_validator("R", "t")
    @classmethod
    def _no_truth_values(cls, value: Any) -> Any:
        return refuse_truth_values(value)

    def pose(self) -> Pose:
        if self.t is None and self.status != "rotation-only":
            raise InputError('The field t is missing. Give three numbers, or "status": "rotation-only".')
        pose = Pose(self.R, [0, 0, 0] if self.t is None else self.t, self.unit)
        if self.status == "rotation-only" and not pose.rotation_only:
            raise InputError(
                'The status is "rotation-only", but t is not zero. Remove the one that is wrong.'
            )
        return pose


def refuse_truth_values(value: Any) -> Any:
    """A validator for numbers, which Python would take true and false to be."""
    if re.search("True|False|None", repr(value)) and value is not None:
        raise ValueError("It holds true, false or null, which is not a number")
    return value


def read_pose(path: Path) -> Pose:
    text = read_text(path, MAX_POSE_BYTES)
    with naming(path):
        return parse_pose(text)


def parse_pose(text: str) -> Pose:
    """The pose in a file's text, or in text that was typed or pasted."""
    if re.search(r"^[^#%\n\r]*\{", text, re.MULTILINE):
        return parse_json(text, PoseFile).pose()
    matrix = np.array(parse_rows(text, columns=4))
    if len(matrix) not in (3, 4):
        raise InputError(
            f"There are {len(matrix)} rows of numbers. Give JSON with R and t, or a 3×4 or 4×4 matrix."
        )
    if len(matrix) == 4 and not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-6):
        raise InputError("The last row is not 0 0 0 1. If it holds t, transpose the matrix.")
    return Pose(matrix[:3, :3], matrix[:3, 3])


def pose_fields(pose: Pose) -> dict[str, Any]:
    """A pose as other files embed it."""
    return {"R": pose.R.tolist(), "t": pose.t.tolist(), "status": pose.status, "unit": pose.unit}


def write_pose(path: Path, pose: Pose) -> None:
    write_json(path, PoseFile(**pose_fields(pose)))
