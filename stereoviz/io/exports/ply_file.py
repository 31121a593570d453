"""Binary PLY: coloured points."""

from pathlib import Path

import numpy as np

from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.source import ExportSource
from stereoviz.records import Array

LEFT_CAMERA_FRAME = "the left camera: x right, y down, z forward"


def write_ply(path: Path, source: ExportSource) -> list[str]:
    tracks, notes = source.triangulated()
    frame = "the data set's world" if source.pairs is None else LEFT_CAMERA_FRAME
    write_points(path, tracks.point, tracks.colour, source.unit, frame)
    return [f"Wrote {len(tracks):,} points to {path}.", *notes]


def write_points(path: Path, points: Array, colours: Array, unit: str, frame: str) -> None:
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment stereoviz, in {unit}, in the axes of {frame}",
        f"element vertex {len(points)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {band}" for band in ("red", "green", "blue")),
        "end_header\n",
    ]
    vertices = np.empty(len(points), [("point", "<f4", 3), ("colour", "u1", 3)])
    vertices["point"], vertices["colour"] = points, colours
    with atomic_write(path) as temporary:
        temporary.write_bytes("\n".join(header).encode() + vertices.tobytes())
