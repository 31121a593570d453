"""Light maps: soft shadows and indirect light, computed once for all views.

Each solid stores its irradiance in a cube map: six grids, on the faces of its bounding box as seen from its
centre. Only the sun's hard shadows are traced per pixel.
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
from stereoviz.synthetic.textures import mipmaps
from stereoviz.synthetic.tracing import (
    FAR,
    add_scaled,
    build_bvh,
    direction_to_world,
    dot,
    first_hit,
    intersect,
    normalised,
    point_to_local,
)

SURFACE_OFFSET = 1e-4  # keeps a ray from hitting the surface that it starts on
_COARSE_SPACING, _COARSE_RAYS = 0.35, 6
_RAYS_PER_CHUNK = 100_000
_BRIGHTNESS = 0.66  # of a well-lit white surface, before tone mapping


class RenderSettings(NamedTuple):
    """Metres between light samples, rays per sample, bounces, texture size in texels, and rays per pixel."""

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
    quality: RenderSettings


def light_steps(room: Room, quality: RenderSettings) -> Job[LitRoom]:
    """Compute a room's light maps, after which it can be rendered from any position."""
    yield Progress(0, "Lighting the room")
    nodes, textures = build_bvh(room.solids), mipmaps(room.textures, quality.texels)
    albedo = (textures[room.solids["texture"], -1] / 255 * room.solids["tint"]) ** 2
    light_map = _empty_light_map(room, FAR)
    for bounce in range(quality.bounces):
        coarse = _gather_steps(room, nodes, albedo, light_map, _COARSE_SPACING, _COARSE_RAYS, 1.0)
        fraction = 0.2 / quality.bounces
        light_map = yield from as_part(coarse, bounce * fraction, (bounce + 1) * fraction)
    fine = _gather_steps(room, nodes, albedo, light_map, quality.spacing, quality.light_rays, 0.0)
    light_map = yield from as_part(fine, 0.2, 1)
    brightness = light_map.light.mean(axis=1)
    exposure = _BRIGHTNESS / float(np.quantile(brightness[brightness > 0], 0.8))
    yield Progress(1, "Lighting the room", LitRoom(room, nodes, textures, light_map, exposure, quality))


def _empty_light_map(room: Room, spacing: float) -> LightMap:
    counts = np.ceil(2 * room.solids["half"] / spacing).astype(np.int64) + 1
    shapes = counts[:, np.repeat([[1, 2], [2, 0], [0, 1]], 2, axis=0)]
    sizes = shapes.prod(axis=-1)
    starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
    return LightMap(np.dstack([starts, shapes]), np.zeros((sizes.sum(), 3), np.float32))


def _gather_steps(
    room: Room, nodes: Array, albedo: Array, previous: LightMap, spacing: float, rays: int, sun_weight: float
) -> Job[LightMap]:
    faces, light = light_map = _empty_light_map(room, spacing)
    grids = faces.reshape(-1, 3)
    grid_of_sample = np.repeat(np.arange(len(grids)), grids[:, 1] * grids[:, 2])
    bounced = np.zeros_like(light)
    size, sun = np.array(room.size, float), np.array([room.sun_direction, sun_weight * room.sun_power])

    def gather(part: slice) -> int:
        scene = (nodes, room.solids, albedo, room.lights, sun, size)
        _gather(*scene, *previous, grids, grid_of_sample, part.start, part.stop, rays, light, bounced)
        return part.stop

    for done in parallel.imap(gather, parallel.chunks(len(light), _RAYS_PER_CHUNK // rays)):
        yield Progress(done / len(light), "Lighting the room")
    # Indirect light has noisier samples but varies more slowly, so it is smoothed more.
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
                # A grid's border is smoothed only along itself, so that faces still agree where they meet.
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
        total = add_scaled(total, (light[at, 0], light[at, 1], light[at, 2]), weight)
    return total


@kernel
def sun_irradiance(nodes: Array, solids: Array, point: Triple, normal: Triple, towards: Triple) -> float:
    """The fraction of the sun's power that falls on a point."""
    cosine = dot(normal, towards)
    if cosine <= 0:
        return 0.0
    found = first_hit(nodes, solids, point, towards, FAR)[0]
    return cosine if found >= 0 and solids[found].transparent else 0.0


@kernel
def _lamp_irradiance(
    nodes: Array, solids: Array, lamp: Array, point: Triple, normal: Triple, at: Triple
) -> float:
    """The fraction of a lamp's power that reaches a point from the position `at` (0 to 1) in the lamp."""
    offset = (
        lamp[0, 0] + (2 * at[0] - 1) * lamp[1, 0] - point[0],
        lamp[0, 1] + (2 * at[1] - 1) * lamp[1, 1] - point[1],
        lamp[0, 2] + (2 * at[2] - 1) * lamp[1, 2] - point[2],
    )
    distance, towards = math.sqrt(dot(offset, offset)), normalised(offset)
    facing = (lamp[3, 0], lamp[3, 1], lamp[3, 2])
    fraction = max(dot(normal, towards), 0.0)
    if dot(facing, facing) > 0:
        fraction *= max(-dot(facing, towards), 0.0)
    if fraction == 0:
        return 0.0
    found = first_hit(nodes, solids, point, towards, distance)[0]
    return fraction / (distance**2 + 0.25) if found < 0 or solids[found].emission > 0 else 0.0


@kernel
def _grid_point(solid: Any, face: int, u: float, v: float) -> tuple[Triple, Triple]:
    """The world point just off the surface, and its normal, at (u, v) from -1 to 1 on a face's grid."""
    out = 2.0 * (face % 2) - 1
    x, y, z = (out, u, v) if face < 2 else (v, out, u) if face < 4 else (u, v, out)
    corner = (x * solid.half[0], y * solid.half[1], z * solid.half[2])
    origin, inwards = add_scaled(corner, corner, 1.0), (-corner[0], -corner[1], -corner[2])
    distance, normal = intersect(solid, origin, inwards)
    normal = direction_to_world(solid, normalised(normal))
    centre = (solid.centre[0], solid.centre[1], solid.centre[2])
    point = add_scaled(centre, direction_to_world(solid, add_scaled(origin, inwards, distance)), 1.0)
    return add_scaled(point, normal, SURFACE_OFFSET), normal


@kernel
def _gather(
    nodes: Array,
    solids: Array,
    albedo: Array,
    lamps: Array,
    sun: Array,
    size: Array,
    previous_faces: Array,
    previous_light: Array,
    grids: Array,
    grid_of_sample: Array,
    start: int,
    stop: int,
    rays: int,
    direct: Array,
    bounced: Array,
) -> None:
    for at in range(start, stop):
        grid = grid_of_sample[at]
        row, column = divmod(at - grids[grid, 0], grids[grid, 1])
        u, v = 2 * column / (grids[grid, 1] - 1) - 1, 2 * row / (grids[grid, 2] - 1) - 1
        point, normal = _grid_point(solids[grid // 6], grid % 6, 0.997 * u, 0.997 * v)
        if (
            max(abs(point[0]) - size[0] / 2, abs(point[2]) - size[2] / 2, point[1], -point[1] - size[1])
            > 0.01
        ):
            continue
        # Neighbours take interleaved parts of one quasi-random sequence, so smoothing cancels their noise.
        first = (column + 2 * row) % 5 + 5 * ((column // 2 + 2 * (row // 2)) % 3)
        sunlight = sun_irradiance(nodes, solids, point, normal, (sun[0, 0], sun[0, 1], sun[0, 2]))
        for c in range(3):
            direct[at, c] = sunlight * sun[1, c]
        lamp_rays = max(rays // 6, 1)
        for lamp in range(len(lamps)):
            fraction = 0.0
            for ray in range(first * lamp_rays, (first + 1) * lamp_rays):
                place = ((0.5 + 0.819173 * ray) % 1, (0.5 + 0.671044 * ray) % 1, (0.5 + 0.5497 * ray) % 1)
                fraction += _lamp_irradiance(nodes, solids, lamps[lamp], point, normal, place) / lamp_rays
            for c in range(3):
                direct[at, c] += fraction * lamps[lamp, 2, c]
        for ray in range(rays):
            # The normal plus a uniform point on the unit sphere gives cosine-weighted sampling.
            height = 2 * (ray + (first + 0.5) / 15) / rays - 1
            angle, ring = 2.399963 * ray + 2.513274 * first + 0.7 * (first // 5), math.sqrt(1 - height**2)
            towards = normalised(
                add_scaled(normal, (ring * math.cos(angle), height, ring * math.sin(angle)), 0.999)
            )
            found, distance, _ = first_hit(nodes, solids, point, towards, FAR)
            if found >= 0:
                local = point_to_local(solids[found], add_scaled(point, towards, distance))
                incoming = light_at(previous_faces, previous_light, found, solids[found], local)
                for c in range(3):
                    bounced[at, c] += albedo[found, c] * incoming[c] / rays
