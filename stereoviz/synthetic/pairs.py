"""Rendered image pairs, with their ground-truth pose and ranges."""

import numpy as np
from scipy.spatial.transform import Rotation

from stereoviz.errors import require_range
from stereoviz.geometry.pose import Pose, relative_pose
from stereoviz.geometry.rays import random_rays
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.lighting import RenderSettings, light_steps
from stereoviz.synthetic.render import panorama_steps
from stereoviz.synthetic.rooms import furnished_room
from stereoviz.synthetic.solids import Room, euler_rotation

MAX_BASELINE = 1.5
MIN_CLEARANCE = 0.5


def camera_at(position: Array, world_from_camera: Array) -> Pose:
    """`camera_from_world` of a camera at a world position."""
    return Pose(world_from_camera.T, -world_from_camera.T @ position, "metres")


def room_pair(seed: int, baseline: float = 0.3, rotation_deg: float = 0.0, rows: int = 512) -> StereoPair:
    """Two views of the seed's room, `baseline` metres apart in a random direction.

    The left camera is level; the right one is rotated by `rotation_deg` about a random axis.
    """
    return finish(room_pair_steps(seed, baseline, rotation_deg, rows))


def room_pair_steps(seed: int, baseline: float, rotation_deg: float, rows: int) -> Job[StereoPair]:
    require_range("The number of rows", rows, 16, 8192)
    room = furnished_room(seed)
    cameras = place_cameras(room, np.random.default_rng([seed, 1]), baseline, rotation_deg)
    lit = yield from as_part(light_steps(room, RenderSettings()), 0, 0.3)
    left = yield from as_part(panorama_steps(lit, cameras[0], rows, seed=2 * seed), 0.3, 0.65)
    right = yield from as_part(panorama_steps(lit, cameras[1], rows, seed=2 * seed + 1), 0.65, 1)
    pose = relative_pose(*cameras)
    yield Progress(1, "Rendering", StereoPair(left, right, pose, pose))


def place_cameras(
    room: Room, rng: np.random.Generator, baseline: float, rotation_deg: float
) -> tuple[Pose, Pose]:
    """Both cameras' `camera_from_world`, each at least `MIN_CLEARANCE` from everything."""
    require_range("The baseline in metres", baseline, 0, MAX_BASELINE)
    require_range("The rotation in degrees", rotation_deg, -360, 360)
    heading = euler_rotation(rng.uniform(0, 2 * np.pi))
    rotation = Rotation.from_rotvec(np.radians(rotation_deg) * random_rays(rng, 1)[0]).as_matrix()
    while True:
        middle = rng.uniform((-0.9, -1.6, -0.9), (0.9, -1.1, 0.9))
        step = random_rays(rng, 1)[0] * baseline / 2
        if min(room.clearance(middle - step), room.clearance(middle + step)) >= MIN_CLEARANCE:
            return camera_at(middle - step, heading), camera_at(middle + step, heading @ rotation)
