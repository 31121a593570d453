"""Pairs files: atom pairs, with the images, cameras, pose and settings that they belong to."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, PositiveInt

from stereoviz.atoms.atom import Atom
from stereoviz.formats.json_file import write_json
from stereoviz.formats.orientation import SIDEWAYS, Reoriented
from stereoviz.formats.pose_file import pose_fields
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.matching.pairs import Pairs
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair


class CameraFields(BaseModel):
    """A camera as `camera_fields` writes it; the size is that of the stored pixels."""

    model: Literal["equirectangular"]
    width: PositiveInt
    height: PositiveInt
    orientation: int = Field(1, ge=1, le=8)

    def camera(self) -> Camera:
        size = (self.height, self.width) if self.orientation in SIDEWAYS else (self.width, self.height)
        upright = Equirectangular(*size)
        return upright if self.orientation == 1 else Reoriented(upright, self.orientation)


def write_pairs(path: Path, pair: StereoPair, pairs: Pairs) -> None:
    """Write every row of `pairs`; index it first to write fewer."""
    views = {"left": pair.left, "right": pair.right}

    def numbers(values: Array | None) -> list[Any]:
        return [None] * len(pairs) if values is None else values.tolist()

    records = _records(
        left=_atoms(pairs.left, pair.left.camera),
        right=_atoms(pairs.right, pair.right.camera),
        W=numbers(pairs.W),
        verified=pairs.verified.tolist(),
        reason=pairs.reason.tolist(),
        added=[False] * len(pairs) if pairs.added is None else pairs.added.tolist(),
        error_deg=numbers(np.degrees(pairs.error)),
        ncc=numbers(pairs.ncc),
        depth=numbers(pairs.depth),
        depth_sigma=numbers(pairs.depth_sigma),
        mvmp_right=_atoms(pairs.mvmp_right, pair.right.camera),
        mvmp_W=numbers(pairs.mvmp_W),
    )
    write_json(
        path,
        {
            "format": "stereoviz-pairs",
            "version": 1,
            "images": {side: view.path and relative_path(view.path, path) for side, view in views.items()},
            "cameras": {side: camera_fields(view.camera) for side, view in views.items()},
            "pose": pose_fields(pairs.pose),
            "depth_unit": None if pairs.depth is None else pairs.pose.unit,
            "settings": asdict(pairs.settings),
            "pairs": records,
        },
    )


def relative_path(target: Path, file: Path) -> str:
    """How `file` refers to `target`: with forward slashes, and in full only from another drive."""
    # Folders are resolved, as ".." leaves a linked folder by its real parent.
    full, folder = target.parent.resolve() / target.name, file.resolve().parent
    written = Path(os.path.relpath(full, folder)) if full.drive == folder.drive else full
    return os.fsencode(written.as_posix()).decode(errors="replace")


def camera_fields(camera: Camera) -> dict[str, Any]:
    orientation = camera.orientation if isinstance(camera, Reoriented) else 1
    return {
        "model": "equirectangular",
        "width": camera.width,
        "height": camera.height,
        "orientation": orientation,
    }


def _atoms(atoms: Atom, camera: Camera) -> list[dict[str, Any]]:
    return _records(
        ray=_rounded(atoms.ray),
        pixel=_rounded(camera.pixel_from_ray(atoms.ray), decimals=4),
        across=_rounded(atoms.across),
        alpha=_rounded(atoms.alpha),
        beta=_rounded(atoms.beta),
        coefficient=_rounded(atoms.coefficient),
    )


def _rounded(values: Array, decimals: int = 9) -> list[Any]:
    return list(np.round(values.astype(float), decimals).tolist())


def _records(**columns: list[Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
