"""Pairs files: correspondences, with the images, cameras, pose and settings that they belong to."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, NotRequired

import numpy as np
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from stereoviz.atoms.atom import Atom
from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import require_rays
from stereoviz.io.json_file import encoded_records, parse_json, write_json
from stereoviz.io.paths import path_from, relative_path
from stereoviz.io.reading import prefix_errors, read_text
from stereoviz.io.results.cameras import camera_fields, camera_from_fields
from stereoviz.io.results.pose import PoseFile, pose_fields
from stereoviz.matching.pairs import Pairs, Verdict
from stereoviz.records import Array, Rows

MAX_BYTES = 2**30

_GREY = (128, 128, 128)
_REASONS = {verdict.reason for verdict in Verdict}
_Finite = Annotated[float, Field(gt=-1e30, lt=1e30)]
Triple = tuple[_Finite, _Finite, _Finite]
_Byte = Annotated[int, Field(ge=0, le=255)]
Colour = tuple[_Byte, _Byte, _Byte]
ImageName = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True, eq=False)
class StoredPairs(Rows):
    """The part of a pairs file that exports need. `rays` is (n, 2, 3), left first; unknown values are NaN."""

    MEASURES: ClassVar = ("depth_sigma", "W", "error_deg", "ncc")

    images: tuple[Path | None, Path | None]
    cameras: tuple[Camera, Camera]
    pose: Pose
    rays: Array
    depth: Array
    measures: Array
    colour: Array
    verified: Array
    reason: Array
    added: Array

    @classmethod
    def of(cls, pairs: Pairs) -> "StoredPairs":
        cameras, colour = _cameras_and_colour(pairs)
        columns = (pairs.depth, pairs.depth_sigma, pairs.W, np.degrees(pairs.error), pairs.ncc)
        table = np.column_stack([np.full(len(pairs), np.nan) if each is None else each for each in columns])
        table[~np.isfinite(table)] = np.nan
        return cls(
            pairs.images,
            cameras,
            pairs.pose,
            np.stack([pairs.left.ray, pairs.right.ray], axis=1).astype(float),
            table[:, 0],
            table[:, 1:],
            colour,
            pairs.verified,
            pairs.reason,
            np.zeros(len(pairs), bool) if pairs.added is None else pairs.added,
        )

    @property
    def point(self) -> Array:
        """In the left camera's frame."""
        return self.rays[:, 0] * np.where(self.depth > 0, self.depth, np.nan)[:, None]


class _AtomEntry(TypedDict):
    ray: Triple


class _CorrespondenceEntry(TypedDict):
    left: _AtomEntry
    right: _AtomEntry
    verified: bool
    reason: NotRequired[str | None]
    added: NotRequired[bool]
    colour: NotRequired[Colour]
    depth: NotRequired[_Finite | None]
    depth_sigma: NotRequired[_Finite | None]
    W: NotRequired[_Finite | None]
    error_deg: NotRequired[_Finite | None]
    ncc: NotRequired[_Finite | None]


class _ImagePaths(BaseModel):
    left: ImageName | None
    right: ImageName | None


class _CameraEntries(BaseModel):
    left: Any
    right: Any


class _PairsFile(BaseModel):
    format: str = "stereoviz-pairs"
    version: int = 1
    images: _ImagePaths
    cameras: _CameraEntries
    pose: PoseFile
    pairs: list[_CorrespondenceEntry]


def read_pairs(path: Path) -> StoredPairs:
    """The file's pixel coordinates are not read, as they follow from the rays and the cameras."""
    text, folder = read_text(path, MAX_BYTES), path.resolve().parent
    with prefix_errors(path):
        content = parse_json(text, _PairsFile)
        rows = content.pairs
        rays = np.array([(row["left"]["ray"], row["right"]["ray"]) for row in rows]).reshape(-1, 2, 3)
        require_rays("A correspondence", rays.reshape(-1, 3))
        reasons = [row.get("reason") or "" for row in rows]
        if unknown := sorted(set(reasons) - _REASONS):
            raise InputError(f"The reason {unknown[0]!r:.40} is unknown. Update stereoviz, or match again.")
        names = ("depth", *StoredPairs.MEASURES)
        table = np.array([[row.get(name) for name in names] for row in rows], float).reshape(-1, len(names))
        left, right = (path_from(folder, name) if name else None for _, name in content.images)
        return StoredPairs(
            (left, right),
            (camera_from_fields(content.cameras.left), camera_from_fields(content.cameras.right)),
            content.pose.pose(),
            rays,
            table[:, 0],
            table[:, 1:],
            np.array([row.get("colour", _GREY) for row in rows], np.uint8).reshape(-1, 3),
            np.array([row["verified"] for row in rows], bool),
            np.array(reasons, object),
            np.array([row.get("added", False) for row in rows], bool),
        )


def write_pairs(path: Path, pairs: Pairs) -> None:
    """Write every row of `pairs`; index it first to write fewer."""
    (left, right), colour = _cameras_and_colour(pairs)
    images = (image and relative_path(image, path) for image in pairs.images)

    unknown = np.full(len(pairs), np.nan)
    columns = {
        "left": _atom_columns(pairs.left, left),
        "right": _atom_columns(pairs.right, right),
        "W": pairs.W,
        "verified": pairs.verified,
        "reason": pairs.reason,
        "added": np.zeros(len(pairs), bool) if pairs.added is None else pairs.added,
        "error_deg": np.degrees(pairs.error),
        "ncc": pairs.ncc,
        "depth": pairs.depth,
        "depth_sigma": pairs.depth_sigma,
        "colour": colour,
        "mvmp_right": _atom_columns(pairs.mvmp_right, right),
        "mvmp_W": pairs.mvmp_W,
    }
    records = encoded_records({name: unknown if each is None else each for name, each in columns.items()})
    write_json(
        path,
        {
            "format": "stereoviz-pairs",
            "version": 1,
            "images": dict(zip(("left", "right"), images, strict=True)),
            "cameras": {"left": camera_fields(left), "right": camera_fields(right)},
            "pose": pose_fields(pairs.pose),
            "depth_unit": None if pairs.depth is None else pairs.pose.unit,
            "settings": asdict(pairs.settings),
            "pairs": records,
        },
    )


def _cameras_and_colour(pairs: Pairs) -> tuple[tuple[Camera, Camera], Array]:
    if pairs.cameras is None or pairs.colour is None:
        raise InputError("These correspondences have no cameras. Give pairs.located_in(pair) instead.")
    return pairs.cameras, pairs.colour


def _atom_columns(atoms: Atom, camera: Camera) -> dict[str, Array]:
    def rounded(values: Array, decimals: int = 9) -> Array:
        return np.round(values.astype(float), decimals)

    return {
        "ray": rounded(atoms.ray),
        "pixel": rounded(camera.pixel_from_ray(atoms.ray), decimals=4),
        "across": rounded(atoms.across),
        "alpha": rounded(atoms.alpha),
        "beta": rounded(atoms.beta),
        "coefficient": rounded(atoms.coefficient),
    }
