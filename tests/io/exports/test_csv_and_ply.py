import csv

import numpy as np
import pytest
import trimesh

from stereoviz.geometry.cameras import Equirectangular
from stereoviz.io.exports.csv_file import write_csv
from stereoviz.io.exports.ply_file import write_ply
from tests.io.exports.scenes import ROTATED, seen_through

PANORAMA = Equirectangular(20_000, 10_000)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_trimesh_reads_the_coloured_points(tmp_path):
    source, points, _ = seen_through(tmp_path, PANORAMA)
    write_ply(tmp_path / "a.ply", source)
    cloud = trimesh.load(tmp_path / "a.ply")
    assert np.allclose(cloud.vertices, points, atol=1e-6)
    assert np.array_equal(cloud.colors[:, :3], source.pairs.colour)
    header, body = (tmp_path / "a.ply").read_bytes().split(b"end_header\n")
    assert header.startswith(b"ply\nformat binary_little_endian 1.0\ncomment stereoviz, in metres")
    assert b"x right, y down, z forward" in header
    assert len(body) == 15 * len(points)


def test_the_table_holds_the_original_pixels_and_the_points(tmp_path):
    source, points, pixels = seen_through(tmp_path, PANORAMA)
    write_csv(tmp_path / "a.csv", source)
    names = ("left_u", "left_v", "right_u", "right_v", "x", "y", "z")
    values = np.array([[row[name] for name in names] for row in table(tmp_path / "a.csv")], float)
    assert np.allclose(values, np.column_stack([pixels.reshape(-1, 4), points]), rtol=0, atol=1e-4)


def test_an_unknown_depth_is_an_empty_cell(tmp_path):
    write_csv(tmp_path / "a.csv", seen_through(tmp_path, PANORAMA, pose=ROTATED)[0])
    assert {row[name] for row in table(tmp_path / "a.csv") for name in ("x", "depth")} == {""}


@pytest.mark.parametrize("name", ["=1+1.jpg", "+a.jpg", "-a.jpg", "@a.jpg", "1e5", "é 图/a, b;=c.jpg"])
def test_a_name_stays_text_and_still_leads_to_its_file(tmp_path, name):
    write_csv(tmp_path / "a.csv", seen_through(tmp_path, PANORAMA, names=(name, "b.jpg"))[0])
    cell = table(tmp_path / "a.csv")[0]["left_image"]
    assert cell[0].isalpha() or cell.startswith("./")
    assert tmp_path / cell == tmp_path / name
    assert f'"{cell}"' in (tmp_path / "a.csv").read_text("utf-8")
