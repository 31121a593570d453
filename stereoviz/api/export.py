"""Writing results to files, for stereoviz itself and for other tools."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast, get_args

from PIL import Image

from stereoviz.api.inputs import FileName, as_path
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.decoder import Decoded
from stereoviz.coding.settings import ROWS_RANGE
from stereoviz.depth.depth_map import DepthMap
from stereoviz.errors import InputError, require_type
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.colmap_model import write_colmap
from stereoviz.io.exports.colmap_pinhole import pinhole_project_steps
from stereoviz.io.exports.csv_file import write_csv
from stereoviz.io.exports.depth_file import DepthFormat, depth_file_steps, require_depth_output
from stereoviz.io.exports.ply_file import write_ply
from stereoviz.io.exports.pto_file import write_pto
from stereoviz.io.exports.source import ExportSource, read_export_source
from stereoviz.io.images.photograph import opened_image
from stereoviz.io.outputs import chosen_format, require_output, would_replace
from stereoviz.io.results.cloud import write_cloud
from stereoviz.io.results.dictionary import write_dictionary
from stereoviz.io.results.pairs import StoredPairs, write_pairs
from stereoviz.io.results.pose import write_pose
from stereoviz.io.results.tracks import TRACKS_NAME, Reconstruction, write_tracks
from stereoviz.io.results.workspace import is_workspace
from stereoviz.matching.pairs import Pairs
from stereoviz.progress import Job, Progress, as_part
from stereoviz.tracks.cloud import DenseCloud

ExportFormat: TypeAlias = Literal["csv", "ply", "pto", "colmap"]
Exportable: TypeAlias = (
    Pairs | DepthMap | Reconstruction | DenseCloud | Pose | Dictionary | Decoded | bytes | FileName
)
# Takes a result, the output's format and path, and whether to overwrite. Its value is a summary.
_Exporter: TypeAlias = Callable[[Any, Any, Path, bool], Job[str]]

STAGE = "Exporting"


def export(
    result: Exportable,
    path: FileName,
    *,
    format: str | None = None,
    fill: bool = False,
    pinhole: bool = False,
    overwrite: bool = False,
) -> None:
    """Write a result to a file, as the commands do.

    Parameters
    ----------
    result : Pairs, DepthMap, Reconstruction, DenseCloud, Pose, Dictionary, Decoded, bytes or path
        `Pairs` and a `Reconstruction` can be written as "json", "csv", "ply", "pto" or "colmap", and the
        path of a pairs or tracks file as any of these but "json". A `Pose` or a `Dictionary` is written as
        "json", a `Decoded` image as "png", and the bytes from `encode` as "svc". A `DepthMap` is written as
        "npy", "tif", "png" (16-bit millimetres), "ply" or "glb" (a textured mesh), and a `DenseCloud` as
        "ply".
    path : path
        The file to write, or for "colmap" the folder.
    format : str, optional
        One of the above. By default the suffix of `path` chooses.
    fill : bool, default False
        For a `DepthMap`: whether to write its best estimates where it is not reliable.
    pinhole : bool, default False
        For "colmap": whether to cut the photographs into pinhole images, as Gaussian splatting needs. They
        go into ``images/`` in the folder, and the model into ``sparse/0/``.
    overwrite : bool, default False
        Whether to replace a file whose suffix contradicts the format, a photograph, or another program's
        COLMAP model. An earlier export is always replaced, and the result's own images never are.

    Raises
    ------
    InputError
        If the format cannot hold the result. For example, "pto" needs images that came from files.
    NoAnswerError
        If the format needs 3D points and there are none.

    Examples
    --------
    >>> pairs = sv.match(sv.open_pair("left.jpg", "right.jpg", "pose.json"), rows=128)
    >>> sv.export(pairs[pairs.depth < 3], "near.ply")
    >>> sv.export(pairs, "model", format="colmap")
    >>> sv.export(pairs.pose, "used.json")
    >>> sv.open_pair("left.jpg", "right.jpg", "used.json").pose.baseline
    0.1
    """
    if fill:
        require_type("A result to fill", result, DepthMap, "a DepthMap, or leave out fill")
    file = as_path("path", path)
    finish_with_warnings(export_result_steps(result, file, format, overwrite, pinhole, bool(fill)))


def export_result_steps(
    result: Exportable,
    path: Path,
    kind: str | None,
    overwrite: bool,
    pinhole: bool = False,
    fill: bool = False,
) -> Job[str]:
    if pinhole and str(kind).lower() != "colmap":
        raise InputError(
            'Pinhole images are for a COLMAP model. Add --format colmap (format="colmap" in Python).'
        )
    for types, exporters in _EXPORTERS:
        if isinstance(result, types):
            kind = chosen_format(list(exporters), path, kind)
            if fill and isinstance(result, DepthMap):
                return _writing_depth(result, cast(DepthFormat, kind), path, overwrite, fill)
            return exporters[kind](result, "pinhole" if pinhole else kind, path, overwrite)
    raise InputError(
        f"The result is of type {type(result).__name__}, which has no file format. "
        "Give one that help(sv.export) lists."
    )


def export_steps(
    source: ExportSource,
    kind: ExportFormat | Literal["pinhole"],
    path: Path,
    inputs: Iterable[Path | None],
    overwrite: bool = False,
) -> Job[str]:
    """The result says what was written and what was left out. No image or other input is ever replaced.

    The kind "pinhole" is a COLMAP model with pinhole images of its own.
    """
    if kind not in ("colmap", "pinhole"):
        require_output(path, kind, [*inputs, *source.files], overwrite)
    yield Progress(0.1, STAGE)
    warnings: list[str] = []
    if kind != "ply":
        source, warnings = source.at_present_sizes()
        if absent := [image for image in source.files if not image.is_file()]:
            warnings.append(
                f"The export names {absent[0]}, which is not there. Put the images back, or match again."
            )
    colmap = partial(write_colmap, overwrite=overwrite)
    writers: dict[str, Callable[[Path, ExportSource], list[str]]]
    writers = {"csv": write_csv, "ply": write_ply, "pto": write_pto, "colmap": colmap}
    if kind == "pinhole":
        lines = yield from as_part(pinhole_project_steps(path, source, overwrite), 0.1, 1)
    else:
        lines = writers[kind](path, source)
    if source.pairs is not None and (rejected := len(source.pairs) - len(source.tracks)):
        what = "marked in the columns verified and reason" if kind == "csv" else "left out"
        lines.append(f"The {rejected:,} outliers are {what}.")
    yield Progress(1.0, STAGE, " ".join(lines), warning=" ".join(warnings) or None)


def _converting(result: Pairs | Reconstruction, kind: ExportFormat, path: Path, overwrite: bool) -> Job[str]:
    return export_steps(_source_of(result), kind, path, [], overwrite)


def _converting_file(name: FileName, kind: ExportFormat, path: Path, overwrite: bool) -> Job[str]:
    file = as_path("result", name)
    if isfile(file / TRACKS_NAME):  # noqa: PTH113
        file /= TRACKS_NAME
    if is_workspace(file):
        raise InputError(
            f"{file} is a workspace. Open it, and export its correspondences from the File menu."
        )
    return export_steps(read_export_source(file), kind, path, [file], overwrite)


def _writing_depth(
    depth: DepthMap, kind: DepthFormat, path: Path, overwrite: bool, fill: bool = False
) -> Job[str]:
    require_depth_output(path, kind, [depth.view.path, depth.right_path], overwrite)
    return depth_file_steps(depth, kind, path, fill)


def _source_of(result: Pairs | Reconstruction) -> ExportSource:
    if isinstance(result, Pairs):
        return ExportSource.of_pairs("these correspondences", StoredPairs.of(result))
    return ExportSource.of_tracks("this reconstruction", result)


def _writing(
    write: Callable[[Path, Any], object], inputs: Callable[[Any], Iterable[Path | None]] = lambda result: ()
) -> _Exporter:
    """The exporter for a function that writes one file. `inputs` gives the files that a result refers to."""

    def steps(result: Any, kind: str, path: Path, overwrite: bool) -> Job[str]:
        require_output(path, kind, inputs(result), overwrite)
        write(path, result)
        yield Progress(1.0, STAGE, f"Wrote {path}.")

    return steps


def write_stream(path: Path, data: bytes) -> None:
    with atomic_write(path) as temporary:
        temporary.write_bytes(data)


def require_no_photograph(path: Path, overwrite: bool) -> None:
    """A decoded image has a photograph's suffix, but is always a small grey panorama."""
    earlier_result = True
    with suppress(InputError):
        if path.is_file() and not overwrite:
            with opened_image(path) as image:
                earlier_result = image.mode == "L" and image.width == 2 * image.height <= 2 * ROWS_RANGE[1]
    if not earlier_result:
        raise would_replace(
            f"{path} is an image, and not an earlier decoded one", "Give the output another name"
        )


def _writing_decoded(decoded: Decoded, kind: str, path: Path, overwrite: bool) -> Job[str]:
    require_no_photograph(path, overwrite)
    return _writing(write_decoded)(decoded, kind, path, overwrite)


def write_decoded(path: Path, decoded: Decoded) -> None:
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        Image.fromarray(decoded.image).save(file, "PNG")


def _files_of(found: Reconstruction) -> list[Path]:
    return [*(view.image for view in found.views), *found.pairs.values()]


_CONVERSIONS: dict[str, _Exporter] = dict.fromkeys(get_args(ExportFormat), _converting)
# Each type of result, and the exporter for each of its formats. `FORMATS` describes the formats.
_EXPORTERS: list[tuple[Any, Mapping[str, _Exporter]]] = [
    (Pairs, {"json": _writing(write_pairs, lambda pairs: pairs.images), **_CONVERSIONS}),
    (Reconstruction, {"json": _writing(write_tracks, _files_of), **_CONVERSIONS}),
    (DepthMap, dict.fromkeys(get_args(DepthFormat), _writing_depth)),
    (DenseCloud, {"ply": _writing(write_cloud)}),
    (Pose, {"json": _writing(write_pose)}),
    (Dictionary, {"json": _writing(write_dictionary)}),
    (Decoded, {"png": _writing_decoded}),
    (bytes, {"svc": _writing(write_stream)}),
    (str | PathLike, dict.fromkeys(_CONVERSIONS, _converting_file)),
]
