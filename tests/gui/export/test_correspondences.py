"""File > Export correspondences, read back with other tools."""

import csv

import pycolmap
import trimesh
from PySide6.QtWidgets import QFileDialog

from stereoviz.workspace.matching.display import unfiltered_correspondences
from stereoviz.workspace.matching.state import change_match_settings


def test_correspondences_are_exported_unless_out_of_date(matched, settle, tmp_path):
    count = len(unfiltered_correspondences(matched.state).rows)
    for item, name in (("CSV table", "a"), ("PLY point cloud", "a"), ("COLMAP model", "")):
        matched.choose(item)
        matched.name_file(tmp_path / name)
        settle()
        assert "Wrote" in matched.banner
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == count > 50
    placed = sum(bool(row["depth"]) for row in rows)
    assert len(trimesh.load(tmp_path / "a.ply").vertices) == placed
    assert pycolmap.Reconstruction(tmp_path).num_points3D() == placed

    change_match_settings(matched.window.workspace, rho=2.0)
    matched.choose("CSV table")
    assert "out of date" in matched.banner
    assert not [each for each in matched.window.findChildren(QFileDialog) if each.isVisible()]
