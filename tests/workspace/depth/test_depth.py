import numpy as np
import pytest

from stereoviz.depth import depth_map
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.sphere.ground_truth import range_along
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.depth.export import export_depth
from stereoviz.workspace.depth.state import (
    DEPTH_JOBS,
    can_map_depth,
    current_depth,
    is_mapping,
    map_depth,
    side_depth,
    why_no_depth,
)
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import save_workspace
from stereoviz.workspace.editing.masks import mask_upper_half
from stereoviz.workspace.pose.commands import set_baseline, set_pose
from stereoviz.workspace.views.layers import show_layer


def test_depth_is_mapped_on_request_and_follows_everything_but_the_scale(opened, settle, room):
    assert not current_depth(opened.state).arrays
    show_layer(opened, "depth")
    opened.cancel(*DEPTH_JOBS.values())
    assert can_map_depth(opened.state) and "again" in why_no_depth(opened.state)
    map_depth(opened)
    settle()
    for side, view in (("left", room.left), ("right", room.right)):
        image = side_depth(opened.state, side).layer.image
        ranges = range_along(view.ranges, pixel_rays(Equirectangular(256, 128)))[image.valid]
        assert np.corrcoef(image.colour[image.valid][:, 1], np.log(ranges))[0, 1] > 0.85
    left = side_depth(opened.state, "left")
    set_baseline(opened, 7.0)
    assert side_depth(opened.state, "left") is left and not is_mapping(opened.state)
    mask_upper_half(opened)
    assert side_depth(opened.state, "left") is None and is_mapping(opened.state)
    set_pose(opened, Pose(room.pose.R, [0, 0, 0]), "as typed")
    assert not is_mapping(opened.state) and "pure rotation" in why_no_depth(opened.state)


def test_a_workspace_stores_the_depth_and_exports_it_at_the_present_scale(
    opened, settle, room, tmp_path, monkeypatch
):
    show_layer(opened, "depth")
    settle()
    before = side_depth(opened.state, "right")
    save_workspace(opened, tmp_path / "room.stereoviz")
    settle()
    monkeypatch.delattr(depth_map, "search_steps")
    open_workspace(opened, tmp_path / "room.stereoviz")
    settle()
    after = side_depth(opened.state, "right")
    assert after is not before and np.array_equal(after.layer.image.colour, before.layer.image.colour)
    set_baseline(opened, 0.6)
    export_depth(opened, "npy", tmp_path / "depth.npy")
    settle()
    truth = range_along(room.left.ranges, pixel_rays(Equirectangular(256, 128)))
    assert np.nanmedian(np.load(tmp_path / "depth.npy") / truth) == pytest.approx(2, rel=0.02)
    set_baseline(opened, None)
    export_depth(opened, "png", tmp_path / "depth.png")
    assert "scale is not known" in opened.state[Messages].items[-1].text
