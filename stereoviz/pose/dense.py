"""Testing a pose on windows all over the view.

Each window starts where the pose's surface puts it, and is aligned in two dimensions, with no epipolar
constraint. The pose explains the windows that end near their epipolar circles.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stereoviz import parallel
from stereoviz.depth.auto_mask import coarse_surface_steps
from stereoviz.geometry.matches import Matches, match_errors
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.geometry.pose_refinement import refined
from stereoviz.geometry.rays import frame_from, unit, upright_frame
from stereoviz.pose.inliers import coverage, main_plane
from stereoviz.pose.scene import MIN_CONTRAST, MIN_SHARPNESS, Scene
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.alignment import Alignment, align, align_affine
from stereoviz.sphere.pair import StereoPair

_STAGE = "Comparing the pose with the images"
_MIN_NCC, _MIN_HALF = 0.9, 0.25
# The largest error of an explained window, in working pixels.
_EXPLAINED_WITHIN = 0.6
# Refinement has converged once the pose changes by less than this, in pixels. Each round needs a new surface.
_CONVERGED, _MAX_ROUNDS = 1.5, 4
_MIN_TO_REFINE = 15
_FINAL_WINDOWS = 14_000
_WINDOWS_PER_TASK = 512
# Explained fractions of the texture. Off their main plane, wrong poses reach 0.05, and right ones 0.13.
_MIN_OFF_PLANE, _BY_CHANCE = 0.08, 0.03
# One plane alone confirms a translation only if it is nearly all that there is.
_MIN_PLANAR, _MIN_ROTATION = 0.8, 0.4
_MIN_COVERAGE, _MIN_WINDOWS = 0.1, 20


@dataclass(frozen=True, eq=False)
class Evidence:
    """`matches` has a row for each of the scene's sample rays, which is valid where `aligned` is True."""

    scene: Scene
    pose: Pose
    matches: Matches
    aligned: Array

    @cached_property
    def explained(self) -> Array:
        errors = match_errors(self.pose, self.matches.left, self.matches.right)
        return self.aligned & (errors < _EXPLAINED_WITHIN * self.matches.pitch)

    @cached_property
    def on_plane(self) -> Array:
        """The explained windows that lie on the one plane that holds the most."""
        on_plane = self.explained.copy()
        if not self.pose.rotation_only:
            on_plane[self.explained] = main_plane(self.pose, self.matches[self.explained])[1]
        return on_plane

    @cached_property
    def in_both_views(self) -> Array:
        """The explained windows, and any that the right view would show if they were far or on the plane."""
        rays, right = self.matches.left, self.scene.pair.right.image
        if right.valid is None:
            return np.ones(len(rays), bool)
        far, plane = rays @ self.pose.R.T, main_plane(self.pose, self.matches[self.explained])[0]
        near = unit(far + np.maximum(rays @ plane, 0)[:, None] * self.pose.right_epipole)
        return self.explained | (right.may_show(far) & right.may_show(near))

    @property
    def share(self) -> float:
        """How much of the texture that both views show is explained."""
        return float(self.explained.sum() / max(self.in_both_views.sum(), 1))

    @property
    def share_off_plane(self) -> float:
        """The same, of the texture that is neither on the main plane nor on the rig."""
        on_rig = self.scene.samples_on_rig & ~self.explained
        shown = int(np.sum(self.in_both_views & ~self.on_plane & ~on_rig))
        return int(np.sum(self.explained & ~self.on_plane)) / max(shown, 1)

    @property
    def above_chance(self) -> bool:
        return bool(self.share > _BY_CHANCE and self.explained.sum() >= _MIN_WINDOWS)

    @cached_property
    def confirms(self) -> bool:
        """Whether this is enough for an answer, if no rival does as well."""
        spread = coverage(self.matches.left[self.explained], self.scene.seen)
        if not self.above_chance or spread < _MIN_COVERAGE:
            return False
        if self.pose.rotation_only:
            return self.share >= _MIN_ROTATION
        off_plane = np.sum(self.explained & ~self.on_plane)
        return bool(
            self.share >= _MIN_PLANAR
            or (self.share_off_plane >= _MIN_OFF_PLANE and off_plane >= _MIN_WINDOWS)
        )


def evidence_steps(scene: Scene, posed: StereoPair) -> Job[Evidence]:
    """For the pose of `posed`, as it stands. Alignment runs at two levels, the coarse one first."""
    pose, rows, rays = posed.known_pose, scene.rows, scene.sample_rays
    if pose.rotation_only:
        frames = upright_frame(rays)
        warps = pose.R @ frames
    else:
        surface = yield from as_part(coarse_surface_steps(posed), 0.0, 0.6, _STAGE)
        frames = frame_from(rays, pose.left_epipole)
        warps = surface.at(rays).homography @ frames

    def aligned_at(part: slice) -> tuple[Array, Array]:
        coarse_pixel, fine_pixel = ([np.pi / level, np.pi / level, 1] for level in (rows // 2, rows))
        coarse = align_affine(posed, rows // 2, frames[part] * coarse_pixel, warps[part] * coarse_pixel)
        start = np.where((coarse.ncc > _MIN_NCC)[:, None, None], coarse.warp / coarse_pixel, warps[part])
        fine = align_affine(posed, rows, frames[part] * fine_pixel, start * fine_pixel)
        return np.where(_is_aligned(fine)[:, None], fine.ray, coarse.ray), _is_aligned(fine) | _is_aligned(
            coarse
        )

    parts = list(parallel.imap(aligned_at, parallel.chunks(len(rays), _WINDOWS_PER_TASK)))
    partners, aligned = (np.concatenate(column) for column in zip(*parts, strict=True))
    matches = Matches(rays, np.where(aligned[:, None], partners, -rays), np.pi / rows)
    yield Progress(1.0, _STAGE, Evidence(scene, pose, matches, aligned & scene.off_rig(matches)))


def refined_evidence_steps(scene: Scene, pose: Pose) -> Job[Evidence]:
    """For the pose at which refinement on its own evidence ends. Rough starts near one pose end at it."""
    for number in range(_MAX_ROUNDS):
        job = evidence_steps(scene, scene.pair.with_pose(pose))
        found = yield from as_part(job, number / _MAX_ROUNDS, (number + 1) / _MAX_ROUNDS)
        if found.aligned.sum() < _MIN_TO_REFINE:
            break
        matches = found.matches[found.aligned]
        coarse = Matches(matches.left, matches.right, 2 * matches.pitch)
        last, pose = pose, refined(refined(pose, coarse), matches)
        found = Evidence(scene, pose, found.matches, found.aligned)
        if max(pose_difference(pose, last)) < _CONVERGED * matches.pitch or (
            number and not found.above_chance
        ):
            break
    yield Progress(1.0, _STAGE, found)


def final_refinement_steps(scene: Scene, pose: Pose) -> Job[Pose]:
    """The pose refined on many more windows, all over the view but for what may be sky."""
    posed, stage = scene.pair.with_pose(pose), "Refining the pose"
    rays = scene.without_sky(scene.even_frames(_FINAL_WINDOWS)[..., 2])
    partners, planes = rays @ pose.R.T, None
    if not pose.rotation_only:
        points = (yield from as_part(coarse_surface_steps(posed), 0.0, 0.5, stage)).at(rays)
        partners, planes = points.partner, points.plane

    def matched(part: slice) -> Matches:
        found = align(posed, scene.rows, rays[part], partners[part], None if planes is None else planes[part])
        kept = _is_aligned(found) & (found.weakest_half > _MIN_HALF)
        return Matches(rays[part][kept], found.ray[kept], np.pi / scene.rows)

    matches = Matches.concatenate(list(parallel.imap(matched, parallel.chunks(len(rays), _WINDOWS_PER_TASK))))
    yield Progress(1.0, stage, refined(pose, matches[scene.off_rig(matches)]))


def _is_aligned(windows: Alignment) -> Array:
    """Along a straight edge the alignment stays where the pose put it, which would only confirm that pose."""
    return (windows.ncc > _MIN_NCC) & (windows.across > MIN_SHARPNESS) & (windows.contrast > MIN_CONTRAST)
