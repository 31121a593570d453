"""Data set files: views, each with its pose and any ranges, mask and calibration, and the image pairs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os.path import isfile
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from stereoviz.errors import InputError
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.recognise import model_file
from stereoviz.io.json_file import parse_json, refuse_booleans, with_known_names, write_json
from stereoviz.io.paths import path_from, relative_path
from stereoviz.io.reading import open_input, prefix_errors, read_text
from stereoviz.sphere.dataset import ViewFiles

MAX_VIEWS = 100_000
MAX_PAIRS = 1_000_000
MAX_BYTES = 128 * 2**20

_Numbers = Annotated[Any, BeforeValidator(refuse_booleans)]
_Index = Annotated[int, BeforeValidator(refuse_booleans)]
_FILE_FIELDS = ("image", "range", "mask", "calibration")


class _ViewEntry(BaseModel):
    model_config = ConfigDict(extra="allow", str_strip_whitespace=True)

    image: str = Field(min_length=1)
    R: _Numbers = None
    t: _Numbers = None
    range: str | None = None
    mask: str | None = None
    calibration: str | None = None
    camera: str | int | None = None

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            raise ValueError('Give each view as {"image": …, "R": …, "t": …}')
        return with_known_names(value, cls)


class _DataSetFile(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: str = "stereoviz-dataset"
    version: int = 1
    description: str | None = None
    views: list[_ViewEntry]
    pairs: list[tuple[_Index, _Index]] | None = None

    @field_validator("views", "pairs", mode="before")
    @classmethod
    def _within_limits(cls, value: Any, info: Any) -> Any:
        limit = MAX_VIEWS if info.field_name == "views" else MAX_PAIRS
        if isinstance(value, list) and len(value) > limit:
            raise ValueError(
                f"It has {len(value):,} entries; split the data set into parts of up to {limit:,}"
            )
        return value


@dataclass(frozen=True, eq=False)
class DataSetManifest:
    """The files and poses of a data set. All views have poses or none do; `pairs` is None if not listed."""

    files: tuple[ViewFiles, ...]
    camera_from_world: tuple[Pose, ...] | None = None
    pairs: tuple[tuple[int, int], ...] | None = None
    warnings: tuple[str, ...] = ()


def lists_views(path: Path) -> bool:
    """Whether a JSON file looks like a data set rather than a pose, judging by its start."""
    with suppress(InputError), open_input(path) as file:
        return bool(re.search(rb'"(views|stereoviz-dataset)"', file.read(2**20), re.IGNORECASE))
    return False


def read_dataset(path: Path) -> DataSetManifest:
    text = read_text(path, MAX_BYTES)
    with prefix_errors(path):
        content = parse_json(text, _DataSetFile)
        if len(content.views) < 2:
            raise InputError("There are fewer than two views. List at least two.")
        files = tuple(_files(view, path.resolve().parent) for view in content.views)
        poses, pairs = _poses(content.views), _pairs(content.pairs, len(files))
        _require_present(files)
    warnings = []
    if unknown := sorted({name for part in (content, *content.views) for name in part.model_extra or ()}):
        warnings.append(
            f"{path} has fields that are not used: {', '.join(unknown):.200}. Check their spelling."
        )
    if repeats := len(content.pairs or ()) - len(pairs or ()):
        warnings.append(f"{path} repeats {repeats:,} image pairs. Each is used once, as it is first listed.")
    return DataSetManifest(files, poses, pairs, tuple(warnings))


def write_dataset(path: Path, listing: DataSetManifest, description: str) -> None:
    views: list[dict[str, Any]] = [
        {name: relative_path(file, path) for name in _FILE_FIELDS if (file := getattr(files, name))}
        | ({"camera": files.camera} if files.camera else {})
        for files in listing.files
    ]
    for view, pose in zip(views, listing.camera_from_world or (), strict=False):
        view.update(R=pose.R.tolist(), t=pose.t.tolist())
    pairs = listing.pairs and [list(pair) for pair in listing.pairs]
    write_json(path, vars(_DataSetFile(description=description, views=[])) | {"views": views, "pairs": pairs})


def _files(view: _ViewEntry, folder: Path) -> ViewFiles:
    named = {name: getattr(view, name) for name in _FILE_FIELDS}
    paths = {name: model_file(path_from(folder, text)) for name, text in named.items() if text}
    return ViewFiles(**paths, camera=None if view.camera is None else str(view.camera))


def _poses(views: Sequence[_ViewEntry]) -> tuple[Pose, ...] | None:
    if all(view.R is None and view.t is None for view in views):
        return None
    poses = []
    for number, view in enumerate(views):
        if view.R is None or view.t is None:
            raise InputError(
                f"The field views[{number}].{'R' if view.R is None else 't'} is missing. "
                "Give R and t for every view, or for none to have the poses estimated."
            )
        try:
            poses.append(Pose(view.R, view.t, "metres"))
        except InputError as error:
            raise InputError(f"In views[{number}], {error}") from error
    return tuple(poses)


def _pairs(listed: list[tuple[int, int]] | None, views: int) -> tuple[tuple[int, int], ...] | None:
    if listed is None:
        return None
    if not listed:
        raise InputError(
            "The list of image pairs is empty. Fill it, or remove it to pair each view with its nearest."
        )
    unique: dict[frozenset[int], tuple[int, int]] = {}
    for number, pair in enumerate(listed):
        if min(pair) < 0 or max(pair) >= views:
            raise InputError(
                f"pairs[{number}] is {list(pair)}, but there are {views:,} views. "
                f"Count them from 0 to {views - 1}."
            )
        if pair[0] == pair[1]:
            raise InputError(f"pairs[{number}] pairs view {pair[0]} with itself. Give two different views.")
        unique.setdefault(frozenset(pair), pair)
    return tuple(unique.values())


def _require_present(files: Sequence[ViewFiles]) -> None:
    # Unlike Path.is_file, isfile is also False for a name that no file can have.
    missing = [(number, path) for number, view in enumerate(files) for path in view.paths if not isfile(path)]  # noqa: PTH113
    if missing:
        number, path = missing[0]
        more = f", nor are {len(missing) - 1:,} more of the files" if len(missing) > 1 else ""
        raise InputError(
            f"The file {path} of views[{number}] is not there{more}. "
            "Give paths from the data set file's folder."
        )
