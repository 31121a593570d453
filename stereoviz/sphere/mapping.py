"""Any camera's image, resampled to the sphere.

The sphere is filled tile by tile, and a tile that the camera does not see is never touched, so it costs
neither time nor memory. Where a pixel of the sphere covers several of the image's, they are averaged.
"""

from dataclasses import dataclass, field
from itertools import product

import cv2
import numpy as np

from stereoviz.geometry.cameras import Camera, Equirectangular, pixel_rays
from stereoviz.geometry.layouts import CubeMap, DualLens, Inset, inside
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.rays import angle_between
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage, resize_mask

MAX_ROWS = 4096
_TILE = 128
# The camera is evaluated this many pixels apart, and in between only where it bends by more than _BEND.
_STEP = 8
_BEND = 0.4
_MAX_SAMPLES = 6
# Two lenses never join without a step, and no atom should take that for an edge.
_SEAM = 0.01


@dataclass(frozen=True, eq=False)
class _Part:
    """One lens or face, whose image starts at `corner`. It owns only the rays on the side `towards`."""

    camera: Camera
    corner: Array = field(default_factory=lambda: np.zeros(2))
    part_from_whole: Array = field(default_factory=lambda: np.eye(3))
    towards: Array | None = None


def to_sphere(colour: Array, usable: Array | None, camera: Camera, max_rows: int = MAX_ROWS) -> SphereImage:
    """`colour`, and `usable` where some of it is to be ignored, cover the camera's image at any one size."""
    parts = _parts(camera)
    finest = _finest_rows(parts[0].camera) * colour.shape[1] / camera.width
    rows = int(min(_TILE * np.ceil(finest / _TILE), max_rows))
    image = SphereImage(np.zeros((rows, 2 * rows, 3), np.uint8), np.zeros((rows, 2 * rows), bool))
    scale = np.divide(colour.shape[1::-1], (camera.width, camera.height))
    for part in parts:
        ends = part.corner + np.array([part.camera.width, part.camera.height])
        (left, top), (right, bottom) = np.rint(np.array([part.corner, ends]) * scale).astype(int)
        crop = np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]
        source = colour[crop]
        ignored: Array | None = None if usable is None else ~usable[crop] * np.uint8(255)
        if finest > 1.5 * rows:
            size = [max(round(side * rows / finest), 1) for side in source.shape[1::-1]]
            source = cv2.resize(source, size, interpolation=cv2.INTER_AREA)
            ignored = None if ignored is None else cv2.resize(ignored, size, interpolation=cv2.INTER_AREA)
        _paint(image, part, np.ascontiguousarray(source), ignored)
    assert image.valid is not None
    return SphereImage(image.colour) if image.valid.all() else image


def thumbnail(image: SphereImage, axes: Array | None, rows: int) -> Array:
    """A small panorama in other axes, with its ignored parts dimmed."""
    sphere = Equirectangular(2 * rows, rows)
    colour: Array = cv2.resize(image.colour, (2 * rows, rows), interpolation=cv2.INTER_AREA)
    if image.valid is not None:
        colour[~resize_mask(image.valid, rows)] //= 4
    if axes is None:
        return colour
    return _read(
        colour, sphere.pixel_from_ray(pixel_rays(sphere) @ axes.T).astype(np.float32), cv2.INTER_LINEAR
    )


def _parts(camera: Camera) -> list[_Part]:
    if isinstance(camera, Inset):
        return [_Part(camera.part, np.array([camera.left, camera.top]))]
    if isinstance(camera, CubeMap):
        side = round(camera.side)
        face = Pinhole(side, side, side / 2, side / 2, (side - 1) / 2, (side - 1) / 2)
        return [_Part(face, *placed) for placed in zip(camera.corners, camera.faces, strict=True)]
    if isinstance(camera, DualLens):
        forward = np.eye(3)[2] - camera.rotation[2]
        front, back = _parts(camera.front)[0], _parts(camera.back)[0]
        return [
            _Part(front.camera, front.corner, towards=forward),
            _Part(back.camera, back.corner, camera.rotation, -forward),
        ]
    return [_Part(camera)]


def _finest_rows(camera: Camera) -> float:
    """The rows of a panorama that is as sharp as the camera, along its sharper way, in most of its image."""
    shares = (np.arange(33) + 0.5) / 33
    pixels = np.stack(np.meshgrid(shares * camera.width, shares * camera.height), axis=-1) - 0.5
    rays = camera.ray_from_pixel(pixels)
    steps = np.minimum(*(angle_between(rays, camera.ray_from_pixel(pixels + way)) for way in np.eye(2)))
    steps = steps[steps > 0]
    return np.pi / np.quantile(steps, 0.4) if len(steps) else _TILE


def _paint(image: SphereImage, part: _Part, source: Array, ignored: Array | None) -> None:
    assert image.valid is not None
    size = np.array(source.shape[1::-1])
    scale = size / (part.camera.width, part.camera.height)
    sphere = Equirectangular(2 * image.rows, image.rows)

    def landing(columns: Array, rows: Array) -> Array:
        """Where a grid of the sphere's pixels lies in the source; far outside where the part has none."""
        rays = sphere.ray_from_pixel(np.stack(np.meshgrid(columns, rows), axis=-1))
        pixels = (part.camera.pixel_from_ray(rays @ part.part_from_whole.T) + 0.5) * scale - 0.5
        if part.towards is not None:
            pixels[rays @ part.towards < _SEAM] = np.nan
        return np.nan_to_num(pixels, nan=-1e4).clip(-1e4, 3e4).astype(np.float32)

    for top, left in _seen_tiles(part, image.rows):
        grid = (np.arange(-1, _TILE // _STEP + 1) + 0.5) * _STEP - 0.5
        coarse = landing(left + grid, top + grid)
        samples = _samples(coarse, size)
        bend = max(np.abs(np.diff(coarse, 2, axis)).max() for axis in (0, 1))
        if bend < _BEND and coarse.min() > -1e4:
            zoom = _STEP * samples
            where = cv2.resize(coarse, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
            where = where[zoom:-zoom, zoom:-zoom]
        else:
            fine = (np.arange(_TILE * samples) + 0.5) / samples - 0.5
            where = landing(left + fine, top + fine)
        unseen: Array = cv2.inRange(where, (-0.75, -0.75), tuple(map(float, size - 0.25))) == 0
        # The colour runs on a little past the border, so that enlarging the sphere draws no dark line there.
        near = cv2.inRange(where, (-4.0, -4.0), tuple(map(float, size + 3)))
        if ignored is not None:
            unseen |= _read(ignored, where, cv2.INTER_LINEAR) > 0
        colour = _read(source, where, cv2.INTER_CUBIC)
        colour, near = (
            cv2.resize(each, (_TILE, _TILE), interpolation=cv2.INTER_AREA) for each in (colour, near)
        )
        tile = np.s_[top : top + _TILE, left : left + _TILE]
        image.colour[tile] = cv2.copyTo(colour, near * ~image.valid[tile], image.colour[tile].copy())
        image.valid[tile] |= ~unseen[samples // 2 :: samples, samples // 2 :: samples]


def _read(source: Array, where: Array, interpolation: int) -> Array:
    return cv2.remap(source, where[..., 0], where[..., 1], interpolation, borderMode=cv2.BORDER_REPLICATE)


def _seen_tiles(part: _Part, rows: int) -> list[tuple[int, int]]:
    """The corners of the tiles that hold a ray of the part, or the ray of one of its pixels."""
    count, camera, probes = rows // _TILE, part.camera, 8
    sphere = Equirectangular(2 * count, count)
    columns, lines = (np.linspace(-0.5, side - 0.5, probes * side) for side in (2 * count, count))
    rays = sphere.ray_from_pixel(np.stack(np.meshgrid(columns, lines), axis=-1))
    hit = inside(camera, camera.pixel_from_ray(rays @ part.part_from_whole.T)).astype(np.uint8)
    seen = cv2.dilate(hit, np.ones((5, 5), np.uint8)).reshape(count, probes, -1, probes).max(axis=(1, 3))
    # A thin strip passes between those probes, so it is followed lengthwise in steps of under a tile.
    sides = camera.width, camera.height
    steps = (max(65, 16 * count + 1) if side > 4 * min(sides) else 65 for side in sides)
    spread = np.meshgrid(*(np.linspace(-0.5, side - 0.5, n) for side, n in zip(sides, steps, strict=True)))
    own = sphere.pixel_from_ray(camera.ray_from_pixel(np.stack(spread, axis=-1)) @ part.part_from_whole)
    column, row = np.rint(own[np.isfinite(own[..., 0])]).astype(int).T
    seen[row.clip(0, count - 1), column % (2 * count)] = True
    return [
        (_TILE * row, _TILE * column) for row, column in product(*map(range, seen.shape)) if seen[row, column]
    ]


def _samples(coarse: Array, size: Array) -> int:
    """How many samples a pixel of this tile needs each way, to skip no pixel of the source."""
    within = np.where(((coarse > -1) & (coarse < size)).all(axis=-1, keepdims=True), coarse, np.nan)
    steps = np.maximum(
        np.linalg.norm(np.diff(within, axis=0)[:, 1:], axis=-1),
        np.linalg.norm(np.diff(within, axis=1)[1:], axis=-1),
    )
    steps = steps[np.isfinite(steps)] / _STEP
    return (
        int(np.clip(np.ceil(np.sort(steps)[9 * len(steps) // 10] - 0.25), 1, _MAX_SAMPLES))
        if len(steps)
        else 1
    )
