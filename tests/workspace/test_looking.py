"""The filter, the table and the layers, without a window."""

from dataclasses import replace

import numpy as np
import pytest

from stereoviz.geometry.pose import Pose
from stereoviz.workspace.adding import click_to_add
from stereoviz.workspace.colouring import Colouring, colour_by
from stereoviz.workspace.editing import reject_selected
from stereoviz.workspace.filters import Filter, reset_filter, set_limits
from stereoviz.workspace.layers import LAYER, layer_images, show_layer
from stereoviz.workspace.masking import mask_upper_half
from stereoviz.workspace.matching import change_settings
from stereoviz.workspace.opening import show_pair
from stereoviz.workspace.selection import select, selected_pair
from stereoviz.workspace.showing import Showing, show_pair_set, shown_pairs, toggle_rejected
from stereoviz.workspace.table import pair_table, show_worst, sort_by, step_selection
from stereoviz.workspace.tools import toggle_tool
from stereoviz.workspace.workspace import Activity


def test_stepping_goes_on_from_a_rejected_pair(matched):
    show_worst(matched)
    rows = shown_pairs(matched.state).rows[pair_table(matched.state).order]
    for _ in range(3):
        step_selection(matched, 1)
    for step, expected in ((1, rows[4]), (-1, rows[2])):
        reject_selected(matched)
        assert selected_pair(matched.state) is None
        step_selection(matched, step)
        assert selected_pair(matched.state)[1] == expected


def test_the_filter_to_the_worst_ends_with_its_match_and_hides_no_added_pair(matched, run_until):
    pairs = shown_pairs(matched.state).pairs
    show_worst(matched)
    click_to_add(matched, "left", pairs.left.ray[np.argmax(pairs.ncc)])
    run_until()
    match, row = selected_pair(matched.state)
    assert match.pairs.added[row]
    set_limits(matched, "coefficient", (0.1, np.inf))
    show_worst(matched)
    mask_upper_half(matched)
    assert list(matched.state[Filter].limits) == ["coefficient"]


def test_limits_combine_and_no_neighbour_stands_in_for_a_hidden_selection(matched):
    show_pair_set(matched, "guided")
    pairs = shown_pairs(matched.state).pairs
    strength = np.abs(pairs.left.coefficient)
    set_limits(matched, "coefficient", (1.0, np.inf))
    set_limits(matched, "W", (-np.inf, np.median(pairs.mvmp_W)))
    kept = (strength >= 1) & (pairs.mvmp_W <= np.median(pairs.mvmp_W))
    assert shown_pairs(matched.state).rows.tolist() == np.flatnonzero(kept).tolist()

    reset_filter(matched)
    nearness = pairs.left.ray[~kept] @ pairs.left.ray[kept].T
    row = int(np.flatnonzero(~kept)[nearness.max(axis=1).argmax()])
    assert nearness.max() > np.cos(np.radians(0.5))
    select(matched, row)
    set_limits(matched, "coefficient", (1.0, np.inf))
    set_limits(matched, "W", (-np.inf, np.median(pairs.mvmp_W)))
    assert selected_pair(matched.state) is None
    reset_filter(matched)
    assert selected_pair(matched.state)[1] == row


def test_missing_values_sort_last_both_ways_and_an_empty_table_is_harmless(matched):
    toggle_rejected(matched)
    for descending in (True, False):
        sort_by(matched, "depth")
        table = pair_table(matched.state)
        verified = table.shown.pairs.verified
        depths = table.columns["depth"][table.order].tolist()
        assert depths[: verified.sum()] == sorted(table.shown.pairs.depth[verified], reverse=descending)
        assert np.isnan(depths[verified.sum() :]).all() and not verified.all()
    step_selection(matched, -1)
    assert selected_pair(matched.state)[1] == table.order[-1]
    set_limits(matched, "scale", (1e6, np.inf))
    step_selection(matched, 1)
    show_worst(matched)
    assert selected_pair(matched.state) is None and not len(pair_table(matched.state).order)


def test_a_pair_without_truth_or_translation_drops_those_columns(matched, run_until, room):
    matched.put(Colouring("true error"))
    sort_by(matched, "true error")
    set_limits(matched, "depth", (1, 2))
    show_pair(matched, replace(room, right=room.left, pose=Pose(np.eye(3), [0, 0, 0]), true_pose=None))
    run_until()
    assert matched.state[Filter] == Filter() and colour_by(matched.state) != "true error"
    assert not {"true error", "W", "depth"} & set(pair_table(matched.state).columns)
    show_worst(matched)
    assert selected_pair(matched.state) is not None


def test_a_layer_is_kept_for_switching_back_and_never_outlives_its_match(matched, run_until):
    made = {}
    for layer in ("residue", "whitened", "reconstruction"):
        show_layer(matched, layer)
        run_until()
        made[layer] = layer_images(matched.state)
    whitened, atoms, residue = (
        made[key][1].colour - 127.5 for key in ("whitened", "reconstruction", "residue")
    )
    assert np.percentile(np.abs(whitened - atoms - residue), 98) <= 1.5 < atoms.std()
    show_layer(matched, "residue")
    assert layer_images(matched.state) is made["residue"] and not matched.state[Activity].task(LAYER)
    change_settings(matched, rho=5.0)
    assert layer_images(matched.state) is None
    run_until()
    assert (layer_images(matched.state)[0].colour != made["residue"][0].colour).any()


@pytest.mark.parametrize("tool", ["probe", "add", "paint"])
def test_a_tool_leaves_the_3d_view(workspace, tool):
    workspace.update(Showing, projection="3d")
    toggle_tool(workspace, tool)
    assert workspace.state[Showing].projection == "globe"
