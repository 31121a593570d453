"""The NCC of one left patch all along its epipolar circle, which shows how unique its match is."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.epipolar import along_circle, plane_homography
from stereoviz.geometry.rays import angle_between, dot, frame_from
from stereoviz.matching.placement import EPIPOLE_MARGIN
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows

# The negative disparity that is searched, in pixels, to allow for an imperfect pose.
_MAX_NEGATIVE_DISPARITY = 2
# The tangent of the steepest slant up to which a plane's normal is used.
_MAX_SLANT = 6.0
# Peaks this many pixels apart are different matches.
_SAME_PEAK = 3


@dataclass(frozen=True, eq=False)
class Profile:
    """Right `rays` one pixel apart, with the `parallax`, `ncc` (NaN if flat or masked) and plane of each."""

    rays: Array
    parallax: Array
    ncc: Array
    planes: Array

    @property
    def best(self) -> int | None:
        return int(np.nanargmax(self.ncc)) if np.isfinite(self.ncc).any() else None

    @property
    def runner_up(self) -> int | None:
        """The index of the highest NCC outside the best peak."""
        others = np.isfinite(self.ncc) & (np.abs(np.arange(len(self.ncc)) - (self.best or 0)) > _SAME_PEAK)
        return int(np.where(others, self.ncc, -2).argmax()) if others.any() else None

    def is_at_best(self, disparity: float) -> bool:
        """Whether a disparity lies on the best peak."""
        return abs(int(np.abs(self.parallax - disparity).argmin()) - (self.best or 0)) <= _SAME_PEAK


def circle_profile(
    pair: StereoPair, left_ray: Array, rows: int, max_parallax_deg: float, plane: Array | None = None
) -> Profile | None:
    """The right patches are warped as by planes parallel to `plane`, or else facing the left camera.

    None where there is no circle: beside an epipole, or with no translation.
    """
    pose, pitch = pair.known_pose, np.pi / rows
    angle = float(angle_between(pose.left_epipole, left_ray))
    if pose.rotation_only or np.sin(angle) < EPIPOLE_MARGIN * pitch:
        return None
    largest = min(np.radians(max_parallax_deg), np.pi - angle - EPIPOLE_MARGIN * pitch / 2)
    disparities = np.arange(-_MAX_NEGATIVE_DISPARITY * pitch, largest, pitch)
    normal = left_ray
    if plane is not None and plane @ left_ray * _MAX_SLANT > np.linalg.norm(plane):
        normal = plane / (plane @ left_ray)
    planes = (np.sin(disparities) / np.sin(angle + disparities))[:, None] * normal
    frame = frame_from(left_ray, -pose.left_epipole)
    left = sample_windows(pair.left.image.level(rows), frame[None], PATCH_SIZE)
    right = sample_windows(pair.right.image.level(rows), plane_homography(pose, planes) @ frame, PATCH_SIZE)
    deviations = [np.where(each > FLAT_BELOW, each, np.nan) for each in map(contrast, (left, right))]
    ncc = dot(left - left.mean(), right) / (PATCH_SIZE**2 * deviations[0] * deviations[1])
    return Profile(along_circle(pose, left_ray, disparities), disparities, ncc, planes)
