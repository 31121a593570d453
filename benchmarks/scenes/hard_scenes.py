"""Scenes that mislead pose estimation: textured boxes in a room or a courtyard, clouds, and a tripod.

There are no shadows or reflections, so an image pair takes about a second to render.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, TypeAlias, get_args

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose, relative_pose
from stereoviz.geometry.rays import dot, unit
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.pairs import camera_at
from stereoviz.synthetic.solids import Texture
from stereoviz.synthetic.textures import mipmaps

Kind: TypeAlias = Literal[
    "carpet",
    "cross-wind",
    "along-wind",
    "passer-by",
    "wide",
    "tripod, rotating",
    "tripod, sliding",
    "moving light",
    "white room",
]
KINDS = get_args(Kind)
SCENE, SKY, RIG = range(3)

_TEXELS, _LEVELS = 256, 7
_WALLS, _PICTURES = ("brick", "tiles", "plaster", "wood", "fabric"), ("abstract", "garden", "spines", "globe")
_CLOUD_HEIGHT, _CLOUD_PERIOD = 1000.0, 9000.0
_CEILINGS = np.array([(1, 1, 1), (0.55, 0.7, 1), (1, 0.95, 0.8), (0.85, 0.92, 1)])
_SUPERSAMPLING = 1.5


@dataclass(frozen=True, eq=False)
class HardScene:
    """`labels` says for each pixel of the left image whether it shows the SCENE, the SKY or the RIG."""

    pair: StereoPair
    labels: Array


@dataclass(frozen=True, eq=False)
class _Material:
    """A texture, repeated every `period` metres."""

    texture: Array
    period: float
    tint: Array


@dataclass(frozen=True, eq=False)
class _Box:
    centre: Array
    half: Array
    material: _Material
    axes: Array


@dataclass(frozen=True, eq=False)
class _World:
    """The floor is y = 0, and y points down. `shell` covers the faces −x, +x, top, floor, −z and +z.

    `lamp` is the share of the ceiling's light that fades towards the walls. With `flash`, the ceiling is
    blank and the camera carries that lamp.
    """

    half: Array
    shell: list[_Material]
    boxes: list[_Box]
    outdoors: bool
    wind: Array
    lamp: float
    flash: bool = False


def hard_scene(kind: Kind, seed: int, rows: int = 512) -> HardScene:
    """An image pair with its ground-truth pose and ranges, but with no given pose."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    lengths = {"carpet": (0.5, 1.0), "wide": (2.0, 2.6), "passer-by": (0.0, 0.0)}
    heading = _rotation(rng, 180, 0)
    step = rng.uniform(*lengths.get(kind, (0.2, 0.6))) * unit(heading @ [1, rng.uniform(-0.1, 0.1), 0])
    middle = rng.uniform((-0.6, -1.7, -0.6), (0.6, -1.2, 0.6))
    first = _rotation(rng, 180, 4)
    fixed = kind == "tripod, sliding" or (kind == "passer-by" and seed % 2 == 0)
    cameras = [
        camera_at(middle - step / 2, first),
        camera_at(middle + step / 2, first if fixed else _rotation(rng, 180, 4)),
    ]
    worlds = [_world(rng, kind, middle, step)] * 2
    if kind.endswith("wind"):
        # From a few pixels of drift to twice the ground's disparity, with or against the camera.
        drift = rng.choice([-1, 1]) * rng.uniform(15, 90)
        worlds[1] = replace(worlds[0], wind=drift * heading[:, 0 if kind == "along-wind" else 2] * [1, 0, 1])
    if kind == "moving light":
        shell = [*worlds[0].shell]
        shell[2] = replace(shell[2], texture=np.full_like(shell[2].texture, 0.8))
        worlds = [replace(worlds[0], shell=shell, lamp=rng.uniform(0.4, 0.9), flash=True)] * 2
    if kind == "white room":
        paint = replace(worlds[0].shell[2], tint=rng.uniform(1.0, 1.2) * np.array([0.95, 0.97, 1]))
        shell = [worlds[0].shell[3] if face == 3 else paint for face in range(6)]
        worlds = [replace(worlds[0], shell=shell)] * 2
    if kind == "passer-by":
        worlds = _with_people(rng, worlds[0], middle)
    if kind.startswith("tripod"):
        worlds = _with_tripod(rng, worlds[0], cameras)
    (left, labels), (right, _) = (
        _render(world, camera, rows, rng) for world, camera in zip(worlds, cameras, strict=True)
    )
    pose = relative_pose(*cameras)
    return HardScene(StereoPair(left, right, None, Pose(pose.R, pose.t * step.any(), "metres")), labels)


def _rotation(rng: Generator, yaw_deg: float, tilt_deg: float) -> Array:
    angles = rng.uniform(-1, 1, 3) * [tilt_deg, tilt_deg, yaw_deg]
    return Rotation.from_euler("xzy", angles, degrees=True).as_matrix()


def _noise(rng: Generator, slope: float, lowest: float, texels: int = _TEXELS) -> Array:
    frequency = np.hypot(np.fft.rfftfreq(texels), np.fft.fftfreq(texels)[:, None]) * texels
    spectrum = np.fft.rfft2(rng.normal(size=(texels, texels))) * np.hypot(frequency, lowest) ** -slope
    field = np.fft.irfft2(spectrum)
    return (field / field.std())[..., None].astype(np.float32)


def _material(rng: Generator, kinds: tuple[str, ...], period: float) -> _Material:
    painted = mipmaps([Texture(str(rng.choice(kinds)), int(rng.integers(10**6)))], _TEXELS)[0, : _TEXELS**2]
    texture = painted.reshape(_TEXELS, _TEXELS, 3) / np.float32(255) * (1 + 0.04 * _noise(rng, 1.0, 4))
    return _Material(texture, period, rng.uniform(0.35, 0.9) * rng.uniform(0.6, 1, 3))


def _clouds(rng: Generator) -> _Material:
    density, shade = (_noise(rng, 1.35, 7, 4 * _TEXELS) for _ in range(2))
    cover = np.clip(0.5 * density + rng.uniform(0.1, 1.3), 0, 1)
    blue = np.array([0.36, 0.55, 0.86]) + rng.uniform(-0.08, 0.12)
    white = (rng.uniform(0.75, 0.95) + 0.07 * shade) * [0.96, 0.98, 1]
    return _Material((blue + cover * (white - blue)).astype(np.float32), _CLOUD_PERIOD, np.ones(3))


def _world(rng: Generator, kind: Kind, middle: Array, step: Array) -> _World:
    outdoors = kind.endswith("wind")
    half = rng.uniform((4, 1.4, 4), (8, 2.2, 8))
    shell = [_material(rng, _WALLS, rng.uniform(3, 6)) for _ in range(6)]
    ceiling = _CEILINGS[rng.integers(len(_CEILINGS))] * rng.uniform(0.8, 1.15)
    shell[2] = _clouds(rng) if outdoors else replace(_material(rng, ("plaster",), 5), tint=ceiling)
    contrast, period = (0.22, 1.0) if kind == "carpet" else (rng.uniform(0.03, 0.12), rng.uniform(4, 7))
    floor = np.repeat(1 + contrast * _noise(rng, 1.5 if kind == "carpet" else 0.9, 12), 3, axis=2)
    shell[3] = replace(shell[3], texture=0.8 * floor, period=period)
    boxes: list[_Box] = []
    while len(boxes) < 16:
        size = rng.uniform((0.15, 0.2, 0.15), (0.6, 1.1, 0.6))
        place = rng.uniform(-1, 1, 3) * half * [1, 0, 1] - [0, size[1], 0]
        if min(np.hypot(*(place - middle + side * step)[::2]) for side in (-0.5, 0, 0.5)) > 1.8:
            material = _material(rng, _PICTURES + _WALLS, rng.uniform(1.5, 3))
            boxes.append(_Box(place, size, material, _rotation(rng, 180, 0)))
    for number in range(8):
        axis, size = 2 * (number % 2), rng.uniform(0.3, 0.6, 3)
        place = rng.uniform(-0.8, 0.8, 3) * half * [1, 0.4, 1] - [0, half[1], 0]
        place[axis], size[axis] = half[axis] * (1 if number % 4 < 2 else -1), 0.03
        boxes.append(_Box(place, size, _material(rng, _PICTURES, 1.5), np.eye(3)))
    return _World(half, shell, boxes, outdoors, np.zeros(3), rng.choice([0, 0.5]))


def _with_people(rng: Generator, world: _World, camera: Array) -> list[_World]:
    before, after = [], []
    for _ in range(rng.integers(1, 3)):
        axes = _rotation(rng, 180, 0)
        place = camera * [1, 0, 1] + axes[:, 2] * rng.uniform(1.2, 2.5) - [0, 0.9, 0]
        before.append(_Box(place, np.array([0.3, 0.9, 0.15]), _material(rng, _PICTURES, 1.2), axes))
        after.append(replace(before[-1], centre=place + _rotation(rng, 40, 0) @ axes[:, 0] * 0.3))
    return [replace(world, boxes=world.boxes + people) for people in (before, after)]


def _with_tripod(rng: Generator, world: _World, cameras: list[Pose]) -> list[_World]:
    """A head with a handle, on three legs. Its label is told from its material's short period."""
    material = replace(_material(rng, _PICTURES, 0.3), tint=np.full(3, rng.uniform(0.2, 0.9)))
    head = rng.uniform(0.04, 0.13)
    parts = [
        _Box(np.array([0, 0.25, 0]), np.array([head, 0.03, head]), material, _rotation(rng, 180, 0)),
        _Box(np.array([0.1, 0.22, 0.03]), np.array([0.16, 0.012, 0.012]), material, np.eye(3)),
    ]
    for yaw in rng.uniform(0, 120) + np.array([0, 120, 240]):
        axes = Rotation.from_euler("xy", [40, yaw], degrees=True).as_matrix()
        parts.append(_Box([0, 0.25, 0] + 0.55 * axes[:, 1], np.array([0.025, 0.55, 0.025]), material, axes))

    def carried(camera: Pose) -> list[_Box]:
        return [
            replace(part, centre=camera.centre + part.centre @ camera.R, axes=camera.R.T @ part.axes)
            for part in parts
        ]

    return [replace(world, boxes=world.boxes + carried(camera)) for camera in cameras]


@cache
def _rays(rows: int) -> Array:
    return pixel_rays(Equirectangular(2 * rows, rows)).reshape(-1, 3).astype(np.float32)


def _render(world: _World, camera: Pose, rows: int, rng: Generator) -> tuple[View, Array]:
    fine = round(_SUPERSAMPLING * rows)
    rays, origin, pitch = _rays(fine) @ camera.R.astype(np.float32), camera.centre, np.pi / fine
    inside = (origin + world.half * [0, 1, 0]).astype(np.float32)
    exits = (np.copysign(world.half.astype(np.float32), rays) - inside) / rays
    ranges, axis = exits.min(axis=1), exits.argmin(axis=1)
    outward = np.take_along_axis(rays, axis[:, None], 1)[:, 0]
    owner, facing, points = 2 * axis + (outward > 0), np.abs(outward), inside + ranges[:, None] * rays
    if world.outdoors:
        up = owner == 2
        ranges[up] = _CLOUD_HEIGHT / facing[up]
        points[up] = origin - world.wind + ranges[up, None] * rays[up]
    for number, box in enumerate(world.boxes, len(world.shell)):
        offset = origin - box.centre
        reach = 1 - dot(box.half, box.half) / dot(offset, offset)
        near = np.flatnonzero(rays @ -unit(offset).astype(np.float32) > (np.sqrt(reach) if reach > 0 else -1))
        start, local = offset @ box.axes, rays[near] @ box.axes
        entries, leavings = ((side * np.copysign(box.half, local) - start) / local for side in (-1, 1))
        entry = entries.max(axis=1)
        hit = (entry > 0) & (entry < np.minimum(leavings.min(axis=1), ranges[near]))
        near, local, face = near[hit], local[hit], entries[hit].argmax(axis=1)
        ranges[near], owner[near], axis[near] = entry[hit], number, face
        facing[near] = np.abs(local[np.arange(len(face)), face])
        points[near] = start + entry[hit, None] * local
    materials = world.shell + [box.material for box in world.boxes]
    colour = _painted(materials, owner, points, axis, ranges * pitch / np.sqrt(facing), (fine, 2 * fine))
    away = points[:, ::2] - world.flash * inside[::2]
    glow = 1 - world.lamp + world.lamp / (1 + (away**2).sum(axis=1) / (3 if world.flash else 12))
    light = np.where(owner == 2, 1 if world.outdoors else glow, np.array([0.85, 1, 0.7])[axis])
    colour = cv2.resize(colour * light.reshape(fine, -1, 1), (2 * rows, rows), interpolation=cv2.INTER_AREA)
    # Without noise, smooth shading is rounded to bands, whose edges look like texture.
    noise = rng.normal(0, 0 if world.flash else 1, (rows, 2 * rows, 1))
    colour = np.clip(255 * colour + noise, 0, 255).round().astype(np.uint8)
    labels = np.array([RIG if material.period < 0.5 else SCENE for material in materials], np.uint8)
    labels[2] = SKY if world.outdoors else SCENE
    ranges, labels = (
        cv2.resize(each.reshape(fine, -1), (2 * rows, rows), interpolation=cv2.INTER_NEAREST_EXACT)
        for each in (ranges, labels[owner])
    )
    return View.from_panorama(colour, ranges), labels


def _painted(
    materials: list[_Material], owner: Array, points: Array, axis: Array, width: Array, shape: tuple[int, int]
) -> Array:
    """Each ray's colour, from the mipmap level that suits its footprint of `width` metres."""
    across = np.where(axis == 0, points[:, 2], points[:, 0])
    down = np.where(axis == 1, points[:, 2], points[:, 1])
    texel = np.array([material.period / len(material.texture) for material in materials], np.float32)[owner]
    level = np.log2(np.maximum(width / texel, 1)).round().clip(0, _LEVELS - 1).astype(np.int16)
    group = (owner * _LEVELS + level).astype(np.int16)
    order = np.argsort(group, kind="stable")
    colour = np.empty((len(owner), 3), np.float32)
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        material, shrink = materials[owner[members[0]]], 2.0 ** -int(level[members[0]])
        texture = cv2.resize(material.texture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        at = np.column_stack([across[members], down[members]]) / material.period % 1 * len(texture) - 0.5
        # OpenCV limits a map's sides to 32,767.
        at = np.resize(at, (len(members) // 512 + 1, 512, 2)).astype(np.float32)
        sampled = cv2.remap(texture, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        colour[members] = sampled.reshape(-1, 3)[: len(members)] * material.tint
    return colour.reshape(*shape, 3)
