"""The note that an exported figure carries when its result cannot be trusted."""

import numpy as np

from stereoviz.pose.result import PoseEstimate, Support
from stereoviz.workspace.export.figures import view_caveat
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.pose.commands import use_given_pose
from stereoviz.workspace.pose.rivals import try_rival
from stereoviz.workspace.pose.state import PoseState
from stereoviz.workspace.views.cloud import CloudCamera, PointCloud, ShownCloud
from stereoviz.workspace.views.options import DisplayOptions


def test_a_figure_says_that_its_pose_is_unconfirmed(opened, room):
    opened.update(PoseState, rivals=(PoseEstimate(room.pose, "auto", Support(50, 20, 0.01, 0.1), False),))
    try_rival(opened, 0)
    assert view_caveat(opened.state).startswith("Unconfirmed")
    use_given_pose(opened)
    assert not view_caveat(opened.state)


def test_a_figure_of_the_whole_scene_has_no_note_on_the_image_pair(matched, room):
    change_match_settings(matched, rho=2.0)
    matched.update(DisplayOptions, projection="3d")
    assert view_caveat(matched.state).startswith("Out of date")
    matched.put(ShownCloud(PointCloud(np.eye(3), np.eye(3), (CloudCamera("0", room.pose),), "metres")))
    assert not view_caveat(matched.state)
