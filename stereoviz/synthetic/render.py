"""Photographs of a lit room through any camera model, with the ground-truth range of every pixel."""

import math
from typing import Any, NamedTuple

import numpy as np

from stereoviz import parallel
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.kernels import kernel
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.pair import View
from stereoviz.synthetic.lighting import SURFACE_OFFSET, LitRoom, light_at, sun_irradiance
from stereoviz.synthetic.solids import FITTED, GRAINED, Triple
from stereoviz.synthetic.tracing import (
    FAR,
    add_scaled,
    direction_to_world,
    dot,
    first_hit,
    normalised,
    point_to_local,
)

SENSOR_NOISE = 1.0  # grey levels of 255
_PIXELS_PER_CHUNK = 16_384
# For each number of rays in a pixel, the step that makes their lattice square.
_LATTICE_STEPS = {1: 0, 5: 2, 13: 5}


class RenderedImage(NamedTuple):
    """RGB bytes, and the range in metres along each pixel's centre ray (zero where the camera has no ray)."""

    colour: Array
    ranges: Array


def panorama_steps(
    lit: LitRoom, camera_from_world: Pose, rows: int, *, seed: int = 0, noise: float = SENSOR_NOISE
) -> Job[View]:
    """An equirectangular view with its ranges."""
    steps = photograph_steps(lit, camera_from_world, Equirectangular(2 * rows, rows), seed=seed, noise=noise)
    image = yield from as_part(steps, 0, 1)
    yield Progress(1, "Rendering", View.from_panorama(*image))


def photograph_steps(
    lit: LitRoom, camera_from_world: Pose, camera: Camera, *, seed: int = 0, noise: float = SENSOR_NOISE
) -> Job[RenderedImage]:
    """Render through any camera; `seed` is that of the sensor's noise. Pixels with NaN rays are black."""
    count = lit.quality.pixel_rays
    offsets = (np.outer(np.arange(count), [1, _LATTICE_STEPS[count]]) / count + 0.5) % 1 - 0.5
    colour = np.empty((camera.height, camera.width, 3), np.uint8)
    ranges = np.empty((camera.height, camera.width), np.float32)

    def render(band: slice) -> int:
        pixels = np.stack(np.meshgrid(np.arange(camera.width), np.arange(band.start, band.stop)), axis=-1)
        rays = camera.ray_from_pixel(pixels[:, :, None] + offsets)
        pitch = angle_between(rays[:, :, 0], camera.ray_from_pixel(pixels + np.array([0, 0.25]))) * 4
        shades, distances = shade_rays(lit, camera_from_world, rays, pitch[..., None] / np.sqrt(count))
        sensor_noise = np.random.default_rng([seed, band.start]).standard_normal(
            (*pitch.shape, 3), np.float32
        )
        colour[band] = np.clip(np.rint(255 * shades.mean(axis=2) + noise * sensor_noise), 0, 255)
        ranges[band] = distances[:, :, 0]
        return band.stop

    for done in parallel.imap(render, parallel.chunks(camera.height, -(-_PIXELS_PER_CHUNK // camera.width))):
        yield Progress(done / camera.height, "Rendering")
    yield Progress(1, "Rendering", RenderedImage(colour, ranges))


def shade_rays(lit: LitRoom, camera_from_world: Pose, rays: Array, widths: Array) -> tuple[Array, Array]:
    """The screen colour (0 to 1) and the range along unit camera rays, each `widths` radians wide."""
    room, shape = lit.room, rays.shape[:-1]
    origin = tuple(-camera_from_world.R.T @ camera_from_world.t)
    directions = rays.reshape(-1, 3) @ camera_from_world.R
    shades, ranges = np.zeros((len(directions), 3), np.float32), np.zeros(len(directions))
    sun = np.array([room.sun_direction, room.sun_power])
    scene = (lit.nodes, room.solids, lit.textures, lit.quality.texels, *lit.light_map, sun, lit.exposure)
    _shade(*scene, origin, directions, np.broadcast_to(widths, shape).flatten(), shades, ranges)
    return shades.reshape(*shape, 3), ranges.reshape(shape)


@kernel
def _texture_coordinates(solid: Any, local: Triple, normal: Triple) -> tuple[float, float, float]:
    """(u, v) in a solid's texture, not mirrored from the front, and its repeats per metre."""
    u, v, width, height = local[0], local[1], solid.half[0], solid.half[1]
    if abs(normal[1]) > max(abs(normal[0]), abs(normal[2])):
        v, height = -local[2], solid.half[2]
    elif abs(normal[0]) > abs(normal[2]):
        u, width = local[2], solid.half[2]
    if solid.layout == FITTED:
        across = solid.span / (2 * width)
        return solid.start + (u + width) * across, (v / height + 1) / 2, math.sqrt(across / (2 * height))
    if solid.layout == GRAINED and height > width:
        u, v = v, u
    # Every solid shows another part of the texture.
    shift = 0.37 * solid.centre[0] + 0.73 * solid.centre[1] + 0.59 * solid.centre[2]
    return u / solid.span + 3.1 * shift, v / solid.span + shift, 1 / solid.span


@kernel
def _texel(textures: Array, index: int, texels: int, level: int, u: float, v: float) -> Triple:
    side = texels >> level
    start = 4 * (texels * texels - side * side) // 3
    x, y = u * side - 0.5, v * side - 0.5
    column, row = math.floor(x), math.floor(y)
    x, y, total = x - column, y - row, (0.0, 0.0, 0.0)
    for corner in range(4):
        at = start + ((row + (corner >> 1)) & (side - 1)) * side + ((column + (corner & 1)) & (side - 1))
        weight = (x if corner & 1 else 1 - x) * (y if corner >> 1 else 1 - y) / 255
        total = add_scaled(
            total, (textures[index, at, 0], textures[index, at, 1], textures[index, at, 2]), weight
        )
    return total


@kernel
def _shade(
    nodes: Array,
    solids: Array,
    textures: Array,
    texels: int,
    faces: Array,
    light: Array,
    sun: Array,
    exposure: float,
    origin: Triple,
    directions: Array,
    widths: Array,
    shades: Array,
    ranges: Array,
) -> None:
    for ray in range(len(directions)):
        direction = (directions[ray, 0], directions[ray, 1], directions[ray, 2])
        if math.isnan(direction[0]):
            continue
        found, distance, local_normal = first_hit(nodes, solids, origin, direction, FAR)
        if found < 0:
            continue
        ranges[ray] = distance
        solid, point = solids[found], add_scaled(origin, direction, distance)
        local, normal = point_to_local(solid, point), direction_to_world(solid, normalised(local_normal))

        u, v, repeats = _texture_coordinates(solid, local, local_normal)
        slant = math.sqrt(max(-dot(normal, direction), 0.02))
        footprint = min(texels, max(1.0, widths[ray] * distance * repeats * texels / slant))
        level = 0
        while footprint >= 2 << level:
            level += 1
        texture_colour = _texel(textures, solid.texture, texels, level, u, v)

        stored = light_at(faces, light, found, solid, local)
        sunlight = sun_irradiance(
            nodes,
            solids,
            add_scaled(point, normal, SURFACE_OFFSET),
            normal,
            (sun[0, 0], sun[0, 1], sun[0, 2]),
        )
        for c in range(3):
            irradiance = (
                solid.emission if solid.emission > 0 else exposure * (stored[c] + sunlight * sun[1, c])
            )
            value = (texture_colour[c] * solid.tint[c]) ** 2 * irradiance
            # Tone mapping that compresses the highlights, then a gamma of 2.
            shades[ray, c] = math.sqrt(value / math.sqrt(1 + value * value))
