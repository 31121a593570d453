import json
from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.epipolar import along_circle, epipolar_error, parallax
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.rays import angle_between, unit
from stereoviz.matching.edits import Rejection
from stereoviz.matching.pairs import Verdict
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error, range_along
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.editing.addition import AddTool, click_to_add
from stereoviz.workspace.editing.masks import Brush, clear_masks, has_strokes, mask_upper_half, paint
from stereoviz.workspace.editing.rejection import (
    can_reject,
    change_edits,
    reject_selected,
    restore_all,
    restore_selected,
)
from stereoviz.workspace.editing.undo import redo, redo_name, undo, undo_name
from stereoviz.workspace.export.correspondences import save_correspondences
from stereoviz.workspace.inputs.images import Inputs, edits_of
from stereoviz.workspace.matching.display import (
    count_of,
    match_of,
    shown_correspondences,
    shown_is_out_of_date,
    toggle_rejected,
)
from stereoviz.workspace.matching.selection import select, selected_correspondence
from stereoviz.workspace.matching.state import MATCH, MatchingState, change_match_settings, use_dictionary
from stereoviz.workspace.pose.commands import estimate_pose, set_baseline, set_pose, swap_sides
from stereoviz.workspace.pose.state import PoseState, pose_in_use
from stereoviz.workspace.views.tools import use_tool
from tests.workspace.helpers import show_image_pair

PIXEL = np.pi / 128


def verified(workspace):
    correspondences = match_of(workspace.state, "verified").correspondences
    return correspondences[correspondences.verified]


def reject(workspace, index):
    select(workspace, index)
    reject_selected(workspace)


def clear_correspondences(workspace, count):
    correspondences = verified(workspace)
    return correspondences[np.argsort(-correspondences.ncc)[:count]]


def test_rejecting_removes_one_correspondence_without_matching_again_and_can_be_restored(matched):
    before, results = verified(matched), matched.state[MatchingState].results
    reject(matched, 5)
    assert np.array_equal(verified(matched).left.ray, np.delete(before.left.ray, 5, axis=0))
    assert matched.state[MatchingState].results is results and not shown_is_out_of_date(matched.state)
    assert not can_reject(matched.state)

    toggle_rejected(matched)
    (index,) = np.flatnonzero(
        shown_correspondences(matched.state).correspondences.reason == "removed by hand"
    )
    select(matched, index)
    restore_selected(matched)
    assert np.array_equal(verified(matched).depth, before.depth)


def test_edits_survive_another_dictionary_and_swapping_sides(matched, run_until):
    gone, (clicked,) = verified(matched)[:40], clear_correspondences(matched, 1).left.ray
    for _ in range(40):
        reject(matched, 0)
    click_to_add(matched, "left", clicked)
    run_until()
    use_dictionary(matched, Dictionary.paper(), "paper")
    for first, second in (("left", "right"), ("right", "left")):
        run_until()
        correspondences = match_of(matched.state, "verified").correspondences
        assert np.count_nonzero(correspondences.verdict == Verdict.REMOVED_BY_HAND) >= 5
        found = correspondences[correspondences.verified & ~correspondences.added]
        near_left = angle_between(getattr(found, first).ray[:, None], gone.left.ray) < 1.9 * PIXEL
        near_right = angle_between(getattr(found, second).ray[:, None], gone.right.ray) < 1.9 * PIXEL
        assert not (near_left & near_right).any()
        assert np.array_equal(getattr(correspondences[correspondences.added], first).ray, [clicked])
        swap_sides(matched)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_click_snaps_to_the_ground_truth_match_and_depth(matched, run_until, room, side):
    for ray in getattr(clear_correspondences(matched, 8), side).ray:
        click_to_add(matched, side, unit(ray + 0.003))
        run_until()
    correspondences = verified(matched)
    added = correspondences[correspondences.added]
    assert len(added) == 8
    assert ground_truth_error(room, added.left.ray, added.right.ray).max() < CORRECT_WITHIN
    assert np.median(np.abs(added.depth / range_along(room.left.ranges, added.left.ray) - 1)) < 0.05
    # The ridge of the other side's atom lies on the same line of the scene.
    ridge = [atoms.rays_at(np.zeros(1), np.ones(1))[:, 0] for atoms in (added.left, added.right)]
    assert np.median(ground_truth_error(room, *ridge)) < PIXEL
    match, row = selected_correspondence(matched.state)
    assert row == len(match.correspondences) - 1
    reject_selected(matched)
    assert len(edits_of(matched.state).added) == 7 and not edits_of(matched.state).rejected


def test_a_second_click_overrides_the_snap_on_the_circle_or_off_it(matched, run_until, room):
    correspondence = clear_correspondences(matched, 1)[0]
    left, pose = correspondence.left.ray, room.pose
    elsewhere = along_circle(pose, left, parallax(pose, left, correspondence.right.ray) + 15 * PIXEL)
    across = unit(np.cross(pose.right_epipole, elsewhere))
    for off in (2 * PIXEL, 10 * PIXEL):
        click = unit(elsewhere + off * across)
        for side, ray in (("left", left), ("right", click)):
            click_to_add(matched, side, ray)
            run_until()
        (match_ray,) = edits_of(matched.state).added_rays[1]
        if off < 4 * PIXEL:
            assert angle_between(match_ray, elsewhere) < 6 * PIXEL
            assert epipolar_error(pose, left, match_ray) < off
        else:
            assert (
                np.allclose(match_ray, click)
                and "stays where you clicked" in matched.state[AddTool].instructions
            )
        undo(matched)
        assert angle_between(edits_of(matched.state).added_rays[1][0], correspondence.right.ray) < PIXEL
        undo(matched)


def test_a_stroke_on_both_spheres_masks_the_same_directions(matched, run_until, room):
    centre = np.array([0.0, 0.0, 1.0])
    matched.update(Brush, radius_deg=30)
    before = verified(matched)
    assert (angle_between(before.left.ray, centre) < np.radians(30)).any()
    paint(matched, "left", centre[None])
    assert shown_is_out_of_date(matched.state)
    run_until()
    assert angle_between(verified(matched).left.ray, centre).min() > np.radians(30)
    assert angle_between(verified(matched).right.ray, room.pose.R @ centre).min() > np.radians(30)

    use_tool(matched, "erase")
    matched.update(Brush, radius_deg=31)
    paint(matched, "right", (room.pose.R @ centre)[None])
    run_until()
    assert np.array_equal(verified(matched).left.ray, before.left.ray)


def test_estimating_again_respects_masks_and_rejections_and_counts_added_correspondences(
    matched, run_until, room
):
    def matches():
        estimate_pose(matched, "sift")
        run_until(lambda: matched.state[PoseState].support is not support)
        assert np.degrees(pose_difference(pose_in_use(matched.state), room.pose)[0]) < 1
        return matched.state[PoseState].support

    correspondences, support = verified(matched), None
    for ray in clear_correspondences(matched, 3).left.ray:
        click_to_add(matched, "left", ray)
        run_until()
    support = with_added = matches()
    change_edits(matched, added=())
    support = plain = matches()
    assert with_added.matches == plain.matches + 3
    rejected = tuple(
        Rejection(correspondence.left.ray, correspondence.right.ray, 2 * PIXEL)
        for correspondence in correspondences[::4]
    )
    change_edits(matched, rejected=rejected)
    support = matches()
    assert support.matches < 0.9 * plain.matches
    restore_all(matched)
    mask_upper_half(matched)
    assert matches().matches < 0.8 * plain.matches


def test_undo_and_redo_retrace_edits_masks_poses_and_swaps(matched, room):
    def now():
        opened, source = matched.state[Inputs], matched.state[PoseState].source
        views = opened.image_pair.left, opened.image_pair.right
        masks = [None if view.image.valid is None else view.image.valid.sum() for view in views]
        return (
            opened.edits,
            opened.image_pair.pose,
            opened.image_pair.baseline,
            source,
            id(views[0].image.colour),
            masks,
        )

    matched.update(Brush, both=False)
    seen = [now()]
    for command in (
        lambda: reject(matched, 0),
        lambda: paint(matched, "left", np.array([[1.0, 0, 0]])),
        lambda: set_pose(matched, Pose(np.eye(3), [1, 0, 0]), "as typed"),
        lambda: swap_sides(matched),
        lambda: set_baseline(matched, 2.0),
        lambda: clear_masks(matched),
    ):
        command()
        seen.append(now())
    for step, order in ((undo, seen[-2::-1]), (redo, seen[1:])):
        for expected in order:
            step(matched)
            assert now() == expected
        step(matched)
        assert now() == order[-1]
    undo(matched)
    mask_upper_half(matched)
    assert not redo_name(matched.state)
    show_image_pair(matched, room)
    assert not undo_name(matched.state) and not has_strokes(matched.state)


def test_the_first_estimate_is_no_step_and_outlasts_undoing_an_earlier_edit(workspace, run_until, room):
    show_image_pair(workspace, replace(room, pose=None))
    paint(workspace, "left", np.array([[1.0, 0, 0]]))
    run_until(lambda: pose_in_use(workspace.state))
    pose = pose_in_use(workspace.state)
    undo(workspace)
    assert not undo_name(workspace.state) and pose_in_use(workspace.state) is pose


def test_saved_correspondences_hold_the_edits_and_are_never_out_of_date_or_partial(
    matched, run_until, tmp_path
):
    path, gone = tmp_path / "pairs.json", verified(matched).left.ray[0]
    reject(matched, 0)
    click_to_add(matched, "left", clear_correspondences(matched, 1).left.ray[0])
    run_until()
    save_correspondences(matched, path)
    run_until()
    records = json.loads(path.read_bytes())["pairs"]
    assert len(records) == count_of(matched.state, "verified")
    assert [each["added"] for each in records] == [False] * (len(records) - 1) + [True]
    assert angle_between(np.array([each["left"]["ray"] for each in records]), gone).min() > PIXEL

    path.unlink()
    results = matched.state[MatchingState].results
    matched.update(MatchingState, results={**results, "guided": replace(results["guided"], complete=False)})
    for cause in ("only some", "out of date"):
        save_correspondences(matched, path)
        run_until()
        assert cause in matched.state[Messages].items[-1].text and not path.exists()
        change_match_settings(matched, rho=2.0)
        matched.cancel(MATCH)
