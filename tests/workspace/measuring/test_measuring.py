import numpy as np
import pytest

from stereoviz.depth.sampling import point_near
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import fibonacci_rays, ray_from_lonlat, unit
from stereoviz.sphere.ground_truth import range_along
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import is_unsaved, save_workspace
from stereoviz.workspace.editing.undo import redo, undo, undo_name
from stereoviz.workspace.inputs.images import Inputs, show_inputs
from stereoviz.workspace.measuring.commands import (
    choose_measurement,
    measure_at,
    measure_in_cloud,
    remove_measurement,
    set_true_length,
)
from stereoviz.workspace.measuring.lengths import cloud_scale, shown_lengths
from stereoviz.workspace.measuring.state import MeasureTool, measurements_of
from stereoviz.workspace.pose.commands import set_baseline, swap_sides
from stereoviz.workspace.pose.state import pose_in_use
from stereoviz.workspace.views.cloud import CloudCamera, PointCloud, ShownCloud
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import toggle_tool
from tests.depth.box_room import PANORAMA, exact_depth


def lengths(workspace):
    return list(shown_lengths(workspace.state).values())


def test_lengths_are_true_once_one_sets_the_scale_and_survive_undo_a_swap_and_saving(
    opened, settle, room, tmp_path
):
    set_baseline(opened, None)
    toggle_tool(opened, "measure")
    settle()
    rays = fibonacci_rays(60)[36:]
    points = rays * range_along(room.left.ranges, rays)[:, None]
    for start, end in points.reshape(-1, 2, 3):
        measure_at(opened, "left", unit(start))
        measure_at(opened, "left", unit(start))
        measure_at(opened, "right", unit(room.pose.R @ end + room.pose.t))
    settle()
    truth = np.linalg.norm(points[::2] - points[1::2], axis=1)
    assert all("baselines" in str(length) for length in lengths(opened)) and is_unsaved(opened.state)

    choose_measurement(opened, len(truth) - 1)
    assert set_true_length(opened, f"{100 * truth[-1]:.2f} cm")
    assert pose_in_use(opened.state).baseline == pytest.approx(0.3, rel=0.02)
    assert str(lengths(opened)[-1]).endswith("m, given")
    values, sigmas, reliable = np.array(
        [(each.value, each.sigma, each.reliable) for each in lengths(opened)]
    ).T
    assert np.median(np.abs(values / truth - 1)) < 0.02
    assert np.mean(np.abs(values - truth)[reliable > 0] < 2 * sigmas[reliable > 0]) > 0.8
    assert undo_name(opened.state) == "setting the scale"
    undo(opened)
    assert pose_in_use(opened.state).unit == "baselines" and len(lengths(opened)) == len(truth)
    redo(opened)
    remove_measurement(opened)
    assert len(lengths(opened)) == len(truth) - 1
    undo(opened)

    swap_sides(opened)
    save_workspace(opened, tmp_path / "room.stereoviz")
    settle()
    show_inputs(opened, Inputs(image_pair=room))
    assert not measurements_of(opened.state).items
    open_workspace(opened, tmp_path / "room.stereoviz")
    settle()
    assert [each.value for each in lengths(opened)] == pytest.approx(values, rel=1e-3)
    assert lengths(opened)[-1].given and not is_unsaved(opened.state)


@pytest.fixture
def measured_cloud(workspace, settle):
    """One measurement of 5 units, on a supplied cloud."""
    cameras = tuple(CloudCamera(f"{x}.jpg", Pose(np.eye(3), [x, 0, 0])) for x in (0, 1))
    points = np.array([[0, 0, 2], [3, 4, 2.0]])
    workspace.put(ShownCloud(PointCloud(points[[0, 1] * 20], np.zeros((40, 3)), cameras, "baselines")))
    workspace.update(DisplayOptions, projection="3d")
    toggle_tool(workspace, "measure")
    settle()
    measure_in_cloud(workspace, 0)
    measure_in_cloud(workspace, 1)
    settle()
    return workspace


@pytest.mark.parametrize("text", ["2.032", " 2,032 M ", "203.2cm", "2032 mm", "80 in"])
def test_a_typed_length_scales_a_cloud(measured_cloud, text):
    assert lengths(measured_cloud)[0].value == 5
    assert set_true_length(measured_cloud, text)
    assert cloud_scale(measured_cloud.state) == (pytest.approx(2.032 / 5), "metres")


def test_what_is_no_length_changes_nothing(measured_cloud):
    for text in ("", "0", "-2", "nan", "1e999", "2 furlongs", "2,032 mm", "1.2.3"):
        assert not set_true_length(measured_cloud, text)
        assert "such as" in measured_cloud.state[MeasureTool].problem
    assert cloud_scale(measured_cloud.state) == (1, "baselines")


def test_a_click_on_an_outline_means_the_nearer_surface():
    depth, pitch, edge = exact_depth(PANORAMA), np.pi / 128, np.arctan(0.3)
    for beyond, z in ((0.5, 1.5), (4, 2.5)):
        assert point_near(depth, ray_from_lonlat(edge + beyond * pitch, 0), pitch).point[2] == pytest.approx(
            z
        )
