from dataclasses import replace

import cv2
import numpy as np
import pytest

import stereoviz as sv
from stereoviz.coding.grid import working_grey
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.workspace.coding.feature import FEATURE
from stereoviz.workspace.coding.state import (
    CODING_LAYOUT,
    CURVES,
    CodingOptions,
    CodingResults,
    can_resume_coding,
    decoder_warning,
    displayed_stream,
    is_coding,
    needs_pose,
    resume_coding,
    set_rate,
    why_nothing_is_coded,
)
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.matching.display import show_correspondence_set
from stereoviz.workspace.pose.commands import set_pose, swap_sides
from stereoviz.workspace.shell.appearance import INSPECT_LAYOUT, Appearance, show_layout
from stereoviz.workspace.views.tools import active_tool, use_tool
from tests.workspace.helpers import CODER_RATES, CODER_ROWS, show_image_pair, shrink_the_coder


@pytest.fixture
def workspace(monkeypatch):
    """With no rules but the coder's, so that nothing is matched."""
    shrink_the_coder(monkeypatch)
    workspace = Workspace()
    workspace.install([FEATURE])
    set_rate(workspace, 0.1)
    yield workspace
    assert workspace.close(60)
    assert not [message for message in workspace.state[Messages].items if message.level == "error"]


@pytest.fixture
def coded(workspace, run_until, room):
    """Call it for the displayed stream, once it is the one asked for. The curves are cancelled."""
    show_image_pair(workspace, room)
    show_layout(workspace, CODING_LAYOUT)

    def wait():
        run_until(lambda: not is_coding(workspace.state))
        workspace.cancel(CURVES)
        return displayed_stream(workspace.state)

    return wait


def in_left_axes(values, pose, rows):
    """The nearest of a right panorama's pixels to each of a left one's."""
    rays = pixel_rays(Equirectangular(2 * rows, rows)) @ pose.R.T
    u, v = np.moveaxis(Equirectangular(2 * len(values), len(values)).pixel_from_ray(rays), -1, 0)
    return values[np.rint(v).astype(int).clip(0, len(values) - 1), np.rint(u).astype(int) % values.shape[1]]


def test_what_is_shown_is_what_the_commands_write_and_agrees_with_the_ground_truth(coded, room, room_files):
    shown = coded()
    left = sv.encode(room_files / "left.png", 0.21, rows=CODER_ROWS)
    right = sv.encode(room_files / "right.png", 0.1, role="side", rows=CODER_ROWS)
    decoded = sv.decode(right, left, room.pose)
    error = decoded.image - working_grey(room.right.image, CODER_ROWS)
    area = np.sin(np.pi * (np.arange(CODER_ROWS) + 0.5) / CODER_ROWS)
    assert shown.psnr == pytest.approx(10 * np.log10(255**2 / np.average((error**2).mean(1), weights=area)))
    assert (shown.size, shown.count()) == (len(right), len(decoded.atoms))
    assert shown.psnr > shown.alone_psnr

    images, rows = shown.images, shown.images.original.rows
    grey = cv2.GaussianBlur(cv2.cvtColor(room.right.image.colour, cv2.COLOR_RGB2GRAY), (0, 0), 1.5)
    for picture, expected in ((images.original, grey), (images.decoded, decoded.image)):
        assert np.abs(picture.colour[..., 0] - in_left_axes(expected, room.pose, rows).astype(int)).mean() < 4
    redness = images.error.image.colour @ [1, 0, -1]
    assert np.corrcoef(redness.ravel(), in_left_axes(error, room.pose, rows).ravel())[0, 1] > 0.7
    # As on the spheres, green rises all along the colour map, from near to far.
    green, ranges = images.depth.image.colour[..., 1], in_left_axes(room.right.ranges, room.pose, rows)
    assert np.corrcoef(green.ravel(), np.log(ranges.clip(0.1)).ravel())[0, 1] > 0.4
    assert images.depth.values[0] < np.median(ranges) < images.depth.values[-1]


def test_a_drag_ends_at_its_last_rate_and_cancelled_curves_resume_when_asked(workspace, coded, run_until):
    first = coded()
    assert can_resume_coding(workspace.state)
    for bpp in (0.09, 0.07, 0.0512):
        set_rate(workspace, bpp)
    run_until()
    assert displayed_stream(workspace.state).bpp == 0.05 and not workspace.state[CodingResults].curves.points
    set_rate(workspace, 0.1)
    assert displayed_stream(workspace.state) is first and not workspace.busy

    resume_coding(workspace)
    run_until(lambda: workspace.state[CodingResults].curves.points)
    show_layout(workspace, INSPECT_LAYOUT)
    assert not workspace.busy and workspace.state[CodingResults].curves.missing
    show_layout(workspace, CODING_LAYOUT)
    run_until()
    points = workspace.state[CodingResults].curves.points
    assert len(points) == 4 * len(CODER_RATES) and not can_resume_coding(workspace.state)
    assert (points["depth", 0.1], points["alone", 0.1]) == (first.psnr, first.alone_psnr)


def test_another_pose_or_a_swap_never_shows_the_old_result(workspace, coded, room):
    coded()
    prepared, seen = workspace.state[CodingResults].prepared, []
    set_rate(workspace, 0.05)
    workspace.collect()
    workspace.subscribe(lambda state: seen.append(displayed_stream(state)))
    set_pose(workspace, Pose(room.pose.R[[1, 2, 0]], room.pose.t), "wrong")
    set_rate(workspace, 0.1)
    assert coded().fell_back and "fell back" in decoder_warning(workspace.state)
    assert seen[0] is None and all(each is None or each.fell_back for each in seen)
    assert workspace.state[CodingResults].prepared is prepared
    workspace.update(CodingOptions, scheme="coset")
    assert coded().refused and "no image" in decoder_warning(workspace.state)
    swap_sides(workspace)
    assert workspace.state[CodingResults].prepared is None and seen[-1] is None


def test_work_waits_for_the_layout_and_the_pose_and_says_what_is_lacking(workspace, run_until, room):
    show_image_pair(workspace, room)
    assert not workspace.busy
    hidden = replace(room.right, image=room.right.image.masked(np.zeros((8, 16), bool)))
    show_image_pair(workspace, replace(room, right=hidden, pose=None))
    show_layout(workspace, CODING_LAYOUT)
    assert not workspace.busy and needs_pose(workspace.state)
    assert "needs the pose" in why_nothing_is_coded(workspace.state)
    set_pose(workspace, room.pose, "given")
    run_until()
    assert "right view cannot be coded" in why_nothing_is_coded(workspace.state)
    assert not can_resume_coding(workspace.state)


def test_the_layout_is_left_for_a_tool_or_another_set_of_correspondences(workspace):
    use_tool(workspace, "paint")
    show_layout(workspace, CODING_LAYOUT)
    assert (active_tool(workspace.state), workspace.state[Appearance].layout) == ("select", CODING_LAYOUT)
    use_tool(workspace, "probe")
    assert (active_tool(workspace.state), workspace.state[Appearance].layout) == ("probe", INSPECT_LAYOUT)
    show_layout(workspace, CODING_LAYOUT)
    show_correspondence_set(workspace, "guided")
    assert workspace.state[Appearance].layout == INSPECT_LAYOUT
