"""Rendered image pairs for dense depth: both cameras rotated, at any baseline, and in changing light."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from stereoviz.geometry.pose import relative_pose
from stereoviz.progress import finish
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic import lighting
from stereoviz.synthetic.ornaments import fitted
from stereoviz.synthetic.pairs import MIN_CLEARANCE, camera_at
from stereoviz.synthetic.render import panorama_steps
from stereoviz.synthetic.rooms import random_style
from stereoviz.synthetic.solids import Room, SceneBuilder, euler_rotation


def box_room(seed: int) -> Room:
    """A room with textured boxes on its floor and in the air, and none of a furnished room's thin objects."""
    rng, builder = np.random.default_rng(seed), SceneBuilder()
    style = random_style(rng)
    width, height, depth = size = (rng.uniform(6, 9), style.size[1], rng.uniform(6, 9))
    builder.box(style.floor, (0, -0.2, 0), (width, 0.2, depth))
    builder.box(style.ceiling, (0, height, 0), (width, 0.2, depth))
    for side, material in enumerate(style.walls):
        length, away = (depth, width / 2) if side % 2 else (width, depth / 2)
        wall = builder.at(rotation=euler_rotation(side * np.pi / 2)).at(out=-away)
        wall.box(material, (0, 0, -0.1), (length, height, 0.2))
    materials = (style.wood, style.upholstery, style.curtains, *style.walls, fitted("rug", seed))
    for _ in range(18):
        angle, out = rng.uniform(0, 2 * np.pi), rng.uniform(0.55, 0.9) / 2
        up = rng.choice([0, rng.uniform(0.5, 2)])
        turn = euler_rotation(rng.uniform(0, np.pi))
        place = builder.at(out * width * np.cos(angle), up, out * depth * np.sin(angle), turn)
        place.box(materials[rng.integers(len(materials))], (0, 0, 0), tuple(rng.uniform(0.25, 0.9, 3)))
    for side in (-1, 1):
        builder.light((side * 1.2, height - 0.8, side), (0.4, 0.1, 0.4), (3, 3, 3))
    return builder.room(size, np.array([0.0, -1.0, 0.0]), (0, 0, 0))


def pairs_in(room: Room, seed: int, baselines: tuple[float, ...]) -> list[StereoPair]:
    """One 1024×512 image pair for each baseline. The cameras are roughly level with each other."""
    rng, lit, pairs = (
        np.random.default_rng([seed, 2]),
        finish(lighting.light_steps(room, lighting.RenderSettings())),
        [],
    )
    for baseline in baselines:
        while True:
            middle = rng.uniform((-0.7, -1.6, -0.7), (0.7, -1.2, 0.7))
            step = euler_rotation(rng.uniform(0, 2 * np.pi), rng.normal(0, 0.12))[:, 2] * baseline / 2
            if min(room.clearance(middle - step), room.clearance(middle + step)) >= MIN_CLEARANCE:
                break
        rotations = Rotation.from_euler("yxz", rng.normal(0, (2, 0.3, 0.3), (2, 3))).as_matrix()
        cameras = camera_at(middle - step, rotations[0]), camera_at(middle + step, rotations[1])
        left, right = (finish(panorama_steps(lit, cameras[k], 512, seed=2 * seed + k)) for k in (0, 1))
        pairs.append(StereoPair(left, right, relative_pose(*cameras), relative_pose(*cameras)))
    return pairs


def with_other_exposure(pair: StereoPair) -> StereoPair:
    """The right image darker, with another gamma and white balance."""
    colour = 255 * (pair.right.image.colour / 255) ** 1.2 * (0.8, 0.75, 0.68)
    return replace(pair, right=_recoloured(pair.right, colour))


def with_headlamp(pair: StereoPair) -> StereoPair:
    """Each image shaded by a light that moves with its camera."""
    left, right = (
        _recoloured(view, view.image.colour * np.minimum(1.3 / view.ranges, 1.2)[..., None] ** 0.7)
        for view in (pair.left, pair.right)
    )
    return replace(pair, left=left, right=right)


def with_faint_texture(pair: StereoPair) -> StereoPair:
    """A quarter of the contrast under the same noise, as in scans of bare rooms."""
    rng = np.random.default_rng(0)
    left, right = (
        _recoloured(view, 120 + view.image.colour / 4 + rng.normal(0, 1, view.image.colour.shape))
        for view in (pair.left, pair.right)
    )
    return replace(pair, left=left, right=right)


def _recoloured(view: View, colour: Array) -> View:
    return replace(view, image=SphereImage(np.rint(colour).clip(0, 255).astype(np.uint8)))
