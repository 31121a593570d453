"""The rig: a tripod, a hand or a vehicle, which keeps its place in the image while the scene moves.

Under a pure translation, a rig looks infinitely far. What tells it from the far scene is that it lies
below the camera, where the ground around it has a large disparity.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.depth.surface import Surface
from stereoviz.geometry.matches import match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.rays import angle_between, unit, upright_frame
from stereoviz.records import Array, Rows
from stereoviz.sphere.alignment import align_affine
from stereoviz.sphere.image import values_at
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.upright import UprightPanorama, connected_to, dilated

# The side of a cell, in pixels. One window is tested in each.
_CELL = 4
# Heights above the bottom of the view, as fractions of it: where a rig must show, and where it must end.
_BOTTOM, _REACH = 0.12, 0.35
_MIN_CONTRAST, _MIN_NCC, _MIN_SHARPNESS = 2 / 255, 0.8, 0.02
# The NCC that a window needs to count above that height.
_MIN_NCC_HIGHER_UP = 0.95
# How far a static window may shift, in pixels. A rig flexes, and stacked cameras see it with some disparity.
_MAX_SHIFT = 2.0
_MIN_WINDOWS, _MIN_GROUND = 4, 0.2
_MIN_ROTATION = np.radians(5)
# A cell's vote for a rig if it moves, and if it is inconclusive. A static one votes 1.
_MOVING, _INCONCLUSIVE = -0.6, -0.08
# Region growing: its reach in pixels, and the likelihood ratio of rig to ground that a colour needs.
_GROWTH, _COLOUR_ODDS = 28, 5.0


@dataclass(frozen=True, eq=False)
class _Windows(Rows):
    """Left windows, aligned to the right image from the same place. `frame` takes their pixels to rays."""

    frame: Array
    partner: Array
    ncc: Array
    textured: Array
    static: Array
    corner: Array


def may_show_rig(pair: StereoPair, rows: int) -> bool:
    """A quick test of a few windows: whether any are static where the far scene would not be."""
    cells = UprightPanorama(pair.left, rows // _CELL)
    sparse = np.zeros_like(cells.seen)
    sparse[::2, ::3] = True
    if pose_difference(pair.known_pose, Pose(np.eye(3), np.zeros(3)))[0] < _MIN_ROTATION:
        sparse &= cells.from_top > 1 - _BOTTOM
    windows = _windows(pair, rows, cells.rays(sparse & cells.seen))
    low = (cells.seen * cells.from_top)[sparse & cells.seen] > 1 - _REACH
    counted = windows.static & windows.corner & (low | (windows.ncc > _MIN_NCC_HIGHER_UP))
    return bool(counted.sum() >= _MIN_WINDOWS)


def find_rig(
    pair: StereoPair, rows: int, surface: Surface | None, sky: Array | None
) -> tuple[Array, Array] | None:
    """Its masks in both cameras' frames, of `rows` rows. A pure rotation has no `surface`.

    Clouds may be static by chance, so the rig is not sought in `sky`, a mask of the left view.
    """
    cells = UprightPanorama(pair.left, rows // _CELL)
    rays, pose = cells.rays(cells.seen), pair.known_pose
    windows, low = _windows(pair, rows, rays), (cells.seen * cells.from_top)[cells.seen] > 1 - _REACH
    warps = np.tile(pose.R, (len(rays), 1, 1))
    anywhere = windows.static & windows.corner & (windows.ncc > _MIN_NCC_HIGHER_UP)
    anywhere &= match_errors(pose, rays, windows.partner) > _MAX_SHIFT * np.pi / rows
    if sky is not None:
        anywhere &= ~values_at(sky, rays)
    if surface is not None:
        points = surface.at(rays)
        anywhere[anywhere] = _unlike_scene(pair, rows, windows[anywhere], points.homography[anywhere])
        ground = points.reliable & ~windows.static & (rays @ cells.view.down > 0.1)
        # A vehicle's roof may hide all the ground that is well below the horizon.
        ground &= low if np.sum(ground & low) > _MIN_GROUND * np.sum(ground) else True
        if ground.sum() > _MIN_WINDOWS:
            inverse_height = np.median(points.inverse_depth[ground] / (rays[ground] @ cells.view.down))
            warps += inverse_height * np.outer(pose.right_epipole, cells.view.down)
    fixed = low & windows.static
    fixed[fixed] = _unlike_scene(pair, rows, windows[fixed], warps[fixed])
    votes, elsewhere = np.zeros(cells.seen.shape, np.float32), np.zeros_like(cells.seen)
    moving = ~low | (windows.textured & (windows.ncc < 0.5))
    votes[cells.seen] = np.select([fixed, moving], [1, _MOVING], _INCONCLUSIVE)
    elsewhere[cells.seen] = anywhere
    region = _from_below(votes)
    if np.sum((fixed & windows.corner)[region[cells.seen]]) < 2 * _MIN_WINDOWS:
        region[:] = False
    # A lone window may be static by chance.
    elsewhere &= cv2.boxFilter(elsewhere.astype(np.uint8), -1, (3, 3), normalize=False) >= _MIN_WINDOWS
    region = (region & cells.seen) | dilated(elsewhere, 1)
    if not region.any():
        return None
    left, right = (_outlined(UprightPanorama(view, rows), region) for view in (pair.left, pair.right))
    return left, right


def _windows(pair: StereoPair, rows: int, rays: Array) -> _Windows:
    pitch = np.pi / rows
    frames = upright_frame(rays) * [pitch, pitch, 1]
    aligned = align_affine(pair, rows, frames, frames)
    textured = aligned.contrast > _MIN_CONTRAST
    static = textured & (aligned.ncc > _MIN_NCC) & (angle_between(rays, aligned.ray) < _MAX_SHIFT * pitch)
    static &= np.abs(aligned.warp - frames)[..., :2].max(axis=(1, 2), initial=0) < 0.25 * pitch
    corner = np.minimum(aligned.along, aligned.across) > _MIN_SHARPNESS
    return _Windows(frames, aligned.ray, aligned.ncc, textured, static, corner)


def _unlike_scene(pair: StereoPair, rows: int, windows: _Windows, homographies: Array) -> Array:
    """Whether the scene's motion would have taken each window elsewhere, to a place that fits it worse."""
    warps = homographies @ windows.frame
    expected, aligned = unit(warps[..., 2]), align_affine(pair, rows, windows.frame, warps)
    motion = angle_between(windows.frame[..., 2], expected)
    missed = angle_between(windows.partner, expected) > np.maximum(np.pi / rows, 0.6 * motion)
    # If the scene's motion is small, the alignment converges to the static position from there too.
    converged = angle_between(aligned.ray, windows.partner) < 0.5 * np.pi / rows
    return missed & (converged | (1 - aligned.ncc > 2 * (1 - windows.ncc) + 0.03))


def _from_below(votes: Array) -> Array:
    """In each column, the cells from the bottom up to where the sum of the votes is greatest."""
    smooth = (np.roll(votes, 1, axis=1) + votes + np.roll(votes, -1, axis=1)) / 3
    sums = np.cumsum(smooth[::-1], axis=0)[::-1]
    first = np.where(sums.max(axis=0) > 0, sums.argmax(axis=0), len(sums))
    region = np.arange(len(sums))[:, None] >= first
    return ~dilated(~dilated(region, 2), 2)


def _outlined(panorama: UprightPanorama, cells: Array) -> Array:
    """The cells' pixels, and those next to them that have the rig's colours, as a handle or a leg has."""
    size = 2 * panorama.rows, panorama.rows
    region, core, around = (
        cv2.resize(each.astype(np.float32), size) > 0.5
        for each in (cells, ~dilated(~cells, 1), dilated(cells, _GROWTH // _CELL))
    )
    bins = (panorama.colour // 24).astype(np.int16) @ np.array([121, 11, 1], np.int16)
    rig, ground = (
        np.bincount(bins[part], panorama.areas[part], 11**3) / max(panorama.areas[part].sum(), 1e-9)
        for part in (core, around & ~region)
    )
    alike = around & (rig > _COLOUR_ODDS * ground)[bins]
    return panorama.to_camera(dilated(connected_to(region, region | alike), 1) & panorama.seen)
