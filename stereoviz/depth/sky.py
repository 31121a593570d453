"""The sky: what looks like it, and whether that is a ceiling.

Clouds that drift along the baseline move exactly as a ceiling does. But a ceiling meets its walls at their
depth, and the sky does not.
"""

from dataclasses import replace

import cv2
import numpy as np

from stereoviz.depth.surface import Surface, SurfacePoints
from stereoviz.geometry.planes import dominant_plane
from stereoviz.geometry.rays import dot, unit
from stereoviz.records import Array
from stereoviz.sphere.image import resize_mask
from stereoviz.sphere.upright import UprightPanorama, connected_to, dilated

# The height of the view's top band, and the area of sky that it must hold, as fractions of the view.
_TOP, _MIN_AREA_AT_TOP = 0.15, 0.03
# Grey levels of the blue channel: the least of any pixel, the least of their median, and an edge's step.
_MIN_BLUE, _MIN_MEDIAN_BLUE, _EDGE = 110, 150, 36
# How far red may exceed green, and green blue.
_MAX_TINT = 10
# The blue channel varies little between blue sky and cloud, and the scene is darker in it.
_MIN_OF_TOP, _MAX_SURROUNDINGS = 0.8, 0.75
# A margin in the surface's pixels. Windows nearer to the skyline than this take on its depth.
_CLEAR_OF_SKYLINE = 6
_SAME_DEPTH, _MIN_DISPARITY = 0.15, 0.4
_MIN_POINTS = 20
_CLOUD_VARIANCE = 6.0
_MIN_TEXTURED, _MIN_MATCHED, _MIN_COPLANAR, _MOSTLY = 0.15, 0.4, 0.5, 0.7
# The fraction of matched points that marks a solid surface. Drifting clouds have fewer, even with false ones.
_NEARLY_ALL = 0.85
# The share of the skyline that may lie at the depth of the clouds by chance.
_MAX_JOINED = 0.3
_MAX_TILT = np.radians(30)
# A skyline is far if a quarter of it is this many times as far as the nearest tenth of the scene.
_FAR = 6.0
_CLEAR_BLUE, _PALER, _WHITE = 40, 10, 200


def sky_coloured(panorama: UprightPanorama) -> Array | None:
    """The bright, blue to white region that reaches the top of the view. It may be a ceiling."""
    red, green, blue = (channel.astype(np.int16) for channel in cv2.split(panorama.colour))
    coloured = panorama.seen & (blue >= _MIN_BLUE) & (red <= green + _MAX_TINT) & (green <= blue + _MAX_TINT)
    top = coloured & (panorama.from_top <= _TOP)
    if panorama.areas[top].sum() < _MIN_AREA_AT_TOP:
        return None
    coloured &= blue >= _MIN_OF_TOP * np.percentile(blue[top], 10)
    steps = cv2.morphologyEx(blue, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    smooth = coloured & (steps < _EDGE)
    # Eroding first keeps the region from leaking through a gap in an edge.
    region = connected_to(top, ~dilated(~smooth & panorama.seen, 1) & smooth)
    region = dilated(region, 3) & coloured
    region |= coloured & ~connected_to(panorama.seen & ~coloured | (panorama.from_top > 0.9), ~region)
    rest = panorama.seen & ~region
    if panorama.areas[region & top].sum() < _MIN_AREA_AT_TOP or not rest.any():
        return None
    bright = np.median(blue[region]) > max(np.median(blue[rest]) / _MAX_SURROUNDINGS, _MIN_MEDIAN_BLUE)
    return region if bright else None


def is_sky(panorama: UprightPanorama, region: Array, surface: Surface, side: int) -> bool:
    """Whether a sky-coloured region, of about the surface's resolution, is clearly open sky."""
    rest = panorama.seen & ~region
    sparse = np.random.default_rng(0).random(region.shape) * panorama.areas.max() * 4 < panorama.areas
    inside = surface.at(panorama.rays(region & ~dilated(rest, _CLEAR_OF_SKYLINE) & sparse), side)
    outline = panorama.rays(region & dilated(rest, 1))
    below = surface.at(panorama.rays(rest & dilated(region, 4) & ~dilated(region, 2)), side)
    scene = surface.at(panorama.rays(rest & sparse), side)
    below, scene = below[below.reliable], scene[scene.reliable]
    if min(len(inside), len(below), len(scene), len(outline)) < _MIN_POINTS:
        return False
    skyline = replace(below, ray=outline[(below.ray @ outline.T).argmax(axis=1)])
    inverse_depths, tolerance = skyline.inverse_depth, _tolerance(skyline, surface)
    near = inverse_depths > _MIN_DISPARITY * surface.pitch
    nearest = np.percentile(scene.inverse_depth, 90)
    far = nearest > 2 * surface.pitch and _FAR * np.percentile(inverse_depths, 25) < nearest
    textured = inside[inside.textured]
    if len(textured) >= max(_MIN_TEXTURED * len(inside), _MIN_POINTS):
        matched = textured[textured.reliable]
        plane, on_plane = dominant_plane(matched.ray, matched.inverse_depth, _tolerance(matched, surface))
        # A vault, or walls of the ceiling's colour, meet the rest on planes of their own.
        beside = matched.plane[(skyline.ray @ matched.ray.T).argmax(axis=1)] if len(matched) else plane
        joined = max(
            np.sum(near & (np.abs(dot(skyline.ray, each) - inverse_depths) < tolerance))
            for each in (plane, beside)
        )
        solid = len(matched) >= _NEARLY_ALL * len(textured) and on_plane.mean() < _MIN_COPLANAR
        if solid or joined > _MAX_JOINED * max(near.sum(), len(near) / 2):
            return False
        if on_plane.sum() >= _MIN_MATCHED * len(textured):
            behind = np.median(skyline.ray @ plane) < _MOSTLY * np.median(inverse_depths)
            overhead = -unit(plane) @ panorama.view.down > np.cos(_MAX_TILT)
            return bool((far or near.mean() > 0.5) and (behind or overhead or np.median(near) == 0))
        if np.mean(inside.variance > _CLOUD_VARIANCE) >= _MIN_MATCHED:
            return True
    # A blank region has no depth of its own, but the tops of a room's walls lie in one plane.
    coplanar = dominant_plane(skyline.ray[near], inverse_depths[near], tolerance[near])[1]
    is_open = far and coplanar.sum() < _MIN_COPLANAR * len(skyline)
    return _looks_clear(panorama, region) or bool(
        is_open and np.median(panorama.colour[region][:, 2]) >= _WHITE
    )


def outlined_sky(coarse: UprightPanorama, region: Array, rows: int) -> Array:
    """The region in the camera's frame, at `rows` rows. Border pixels are classified by their blue."""
    fine, size = UprightPanorama(coarse.view, rows), (2 * rows, rows)
    core, around = ~dilated(coarse.seen & ~region, 1), dilated(region, 1)
    blue = coarse.colour[..., 2].astype(np.float32)
    sky, scene = (
        cv2.blur(blue * part, (9, 9)) / np.maximum(cv2.blur(part.astype(np.float32), (9, 9)), 1e-6)
        for part in (core & region, coarse.seen & ~around)
    )
    limit = np.where(core, -1, np.where(around, np.maximum((sky + scene) / 2, _MIN_BLUE), 256))
    limit = cv2.resize(limit.astype(np.float32), size, interpolation=cv2.INTER_NEAREST)
    return fine.to_camera(fine.seen & (fine.colour[..., 2] > limit) & resize_mask(around, rows))


def _tolerance(points: SurfacePoints, surface: Surface) -> Array:
    """How far another inverse depth may be from each point's, and still count as the same."""
    return np.maximum(_SAME_DEPTH * points.inverse_depth, _MIN_DISPARITY * surface.pitch / 2)


def _looks_clear(panorama: UprightPanorama, region: Array) -> bool:
    """A clear sky is blue, and pales towards the horizon, where a blue ceiling stays the same or darkens."""
    colours = panorama.colour[region].astype(float)
    third = len(colours) // 3
    (red, _, blue), (low_red, _, low_blue) = (
        np.median(part, 0) for part in (colours[:third], colours[-third:])
    )
    return bool(
        blue - red > _CLEAR_BLUE and low_red > red + _PALER and low_blue - low_red < blue - red - _PALER
    )
