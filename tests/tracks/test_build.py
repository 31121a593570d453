import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import unit
from stereoviz.progress import finish
from stereoviz.tracks.build import build_tracks_steps
from stereoviz.tracks.tracks import Links

POSES = [Pose(np.eye(3), [-0.3 * view, 0, 0]) for view in range(3)]


def chain(*seen):
    views = np.array([both for both, _ in seen], np.int32)
    rays = unit([[point + POSES[view].t for view in both] for both, point in seen])
    links = Links(
        views, rays, np.ones((len(seen), 2)), np.ones(len(seen)), np.zeros((len(seen), 3), np.uint8)
    )
    return finish(build_tracks_steps(links, POSES, np.pi / 512))


def test_links_a_pixel_apart_join_at_the_first_ones_point():
    tracks, dropped = chain(((0, 1), np.array([0, 0, 2])), ((1, 2), np.array([0, 0.012, 2])))
    assert (tracks.view.tolist(), dropped) == ([0, 1, 2], 0)
    assert np.allclose(tracks.point, [[0, 0, 2]], atol=0.003)


def test_links_that_share_a_ray_but_not_its_depth_are_dropped():
    tracks, dropped = chain(((0, 1), np.array([0, 0, 2])), ((0, 2), np.array([0, 0, 3])))
    assert (len(tracks), dropped) == (0, 2)


def test_tracks_are_dropped_beside_a_step_in_depth_but_not_on_a_slope():
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(-30, 30) * 0.02, np.arange(12) * 0.02))
    points = np.stack([x, y, np.ones_like(x)], axis=1) * (np.where(x < 0, 2.2, 2) / (1 - y))[:, None]
    tracks, dropped = chain(*((both, point) for point in points for both in ((0, 1), (0, 2))))
    across = np.abs(tracks.point[:, 0] / tracks.point[:, 2] + 0.01)
    assert dropped and across.min() > 0.015
    assert np.sum(across > 0.12) == np.sum(np.abs(x + 0.01) > 0.12)


def test_no_links_give_no_tracks():
    links = Links(
        np.zeros((0, 2), np.int32), np.zeros((0, 2, 3)), np.zeros((0, 2)), np.zeros(0), np.zeros((0, 3))
    )
    tracks, dropped = finish(build_tracks_steps(links, POSES, np.pi / 512))
    assert (len(tracks), dropped) == (0, 0)
