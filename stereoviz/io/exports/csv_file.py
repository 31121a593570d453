"""CSV: a row for each correspondence, or for each observation of a track. Unknown values are empty."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from stereoviz import parallel
from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.source import ExportSource
from stereoviz.io.paths import relative_path
from stereoviz.io.results.pairs import StoredPairs
from stereoviz.records import Array

_RGB = ("red", "green", "blue")


def write_csv(path: Path, source: ExportSource) -> list[str]:
    names = [_as_text(view.image, path) if source.has_files else "" for view in source.views]
    if source.pairs is None:
        columns, noun = _track_columns(source, np.array(names, object)), "observations"
    else:
        columns, noun = _pair_columns(source.pairs, names), "correspondences"
    count = len(next(iter(columns.values())))
    with atomic_write(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(columns)
        # Text is always quoted, as some spreadsheets split at semicolons and tabs too.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for part in parallel.chunks(count, 2**14):
            writer.writerows(zip(*(_cells(column[part]) for column in columns.values()), strict=True))
    return [f"Wrote {count:,} {noun} to {path}."]


def _as_text(image: Path, file: Path) -> str:
    """A spreadsheet would run a name such as =A1.jpg; ./=A1.jpg is text, and still the same path."""
    name = relative_path(image, file)
    return name if name[0].isalpha() or name.startswith(("../", "/")) else f"./{name}"


def _pair_columns(pairs: StoredPairs, names: list[str]) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for number, side in enumerate(("left", "right")):
        pixels = pairs.cameras[number].pixel_from_ray(pairs.rays[:, number])
        columns |= _named((f"{side}_u", f"{side}_v"), pixels.round(4))
    columns |= _named("xyz", pairs.point)
    columns |= {"depth": pairs.depth, **_named(StoredPairs.MEASURES, pairs.measures)}
    columns |= {"verified": pairs.verified.astype(int), "added": pairs.added.astype(int)}
    columns |= _named(_RGB, pairs.colour)
    for number, side in enumerate(("left", "right")):
        columns |= _named((f"{side}_ray_{axis}" for axis in "xyz"), pairs.rays[:, number])
    left, right = (np.full(len(pairs), name, object) for name in names)
    return columns | {"reason": pairs.reason, "left_image": left, "right_image": right}


def _track_columns(source: ExportSource, names: Array) -> dict[str, Array]:
    tracks, track = source.tracks, source.tracks.track
    return {
        "track": track,
        "view": tracks.view,
        **_named("uv", source.pixels.round(4)),
        **_named("xyz", tracks.point[track]),
        **_named(_RGB, tracks.colour[track]),
        **_named(("ray_x", "ray_y", "ray_z"), tracks.ray),
        "image": names[tracks.view],
    }


def _named(names: Iterable[str], table: Array) -> dict[str, Array]:
    return dict(zip(names, table.T, strict=True))


def _cells(column: Array) -> Any:
    if column.dtype.kind == "f":
        column = np.where(np.isfinite(column), column.round(9).astype(object), np.array(None))
    return column.tolist()
