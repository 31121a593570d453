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
from stereoviz.workspace import editing, history, masking, posing
from stereoviz.workspace.adding import Adding, click_to_add
from stereoviz.workspace.edited import edits_of
from stereoviz.workspace.matching import MATCH, Matching, change_settings, use_dictionary
from stereoviz.workspace.messages import Messages
from stereoviz.workspace.opening import Opened, show_pair
from stereoviz.workspace.pair_saving import save_pairs
from stereoviz.workspace.selection import select, selected_pair
from stereoviz.workspace.showing import count_of, match_of, shown_is_out_of_date, shown_pairs, toggle_rejected
from stereoviz.workspace.tools import use_tool

PIXEL = np.pi / 128


def verified(workspace):
    pairs = match_of(workspace.state, "verified").pairs
    return pairs[pairs.verified]


def reject(workspace, index):
    select(workspace, index)
    editing.reject_selected(workspace)


def clear_pairs(workspace, count):
    pairs = verified(workspace)
    return pairs[np.argsort(-pairs.ncc)[:count]]


def test_rejecting_takes_one_pair_without_matching_again_and_can_be_restored(matched):
    before, results = verified(matched), matched.state[Matching].results
    reject(matched, 5)
    assert np.array_equal(verified(matched).left.ray, np.delete(before.left.ray, 5, axis=0))
    assert matched.state[Matching].results is results and not shown_is_out_of_date(matched.state)
    assert not editing.can_reject(matched.state)

    toggle_rejected(matched)
    (index,) = np.flatnonzero(shown_pairs(matched.state).pairs.reason == "removed by hand")
    select(matched, index)
    editing.restore_selected(matched)
    assert np.array_equal(verified(matched).depth, before.depth)


def test_edits_survive_another_dictionary_and_swapping_sides(matched, run_until):
    gone, (clicked,) = verified(matched)[:40], clear_pairs(matched, 1).left.ray
    for _ in range(40):
        reject(matched, 0)
    click_to_add(matched, "left", clicked)
    run_until()
    use_dictionary(matched, Dictionary.paper(), "paper")
    for ours, theirs in (("left", "right"), ("right", "left")):
        run_until()
        pairs = match_of(matched.state, "verified").pairs
        assert np.count_nonzero(pairs.verdict == Verdict.REMOVED_BY_HAND) >= 5
        found = pairs[pairs.verified & ~pairs.added]
        near_left = angle_between(getattr(found, ours).ray[:, None], gone.left.ray) < 1.9 * PIXEL
        near_right = angle_between(getattr(found, theirs).ray[:, None], gone.right.ray) < 1.9 * PIXEL
        assert not (near_left & near_right).any()
        assert np.array_equal(getattr(pairs[pairs.added], ours).ray, [clicked])
        posing.swap_sides(matched)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_click_snaps_to_the_true_partner_and_depth(matched, run_until, room, side):
    for ray in getattr(clear_pairs(matched, 8), side).ray:
        click_to_add(matched, side, unit(ray + 0.003))
        run_until()
    pairs = verified(matched)
    added = pairs[pairs.added]
    assert len(added) == 8
    assert ground_truth_error(room, added.left.ray, added.right.ray).max() < CORRECT_WITHIN
    assert np.median(np.abs(added.depth / range_along(room.left.ranges, added.left.ray) - 1)) < 0.05
    match, row = selected_pair(matched.state)
    assert row == len(match.pairs) - 1
    editing.reject_selected(matched)
    assert len(edits_of(matched.state).added) == 7 and not edits_of(matched.state).rejected


def test_a_second_click_overrides_the_snap_on_the_circle_or_off_it(matched, run_until, room):
    pair = clear_pairs(matched, 1)[0]
    left, pose = pair.left.ray, room.pose
    elsewhere = along_circle(pose, left, parallax(pose, left, pair.right.ray) + 15 * PIXEL)
    across = unit(np.cross(pose.right_epipole, elsewhere))
    for off in (2 * PIXEL, 10 * PIXEL):
        click = unit(elsewhere + off * across)
        for side, ray in (("left", left), ("right", click)):
            click_to_add(matched, side, ray)
            run_until()
        (partner,) = edits_of(matched.state).added_rays[1]
        if off < 4 * PIXEL:
            assert angle_between(partner, elsewhere) < 6 * PIXEL
            assert epipolar_error(pose, left, partner) < off
        else:
            assert np.allclose(partner, click) and "stays where you clicked" in matched.state[Adding].advice
        history.undo(matched)
        assert angle_between(edits_of(matched.state).added_rays[1][0], pair.right.ray) < PIXEL
        history.undo(matched)


def test_a_stroke_on_both_spheres_masks_the_same_far_things(matched, run_until, room):
    centre = np.array([0.0, 0.0, 1.0])
    matched.update(masking.Brush, radius_deg=30)
    before = verified(matched)
    assert (angle_between(before.left.ray, centre) < np.radians(30)).any()
    masking.paint(matched, "left", centre[None])
    assert shown_is_out_of_date(matched.state)
    run_until()
    assert angle_between(verified(matched).left.ray, centre).min() > np.radians(30)
    assert angle_between(verified(matched).right.ray, room.pose.R @ centre).min() > np.radians(30)

    use_tool(matched, "erase")
    matched.update(masking.Brush, radius_deg=31)
    masking.paint(matched, "right", (room.pose.R @ centre)[None])
    run_until()
    assert np.array_equal(verified(matched).left.ray, before.left.ray)


def test_estimating_again_respects_masks_and_rejections_and_counts_added_pairs(matched, run_until, room):
    def matches():
        posing.estimate_pose(matched, "sift")
        run_until(lambda: matched.state[posing.Posing].support is not support)
        assert np.degrees(pose_difference(posing.pose_in_use(matched.state), room.pose)[0]) < 1
        return matched.state[posing.Posing].support

    pairs, support = verified(matched), None
    for ray in clear_pairs(matched, 3).left.ray:
        click_to_add(matched, "left", ray)
        run_until()
    support = with_added = matches()
    editing.change_edits(matched, added=())
    support = plain = matches()
    assert with_added.matches == plain.matches + 3
    rejected = tuple(Rejection(pair.left.ray, pair.right.ray, 2 * PIXEL) for pair in pairs[::4])
    editing.change_edits(matched, rejected=rejected)
    support = matches()
    assert support.matches < 0.9 * plain.matches
    editing.restore_all(matched)
    masking.mask_upper_half(matched)
    assert matches().matches < 0.8 * plain.matches


def test_undo_and_redo_retrace_edits_masks_poses_and_swaps(matched, room):
    def now():
        opened, source = matched.state[Opened], matched.state[posing.Posing].source
        views = opened.pair.left, opened.pair.right
        masks = [None if view.image.valid is None else view.image.valid.sum() for view in views]
        return opened.edits, opened.pair.pose, opened.pair.baseline, source, id(views[0].image.colour), masks

    matched.update(masking.Brush, both=False)
    seen = [now()]
    for command in (
        lambda: reject(matched, 0),
        lambda: masking.paint(matched, "left", np.array([[1.0, 0, 0]])),
        lambda: posing.give_pose(matched, Pose(np.eye(3), [1, 0, 0]), "as typed"),
        lambda: posing.swap_sides(matched),
        lambda: posing.set_baseline(matched, 2.0),
        lambda: masking.clear_masks(matched),
    ):
        command()
        seen.append(now())
    for step, order in ((history.undo, seen[-2::-1]), (history.redo, seen[1:])):
        for expected in order:
            step(matched)
            assert now() == expected
        step(matched)
        assert now() == order[-1]
    history.undo(matched)
    masking.mask_upper_half(matched)
    assert not history.redo_name(matched.state)
    show_pair(matched, room)
    assert not history.undo_name(matched.state) and not masking.has_strokes(matched.state)


def test_the_first_estimate_is_no_step_and_outlasts_undoing_an_earlier_edit(workspace, run_until, room):
    show_pair(workspace, replace(room, pose=None))
    masking.paint(workspace, "left", np.array([[1.0, 0, 0]]))
    run_until(lambda: posing.pose_in_use(workspace.state))
    pose = posing.pose_in_use(workspace.state)
    history.undo(workspace)
    assert not history.undo_name(workspace.state) and posing.pose_in_use(workspace.state) is pose


def test_saved_pairs_hold_the_edits_and_are_never_out_of_date_or_partial(matched, run_until, tmp_path):
    path, gone = tmp_path / "pairs.json", verified(matched).left.ray[0]
    reject(matched, 0)
    click_to_add(matched, "left", clear_pairs(matched, 1).left.ray[0])
    run_until()
    save_pairs(matched, path)
    run_until()
    records = json.loads(path.read_bytes())["pairs"]
    assert len(records) == count_of(matched.state, "verified")
    assert [each["added"] for each in records] == [False] * (len(records) - 1) + [True]
    assert angle_between(np.array([each["left"]["ray"] for each in records]), gone).min() > PIXEL

    path.unlink()
    results = matched.state[Matching].results
    matched.update(Matching, results={**results, "guided": replace(results["guided"], complete=False)})
    for cause in ("only some", "out of date"):
        save_pairs(matched, path)
        run_until()
        assert cause in matched.state[Messages].items[-1].text and not path.exists()
        change_settings(matched, rho=2.0)
        matched.cancel(MATCH)
