"""Where to cut patch pairs, over the whole sphere.

`same-centre` cuts both in the same direction, as the paper does. `guided` cuts the right patch where the
estimated surface puts what the left one shows. With no translation the two are the same.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from stereoviz.depth.auto_mask import auto_mask_steps
from stereoviz.depth.surface import Surface, SurfacePoints, surface_steps
from stereoviz.geometry.epipolar import epipolar_frames, parallax
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between, fibonacci_rays, upright_frame
from stereoviz.matching.checks import Check
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Progress, as_part, finish
from stereoviz.records import Array, Rows
from stereoviz.sphere.pair import StereoPair

SPACING, _MIN_SPACING = 6, 4.5
EPIPOLE_MARGIN = 8
# In the surface's pixels.
_MAX_LEFT_RIGHT_ERROR = 2.0
_MAX_COST = 0.8
# The variance of grey, in grey levels, below which a part of the surface will get few patches.
_BLANK_BELOW = 1.0
_SHARE_SAMPLES = 2000
# Matching needs the surface at half its resolution, but a coarser one than this would miss too much.
_MIN_SURFACE_ROWS = 256
# Where a patch is compared with the automatic mask, in its pixels.
_MASK_SAMPLES = np.array([(0, 0, 1), (-4, -4, 1), (-4, 4, 1), (4, -4, 1), (4, 4, 1)])

_SURFACES: WeakKeyDictionary[StereoPair, tuple[tuple[int, float], Surface]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Places(Rows):
    """The frames of patch pairs whose pixels are `pitch` apart, and the surface's `planes` if it was used."""

    left_frames: Array
    right_frames: Array
    pitch: float
    planes: Array | None = None


def guiding_surface(
    pair: StereoPair, settings: MatchSettings, share: float = 1.0
) -> Generator[Progress[Any], None, Surface | None]:
    """The first `share` of a job: the surface, if placement needs one. It is kept with the image pair."""
    if settings.placement == "same-centre" or pair.known_pose.rotation_only:
        return None
    key = (
        max(settings.rows // 2, min(settings.rows, _MIN_SURFACE_ROWS)),
        np.radians(settings.max_parallax_deg),
    )
    if (kept := _SURFACES.get(pair)) is None or kept[0] != key:
        kept = _SURFACES[pair] = key, (yield from as_part(surface_steps(pair, *key), 0, share))
    return kept[1]


def surface_for(pair: StereoPair, settings: MatchSettings) -> Surface | None:
    """`guiding_surface` without progress."""
    steps = guiding_surface(pair, settings)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def place(pair: StereoPair, surface: Surface | None, rows: int, spacing: float = SPACING) -> Places:
    """Patches `spacing` pixels apart at the level of `rows` rows; same-centre ones without a surface."""
    pitch = np.pi / rows
    centres = _centres(pair, round(4 * np.pi / (spacing * pitch) ** 2))
    if surface is None:
        places = same_centre(pair.known_pose, centres, pitch)
    else:
        places = on_surface(_usable(surface, centres, pitch), pitch)
    checks = mask_checks(pair, places)
    return places[~np.any([check.failed for check in checks], axis=0)] if checks else places


def mask_checks(pair: StereoPair, places: Places) -> list[Check]:
    """How much of each patch pair shows the sky and the rig. None are needed if the images show neither."""
    mask = finish(auto_mask_steps(pair))
    if mask.empty:
        return []
    points = _MASK_SAMPLES * [places.pitch, places.pitch, 1]
    left, right = (points @ frames.swapaxes(1, 2) for frames in (places.left_frames, places.right_frames))
    return [
        Check(name, (shows(left, 0) | shows(right, 1)).mean(axis=1), 0, at_most=True)
        for name, shows in (("sky", mask.is_sky), ("rig", mask.is_rig))
    ]


def spacing_on(pair: StereoPair, surface: Surface | None) -> float:
    """Where much of the view is blank or occluded, the same number of patches lie closer in the rest."""
    centres = _centres(pair, round(_SHARE_SAMPLES / max(pair.left.image.share, 0.01)))
    if surface is None or not len(centres):
        return SPACING
    share = np.sum(_usable(surface, centres, surface.pitch / 2).variance > _BLANK_BELOW) / len(centres)
    return max(SPACING * np.sqrt(share), _MIN_SPACING)


def _centres(pair: StereoPair, count: int) -> Array:
    centres = fibonacci_rays(count)
    return centres if pair.left.image.valid is None else centres[pair.left.image.may_show(centres)]


def _usable(surface: Surface, rays: Array, pitch: float) -> SurfacePoints:
    points = surface.at(rays)
    return points[
        ~np.any([check.failed for check in surface_checks(points, pitch, surface.max_disparity)], axis=0)
    ]


def same_centre(pose: Pose, left_rays: Array, pitch: float) -> Places:
    frames = upright_frame(left_rays)
    return Places(frames, pose.R @ frames, pitch)


def on_surface(points: SurfacePoints, pitch: float) -> Places:
    return Places(*epipolar_frames(points.pose, points.ray, points.partner), pitch, points.plane)


def surface_checks(points: SurfacePoints, pitch: float, max_disparity: float) -> list[Check]:
    """What a point of the surface must pass to get a patch pair."""
    pose = points.pose
    return [
        Check("epipole", np.sin(angle_between(pose.left_epipole, points.ray)) / pitch, EPIPOLE_MARGIN),
        Check("surface cost", points.cost, _MAX_COST, at_most=True),
        Check("left-right", points.error, _MAX_LEFT_RIGHT_ERROR, at_most=True),
        Check("disparity", parallax(pose, points.ray, points.partner), max_disparity, at_most=True),
    ]
