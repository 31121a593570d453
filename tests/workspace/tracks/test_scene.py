import json
import shutil

import numpy as np
import pycolmap
import pytest
import trimesh

import stereoviz as sv
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.dataset.browser import DataSetBrowser, open_views, shown_views
from stereoviz.workspace.document.saving import is_unsaved, save_workspace
from stereoviz.workspace.inputs.drop import drop_files
from stereoviz.workspace.measuring.commands import measure_in_cloud, set_true_length
from stereoviz.workspace.tracks.export import export_scene
from stereoviz.workspace.tracks.reconstruct import RECONSTRUCT, can_reconstruct, reconstruct
from stereoviz.workspace.tracks.state import ReconstructionState, scene_scale, show_scene, shown_map
from stereoviz.workspace.views.cloud_model import cloud_model, shows_cloud
from tests.workspace.helpers import SMALL_WORKSPACE


def said(workspace):
    return " ".join(message.text for message in workspace.state[Messages].items)


@pytest.fixture(scope="module")
def result(dataset_file, tmp_path_factory):
    """The photographs with no poses, and what the command line makes of them."""
    folder = tmp_path_factory.mktemp("scene")
    (folder / "photographs").mkdir()
    for files in sv.open_dataset(dataset_file).files:
        shutil.copy(files.image, folder / "photographs")
    sv.match_dataset(sv.open_dataset(folder / "photographs"), output=folder / "out", rows=128, dense=True)
    return folder


@pytest.fixture
def copied(result, tmp_path):
    return shutil.copytree(result, tmp_path / "copy")


@pytest.fixture
def opened(workspace, run_until, copied):
    drop_files(workspace, [copied / "out" / "tracks.json"])
    run_until()
    return workspace


def test_a_result_shows_its_cloud_and_keeps_it_if_another_run_is_cancelled(opened, run_until, copied):
    reconstruct(opened)
    assert not can_reconstruct(opened.state)
    opened.cancel(RECONSTRUCT)
    run_until()
    cloud = cloud_model(opened.state).cloud
    assert np.array_equal(cloud.points, trimesh.load(copied / "out" / "dense.ply").vertices)
    assert [camera.name for camera in cloud.cameras] == ["00", "01", "02"]
    assert can_reconstruct(opened.state)


def test_a_typed_length_scales_the_map_and_the_exports_and_is_saved(opened, run_until, dataset_file, copied):
    assert not is_unsaved(opened.state) and "Pose tab" not in said(opened)
    points = cloud_model(opened.state).cloud.points
    ends = np.argsort(opened.state[ReconstructionState].cloud.sigma)[: len(points) // 4]
    ends = ends[[points[ends, 0].argmin(), points[ends, 0].argmax()]]
    for row in ends:
        measure_in_cloud(opened, row)
    run_until()
    true = sv.open_dataset(dataset_file)
    baseline = true.given_pose(0, 1).baseline
    length = baseline * np.linalg.norm(np.subtract(*points[ends]))
    assert set_true_length(opened, f"{length:.4f}")
    positions = shown_map(opened.state).positions
    assert np.linalg.norm(positions[1] - positions[0]) == pytest.approx(baseline, rel=0.01)

    open_views(opened, 1, 2)
    run_until()
    assert shown_views(opened.state) == (1, 2) and not shows_cloud(opened.state)
    for kind, name in (("ply", "scene.ply"), ("pinhole", "faces")):
        export_scene(opened, kind, copied / name)
    run_until()
    exported = trimesh.load(copied / "scene.ply").vertices
    assert np.linalg.norm(np.subtract(*exported[ends])) == pytest.approx(length, rel=1e-3)
    model = pycolmap.Reconstruction(copied / "faces" / "sparse" / "0")
    model.update_point_3d_errors()
    assert model.num_images() == 18 and max(point.error for point in model.points3D.values()) < 1

    show_scene(opened)
    save_workspace(opened, copied / "scene.stereoviz")
    run_until()
    drop_files(opened, [SMALL_WORKSPACE / "room.stereoviz"])
    run_until()
    assert opened.state[ReconstructionState].found is None
    shutil.rmtree(copied / "out" / "pairs")
    drop_files(opened, [copied.rename(copied.with_name("moved")) / "scene.stereoviz"])
    run_until()
    assert np.array_equal(cloud_model(opened.state).cloud.points, points)
    assert scene_scale(opened.state) == (pytest.approx(baseline, rel=1e-3), "metres")
    assert "estimated places" in shown_map(opened.state).caption


def test_a_result_opens_without_its_cloud_and_its_photographs(workspace, run_until, copied):
    (copied / "out" / "dense.ply").unlink()
    shutil.rmtree(copied / "photographs")
    drop_files(workspace, [copied / "out"])
    run_until()
    tracks = json.loads((copied / "out" / "tracks.json").read_text())["tracks"]
    assert len(cloud_model(workspace.state).cloud.points) == len(tracks)
    assert "without its photographs" in said(workspace) and "no dense cloud" in said(workspace)


def test_a_damaged_result_is_refused_by_name(workspace, run_until, copied):
    file = copied / "out" / "tracks.json"
    file.write_bytes(file.read_bytes()[:5000])
    drop_files(workspace, [file])
    run_until()
    assert "tracks.json" in said(workspace) and workspace.state[DataSetBrowser].dataset is None


def test_an_export_never_replaces_a_photograph(opened, run_until, copied):
    image = copied / "photographs" / "02.png"
    before = image.read_bytes()
    export_scene(opened, "ply", image)
    run_until()
    assert image.read_bytes() == before and "02.png" in said(opened)
