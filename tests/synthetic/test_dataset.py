import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stereoviz.errors import InputError
from stereoviz.geometry.pose import relative_pose
from stereoviz.synthetic.dataset import plan_dataset


def translations(plan):
    poses = [view.camera_from_world for view in plan.views]
    return np.array([relative_pose(poses[left], poses[right]).t for left, right in plan.pairs])


def test_the_default_has_the_shape_of_the_papers_database():
    plan = plan_dataset()
    assert [view.plants for view in plan.views] == [True] * 27 + [False] * 27
    assert len(set(plan.pairs)) == len(plan.pairs) == 216
    offsets = translations(plan)
    lengths = np.linalg.norm(offsets, axis=1)
    assert lengths.min() == pytest.approx(0.1) and lengths.max() > 0.9
    assert len(set(lengths.round(2))) > 20
    assert (offsets[:, 0] == 0).sum() > 20 and (offsets[:, 2] == 0).sum() > 20


def test_the_halves_differ_only_by_the_plants():
    plan = plan_dataset(4, seed=2)
    green, bare = plan.views[0].room, plan.views[-1].room
    assert len(green.solids) > len(bare.solids) + 100
    np.testing.assert_array_equal(green.solids[: len(bare.solids)], bare.solids)


@pytest.mark.parametrize("views", [2, 3, 4, 5, 9, 54, 301])
def test_any_number_of_views_is_level_clear_of_furniture_and_connected_within_its_half(views):
    plan = plan_dataset(views, seed=views)
    assert len(plan.views) == views
    for view in plan.views:
        np.testing.assert_array_equal(view.camera_from_world.R, np.eye(3))
        assert view.room.clearance(-view.camera_from_world.t) > 0.4
    offsets = translations(plan)
    assert not offsets[:, 1].any() and offsets.any(axis=1).all()
    assert all(plan.views[left].room is plan.views[right].room for left, right in plan.pairs)
    links = coo_array((np.ones(len(plan.pairs)), tuple(np.transpose(plan.pairs))), (views, views))
    assert connected_components(links)[0] == len({view.plants for view in plan.views})


@pytest.mark.parametrize("views", [1, 10**9])
def test_too_few_or_too_many_views_are_refused(views):
    with pytest.raises(InputError, match="number of views"):
        plan_dataset(views)
