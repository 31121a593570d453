"""Dense clouds as binary PLY, with each point's normal and standard deviation."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from stereoviz import parallel
from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write
from stereoviz.io.reading import open_input
from stereoviz.tracks.cloud import DenseCloud

DENSE_NAME = "dense.ply"

_VERTEX = np.dtype([("point", "<f4", 3), ("normal", "<f4", 3), ("colour", "u1", 3), ("sigma", "<f4")])
_FIELDS = "point", "normal", "colour", "sigma"
_UNIT_AND_COUNT = re.compile(rb"in (metres|baselines),.*\nelement vertex (\d{1,12})\n")


def write_cloud(path: Path, cloud: DenseCloud) -> None:
    with staged_cloud(path, cloud):
        pass


@contextmanager
def staged_cloud(path: Path, cloud: DenseCloud) -> Iterator[None]:
    """Write the file at once, but replace `path` with it only if the block succeeds."""
    with atomic_write(path) as temporary:
        with temporary.open("wb") as file:
            file.write(_header(cloud.unit, len(cloud)))
            for part in parallel.chunks(len(cloud), 2**18):
                vertices = np.empty(part.stop - part.start, _VERTEX)
                for name in _FIELDS:
                    vertices[name] = getattr(cloud, name)[part]
                file.write(vertices.tobytes())
        yield


def read_cloud(path: Path) -> DenseCloud:
    """Only a file from `write_cloud`, since another program may have moved its points to another frame."""
    with open_input(path) as file:
        start = file.read(1024)
        found = _UNIT_AND_COUNT.search(start)
        unit: Any = found and found[1].decode()
        if not found or not start.startswith(header := _header(unit, int(found[2]))):
            raise InputError(f"{path} is not a dense cloud as stereoviz wrote it. Match again with --dense.")
        if file.seek(0, 2) != len(header) + int(found[2]) * _VERTEX.itemsize:
            raise InputError(f"{path} is truncated or damaged. Match again with --dense.")
        file.seek(len(header))
        vertices = np.frombuffer(file.read(), _VERTEX)
    point, normal, colour, sigma = (vertices[name].copy() for name in _FIELDS)
    if not np.isfinite(point).all():
        raise InputError(f"{path} has points that are not numbers. Match again with --dense.")
    return DenseCloud(point, normal, colour, sigma, unit)


def _header(unit: str, count: int) -> bytes:
    lines = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment stereoviz, in {unit}, in the axes of the data set's world",
        f"element vertex {count}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        *(f"property uchar {band}" for band in ("red", "green", "blue")),
        "property float sigma",
        "end_header\n",
    ]
    return "\n".join(lines).encode()
