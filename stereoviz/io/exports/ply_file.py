"""Binary PLY: coloured points."""

from pathlib import Path

import numpy as np

from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.source import ExportSource


def write_ply(path: Path, source: ExportSource) -> list[str]:
    tracks, notes = source.triangulated()
    frame = "the data set's world" if source.pairs is None else "the left camera: x right, y down, z forward"
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment stereoviz, in {source.unit}, in the axes of {frame}",
        f"element vertex {len(tracks)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {band}" for band in ("red", "green", "blue")),
        "end_header\n",
    ]
    vertices = np.empty(len(tracks), [("point", "<f4", 3), ("colour", "u1", 3)])
    vertices["point"], vertices["colour"] = tracks.point, tracks.colour
    with atomic_write(path) as temporary:
        temporary.write_bytes("\n".join(header).encode() + vertices.tobytes())
    return [f"Wrote {len(tracks):,} points to {path}.", *notes]
