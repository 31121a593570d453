"""The light on every surface, worked out once for all views: soft shadows, and light that bounces.

Each solid keeps its light on six grids, the faces of its bounding box as seen from its centre. Only
the sun's sharp shadows are traced for each pixel.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stereoviz import parallel
from stereoviz.kernels import kernel
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.synthetic.solids import Room, Triple
from stereoviz.synthetic.textures import pyramids
from stereoviz.synthetic.tracing import (
    FAR,
    along,
    bounding_tree,
    enter,
    first_hit,
    inner,
    into_solid,
    normalised,
    out_of_axes,
)

LIFT = 1e-4  # off a surface, so that a ray does not meet its own start
_ROUGH_SPACING, _ROUGH_RAYS = 0.35, 6
_RAYS_PER_CHUNK = 100_000
_BRIGHTNESS = 0.66  # of a well-lit white surface, before the shoulder


class Quality(NamedTuple):
    """Metres between light samples, rays for each, bounces, texels along a texture, rays in a pixel."""

    spacing: float = 0.09
    light_rays: int = 14
    bounces: int = 1
    texels: int = 512
    pixel_rays: int = 5


class LightMap(NamedTuple):
    """`faces[solid, face]` is a grid's first row in `light`, and its numbers of columns and rows."""

    faces: Array
    light: Array


@dataclass(frozen=True, eq=False)
class LitRoom:
    room: Room
    nodes: Array
    textures: Array
    light_map: LightMap
    exposure: float
    quality: Quality


def light_steps(room: Room, quality: Quality) -> Job[LitRoom]:
    """Make a room ready to render from any place."""
    yield Progress(0, "Lighting the room")
    nodes, textures = bounding_tree(room.solids), pyramids(room.textures, quality.texels)
    albedo = (textures[room.solids["texture"], -1] / 255 * room.solids["tint"]) ** 2
    light_map = _dark_map(room, FAR)
    for bounce in range(quality.bounces):
        rough = _gather_steps(room, nodes, albedo, light_map, _ROUGH_SPACING, _ROUGH_RAYS, 1.0)
        share = 0.2 / quality.bounces
        light_map = yield from as_part(rough, bounce * share, (bounce + 1) * share)
    fine = _gather_steps(room, nodes, albedo, light_map, quality.spacing, quality.light_rays, 0.0)
    light_map = yield from as_part(fine, 0.2, 1)
    brightness = light_map.light.mean(axis=1)
    exposure = _BRIGHTNESS / float(np.quantile(brightness[brightness > 0], 0.8))
    yield Progress(1, "Lighting the room", LitRoom(room, nodes, textures, light_map, exposure, quality))


def _dark_map(room: Room, spacing: float) -> LightMap:
    counts = np.ceil(2 * room.solids["half"] / spacing).astype(np.int64) + 1
    shapes = counts[:, np.repeat([[1, 2], [2, 0], [0, 1]], 2, axis=0)]
    sizes = shapes.prod(axis=-1)
    starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
    return LightMap(np.dstack([starts, shapes]), np.zeros((sizes.sum(), 3), np.float32))


def _gather_steps(
    room: Room, nodes: Array, albedo: Array, earlier: LightMap, spacing: float, rays: int, sun_share: float
) -> Job[LightMap]:
    faces, light = light_map = _dark_map(room, spacing)
    grids = faces.reshape(-1, 3)
    owners = np.repeat(np.arange(len(grids)), grids[:, 1] * grids[:, 2])
    bounced = np.zeros_like(light)
    size, sun = np.array(room.size, float), np.array([room.sun_direction, sun_share * room.sun_power])

    def gather(part: slice) -> int:
        scene = (nodes, room.solids, albedo, room.lights, sun, size)
        _gather(*scene, *earlier, grids, owners, part.start, part.stop, rays, light, bounced)
        return part.stop

    for done in parallel.imap(gather, parallel.chunks(len(light), _RAYS_PER_CHUNK // rays)):
        yield Progress(done / len(light), "Lighting the room")
    # Bounced light is the noisier and the smoother of the two.
    for _ in range(3):
        bounced = _smoothed(grids, bounced)
    light[:] = _smoothed(grids, light + bounced)
    yield Progress(1, "Lighting the room", light_map)


@kernel
def _smoothed(grids: Array, light: Array) -> Array:
    out = light.copy()
    for grid in range(len(grids)):
        start, columns, rows = grids[grid, 0], grids[grid, 1], grids[grid, 2]
        for row in range(rows):
            for column in range(columns):
                # A rim is smoothed only along itself, so that faces still agree where they meet.
                down = columns if 0 < row < rows - 1 else 0
                right = 1 if 0 < column < columns - 1 else 0
                at = start + row * columns + column
                for c in range(3):
                    beside = light[at - right, c] + light[at + right, c]
                    out[at, c] = (light[at, c] + beside + light[at - down, c] + light[at + down, c]) / 5
    return out


@kernel
def light_at(faces: Array, light: Array, index: int, solid: Any, local: Triple) -> Triple:
    """The stored light at a point of solid `index`, given in its own axes."""
    x, y, z = local[0] / solid.half[0], local[1] / solid.half[1], local[2] / solid.half[2]
    axis, out, u, v = 2, z, x, y
    if abs(x) >= max(abs(y), abs(z)):
        axis, out, u, v = 0, x, y, z
    elif abs(y) >= abs(z):
        axis, out, u, v = 1, y, z, x
    face = 2 * axis + (out > 0)
    columns, rows = faces[index, face, 1], faces[index, face, 2]
    u, v = (u / abs(out) + 1) / 2 * (columns - 1), (v / abs(out) + 1) / 2 * (rows - 1)
    column, row = min(int(u), columns - 2), min(int(v), rows - 2)
    u, v, first = u - column, v - row, faces[index, face, 0] + row * columns + column
    total = (0.0, 0.0, 0.0)
    for corner in range(4):
        at = first + (corner & 1) + (corner >> 1) * columns
        weight = (u if corner & 1 else 1 - u) * (v if corner >> 1 else 1 - v)
        total = along(total, (light[at, 0], light[at, 1], light[at, 2]), weight)
    return total


@kernel
def sunshine(nodes: Array, solids: Array, point: Triple, normal: Triple, towards: Triple) -> float:
    """The share of the sun's power that falls on a point."""
    cosine = inner(normal, towards)
    if cosine <= 0:
        return 0.0
    found = first_hit(nodes, solids, point, towards, FAR)[0]
    return cosine if found >= 0 and solids[found].clear else 0.0


@kernel
def _lamplight(nodes: Array, solids: Array, lamp: Array, point: Triple, normal: Triple, at: Triple) -> float:
    """The share of a lamp's power that reaches a point from the place `at` (0 to 1) within the lamp."""
    gap = (
        lamp[0, 0] + (2 * at[0] - 1) * lamp[1, 0] - point[0],
        lamp[0, 1] + (2 * at[1] - 1) * lamp[1, 1] - point[1],
        lamp[0, 2] + (2 * at[2] - 1) * lamp[1, 2] - point[2],
    )
    distance, towards = math.sqrt(inner(gap, gap)), normalised(gap)
    facing = (lamp[3, 0], lamp[3, 1], lamp[3, 2])
    share = max(inner(normal, towards), 0.0)
    if inner(facing, facing) > 0:
        share *= max(-inner(facing, towards), 0.0)
    if share == 0:
        return 0.0
    found = first_hit(nodes, solids, point, towards, distance)[0]
    return share / (distance**2 + 0.25) if found < 0 or solids[found].glow > 0 else 0.0


@kernel
def _grid_point(solid: Any, face: int, u: float, v: float) -> tuple[Triple, Triple]:
    """The world point just off the surface, and its normal, at (u, v) from -1 to 1 on a face's grid."""
    out = 2.0 * (face % 2) - 1
    x, y, z = (out, u, v) if face < 2 else (v, out, u) if face < 4 else (u, v, out)
    corner = (x * solid.half[0], y * solid.half[1], z * solid.half[2])
    origin, inwards = along(corner, corner, 1.0), (-corner[0], -corner[1], -corner[2])
    distance, normal = enter(solid, origin, inwards)
    normal = out_of_axes(solid, normalised(normal))
    centre = (solid.centre[0], solid.centre[1], solid.centre[2])
    point = along(centre, out_of_axes(solid, along(origin, inwards, distance)), 1.0)
    return along(point, normal, LIFT), normal


@kernel
def _gather(
    nodes: Array,
    solids: Array,
    albedo: Array,
    lamps: Array,
    sun: Array,
    size: Array,
    earlier_faces: Array,
    earlier_light: Array,
    grids: Array,
    owners: Array,
    start: int,
    stop: int,
    rays: int,
    direct: Array,
    bounced: Array,
) -> None:
    for at in range(start, stop):
        grid = owners[at]
        row, column = divmod(at - grids[grid, 0], grids[grid, 1])
        u, v = 2 * column / (grids[grid, 1] - 1) - 1, 2 * row / (grids[grid, 2] - 1) - 1
        point, normal = _grid_point(solids[grid // 6], grid % 6, 0.997 * u, 0.997 * v)
        if (
            max(abs(point[0]) - size[0] / 2, abs(point[2]) - size[2] / 2, point[1], -point[1] - size[1])
            > 0.01
        ):
            continue
        # Neighbours take interleaved parts of one even sequence, so smoothing cancels their noise.
        first = (column + 2 * row) % 5 + 5 * ((column // 2 + 2 * (row // 2)) % 3)
        shine = sunshine(nodes, solids, point, normal, (sun[0, 0], sun[0, 1], sun[0, 2]))
        for c in range(3):
            direct[at, c] = shine * sun[1, c]
        lamp_rays = max(rays // 6, 1)
        for lamp in range(len(lamps)):
            share = 0.0
            for ray in range(first * lamp_rays, (first + 1) * lamp_rays):
                place = ((0.5 + 0.819173 * ray) % 1, (0.5 + 0.671044 * ray) % 1, (0.5 + 0.5497 * ray) % 1)
                share += _lamplight(nodes, solids, lamps[lamp], point, normal, place) / lamp_rays
            for c in range(3):
                direct[at, c] += share * lamps[lamp, 2, c]
        for ray in range(rays):
            # The normal plus an even point of the unit sphere is spread as the cosine.
            height = 2 * (ray + (first + 0.5) / 15) / rays - 1
            angle, ring = 2.399963 * ray + 2.513274 * first + 0.7 * (first // 5), math.sqrt(1 - height**2)
            towards = normalised(
                along(normal, (ring * math.cos(angle), height, ring * math.sin(angle)), 0.999)
            )
            found, distance, _ = first_hit(nodes, solids, point, towards, FAR)
            if found >= 0:
                local = into_solid(solids[found], along(point, towards, distance))
                there = light_at(earlier_faces, earlier_light, found, solids[found], local)
                for c in range(3):
                    bounced[at, c] += albedo[found, c] * there[c] / rays
