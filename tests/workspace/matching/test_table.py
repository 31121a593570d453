"""The filter and the table, without a window."""

from dataclasses import replace

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.workspace.editing.addition import click_to_add
from stereoviz.workspace.editing.masks import mask_upper_half
from stereoviz.workspace.editing.rejection import reject_selected
from stereoviz.workspace.matching.display import (
    Colouring,
    colour_by,
    show_correspondence_set,
    shown_correspondences,
    toggle_rejected,
)
from stereoviz.workspace.matching.filters import Filter, reset_filter, set_limits
from stereoviz.workspace.matching.selection import select, selected_correspondence
from stereoviz.workspace.matching.table import correspondence_table, show_worst, sort_by, step_selection
from tests.workspace.helpers import show_image_pair


def test_stepping_continues_from_a_rejected_correspondence(matched):
    show_worst(matched)
    rows = shown_correspondences(matched.state).rows[correspondence_table(matched.state).order]
    for _ in range(3):
        step_selection(matched, 1)
    for step, expected in ((1, rows[4]), (-1, rows[2])):
        reject_selected(matched)
        assert selected_correspondence(matched.state) is None
        step_selection(matched, step)
        assert selected_correspondence(matched.state)[1] == expected


def test_the_filter_to_the_worst_ends_with_its_match_and_hides_no_addition(matched, run_until):
    correspondences = shown_correspondences(matched.state).correspondences
    show_worst(matched)
    click_to_add(matched, "left", correspondences.left.ray[np.argmax(correspondences.ncc)])
    run_until()
    match, row = selected_correspondence(matched.state)
    assert match.correspondences.added[row]
    set_limits(matched, "coefficient", (0.1, np.inf))
    show_worst(matched)
    mask_upper_half(matched)
    assert list(matched.state[Filter].limits) == ["coefficient"]


def test_limits_combine_and_a_hidden_selection_does_not_move_to_a_neighbour(matched):
    show_correspondence_set(matched, "guided")
    correspondences = shown_correspondences(matched.state).correspondences
    strength = np.abs(correspondences.left.coefficient)
    set_limits(matched, "coefficient", (1.0, np.inf))
    set_limits(matched, "W", (-np.inf, np.median(correspondences.mvmp_W)))
    kept = (strength >= 1) & (correspondences.mvmp_W <= np.median(correspondences.mvmp_W))
    assert shown_correspondences(matched.state).rows.tolist() == np.flatnonzero(kept).tolist()

    reset_filter(matched)
    cosines = correspondences.left.ray[~kept] @ correspondences.left.ray[kept].T
    row = int(np.flatnonzero(~kept)[cosines.max(axis=1).argmax()])
    assert cosines.max() > np.cos(np.radians(0.5))
    select(matched, row)
    set_limits(matched, "coefficient", (1.0, np.inf))
    set_limits(matched, "W", (-np.inf, np.median(correspondences.mvmp_W)))
    assert selected_correspondence(matched.state) is None
    reset_filter(matched)
    assert selected_correspondence(matched.state)[1] == row


def test_missing_values_sort_last_both_ways_and_an_empty_table_is_harmless(matched):
    toggle_rejected(matched)
    for descending in (True, False):
        sort_by(matched, "depth")
        table = correspondence_table(matched.state)
        verified = table.shown.correspondences.verified
        depths = table.columns["depth"][table.order].tolist()
        assert depths[: verified.sum()] == sorted(
            table.shown.correspondences.depth[verified], reverse=descending
        )
        assert np.isnan(depths[verified.sum() :]).all() and not verified.all()
    step_selection(matched, -1)
    assert selected_correspondence(matched.state)[1] == table.order[-1]
    set_limits(matched, "scale", (1e6, np.inf))
    step_selection(matched, 1)
    show_worst(matched)
    assert selected_correspondence(matched.state) is None and not len(
        correspondence_table(matched.state).order
    )


def test_an_image_pair_without_ground_truth_or_translation_drops_those_columns(matched, run_until, room):
    matched.put(Colouring("true error"))
    sort_by(matched, "true error")
    set_limits(matched, "depth", (1, 2))
    show_image_pair(matched, replace(room, right=room.left, pose=Pose(np.eye(3), [0, 0, 0]), true_pose=None))
    run_until()
    assert matched.state[Filter] == Filter() and colour_by(matched.state) != "true error"
    assert not {"true error", "W", "depth"} & set(correspondence_table(matched.state).columns)
    show_worst(matched)
    assert selected_correspondence(matched.state) is not None
