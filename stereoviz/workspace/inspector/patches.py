"""A patch pair as the two cameras photographed it.

MVMP codes the right patch through the surface's warp, where it looks like the left one. Drawing undoes that
warp, so that the right patch and its atoms show the foreshortening.
"""

from dataclasses import dataclass
from math import isqrt

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.epipolar import circle_normals, plane_homography
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import ray_from_plane, unit
from stereoviz.matching.pairs import Origin
from stereoviz.records import Array
from stereoviz.workspace.inspector.close_ups import Viewport

# A closed square, clockwise from the top left.
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], float)
# A surface that the left camera sees edge-on can be any size in the right view.
_MAX_ENLARGEMENT = 4.0
_FRACTION_BITS = 4


@dataclass(frozen=True, eq=False)
class PatchView:
    """One patch, `width` radians wide. `warp` takes rays in its own frame to its camera's."""

    viewport: Viewport
    warp: Array
    width: float
    pose: Pose

    @property
    def corner_rays(self) -> Array:
        return unit(ray_from_plane(*((SQUARE - 0.5) * self.width).T) @ self.warp.T)

    @property
    def outline(self) -> Array:
        return self.viewport.coordinates(self.corner_rays)

    def image(self, values: Array, limit: float, pixels: int) -> Array:
        """RGBA bytes of whitened values, given row by row.

        Zero is grey and `limit` is white. It is transparent outside the patch.
        """
        size, corners = isqrt(len(values)), self.outline[:4] * pixels - 0.5
        matrix = cv2.getPerspectiveTransform(
            (SQUARE[:4] * size - 0.5).astype(np.float32), corners.astype(np.float32)
        )
        grey = cv2.warpPerspective(
            grey_of(values, limit).reshape(size, size),
            matrix,
            (pixels, pixels),
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        opacity, fixed_point = np.zeros_like(grey), np.rint(corners * 2**_FRACTION_BITS).astype(np.int32)
        cv2.fillPoly(opacity, [fixed_point], (255,), cv2.LINE_AA, _FRACTION_BITS)
        return np.dstack([grey, grey, grey, opacity])

    def in_camera(self, atom: Atom) -> Atom:
        """An atom that MVMP chose in this patch, in the camera's frame."""
        return atom.warped(self.warp)


def patch_views(pose: Pose, origin: Origin, size: int, roll: Array) -> tuple[PatchView, PatchView]:
    """Both are drawn at one scale, at which the larger one just fits, and rotated by `roll`."""
    frames, width = (origin.left_frame, origin.right_frame), size * float(origin.pitch)
    warp = frames[1] if origin.plane is None else plane_homography(pose, origin.plane) @ frames[0]

    def views(shown: float) -> tuple[PatchView, PatchView]:
        return (
            PatchView(Viewport(frames[0] @ roll, shown), frames[0], width, pose),
            PatchView(Viewport(frames[1] @ roll, shown), warp, width, pose),
        )

    extent = 2 * np.abs([view.outline - 0.5 for view in views(width)]).max()
    return views(width * min(float(extent), _MAX_ENLARGEMENT))


def epipolar_normals(pose: Pose, left_ray: Array) -> tuple[Array | None, Array | None]:
    """None where there is no single epipolar plane: at an epipole, or with no translation."""
    normals = circle_normals(pose, left_ray)
    return (None, None) if pose.rotation_only or not normals[0].any() else normals


def grey_of(values: Array, limit: float) -> Array:
    return np.rint(127.5 * (1 + values / limit)).clip(0, 255).astype(np.uint8)
