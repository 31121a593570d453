import numpy as np
import pytest

from stereoviz.geometry.rays import fibonacci_rays, random_rays
from stereoviz.synthetic.ornaments import PAINT
from stereoviz.synthetic.rooms import furnished_room
from stereoviz.synthetic.solids import SceneBuilder, euler_rotation
from stereoviz.synthetic.tracing import FAR, build_bvh, first_hit

HALF = np.array([0.5, 0.4, 0.3])
SIZE, FOOT = tuple(2 * HALF), (0, -HALF[1], 0)


def outside_cone(p, bottom, top):
    radius = bottom + (top - bottom) * (0.4 - p[..., 1]) / 0.8
    return np.maximum(np.hypot(p[..., 0], p[..., 2]) - radius, np.abs(p[..., 1]) - 0.4)


# How to build each shape, and a function that is negative inside it.
SHAPES = {
    "box": (lambda builder: builder.box(PAINT, FOOT, SIZE), lambda p: (np.abs(p) - HALF).max(axis=-1)),
    "rounded box": (
        lambda builder: builder.box(PAINT, FOOT, SIZE, 0.2),
        lambda p: np.linalg.norm(np.maximum(np.abs(p) - HALF + 0.2, 0), axis=-1) - 0.2,
    ),
    "ellipsoid": (
        lambda builder: builder.ellipsoid(PAINT, FOOT, SIZE),
        lambda p: ((p / HALF) ** 2).sum(-1) - 1,
    ),
    "cylinder": (
        lambda builder: builder.cone(PAINT, FOOT, 0.8, 0.4, 0.4),
        lambda p: outside_cone(p, 0.4, 0.4),
    ),
    "shade": (lambda builder: builder.cone(PAINT, FOOT, 0.8, 0.6, 0.1), lambda p: outside_cone(p, 0.6, 0.1)),
    "pot": (lambda builder: builder.cone(PAINT, FOOT, 0.8, 0.2, 0.5), lambda p: outside_cone(p, 0.2, 0.5)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_hits_and_normals_agree_with_marching_along_the_ray(name):
    build, outside = SHAPES[name]
    rotation, rng = euler_rotation(0.4, -0.7, 1.1), np.random.default_rng(0)
    builder = SceneBuilder(rotation=rotation)
    build(builder)
    solids = builder.room((1, 1, 1), np.zeros(3), (0, 0, 0)).solids
    nodes, steps, hits = build_bvh(solids), np.arange(0, 3, 5e-4), 0
    for origin in 1.2 * random_rays(rng, 150):
        direction = rng.uniform(-0.6, 0.6, 3) - origin
        direction /= np.linalg.norm(direction)
        inside = outside((origin + steps[:, None] * direction) @ rotation) < 0
        found, distance, normal = first_hit(nodes, solids, tuple(origin), tuple(direction), FAR)
        assert (found == 0) == inside.any()
        if inside.any():
            hits += 1
            assert distance == pytest.approx(steps[inside.argmax()], abs=5.1e-4)
            point = (origin + distance * direction) @ rotation
            gradient = outside(point + 1e-6 * np.eye(3)) - outside(point - 1e-6 * np.eye(3))
            assert normal / np.linalg.norm(normal) == pytest.approx(
                gradient / np.linalg.norm(gradient), abs=1e-4
            )
    assert 30 < hits < 140


def test_the_bvh_agrees_with_brute_force():
    solids = furnished_room(3).solids
    tree = build_bvh(solids)
    everything = np.zeros(len(solids), tree.dtype)
    everything["low"], everything["high"], everything["solid"] = -99, 99, np.arange(len(solids))
    for ray in fibonacci_rays(1500):
        with_bvh, brute_force = (
            first_hit(n, solids, (0.3, -1.3, 0.1), tuple(ray), FAR) for n in (tree, everything)
        )
        assert with_bvh[1] == brute_force[1] < 10
