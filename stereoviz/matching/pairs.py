"""Atom pairs over the whole sphere, with the verdict on each."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Self

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.pose import Pose
from stereoviz.matching.settings import MatchSettings
from stereoviz.records import NOT_STORED, Array, Rows
from stereoviz.sphere.pair import StereoPair


class Verdict(IntEnum):
    """Files store the reasons' words, so those never change."""

    VERIFIED = 0
    WEAK_TEXTURE = 1
    AMBIGUOUS_ALONG_THE_CIRCLE = 2
    POOR_ALIGNMENT = 3
    OFF_THE_CIRCLE = 4
    DUPLICATE = 5
    UNLIKE_ITS_NEIGHBOURS = 6
    REMOVED_BY_HAND = 7

    @property
    def reason(self) -> str:
        """Why the pair was rejected; empty if it was not."""
        return "" if self is Verdict.VERIFIED else self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False)
class Origin(Rows):
    """The patch pair in which MVMP chose a pair, and at which step; enough to run it again.

    Where there is a `plane`, MVMP saw the right patch through its warp, and not in `right_frame`.
    """

    left_frame: Array
    right_frame: Array
    pitch: Array
    step: Array
    plane: Array | None = None


@dataclass(frozen=True, eq=False)
class Pairs(Rows):
    """n atom correspondences between two views. Indexing selects some of them, as in an array.

    Attributes
    ----------
    left, right : Atom, shape (n,)
        The atoms, each in its camera's frame. A guided right atom shows the surface's foreshortening, and a
        verified one is at its refined, sub-pixel position.
    W : ndarray, shape (n,), or None
        Their epipolar distance (equation 14), in radians². None without a translation.
    mvmp_right : Atom, shape (n,)
        The right atom as MVMP chose it, before refinement.
    mvmp_W : ndarray, shape (n,), or None
        W before refinement.
    verified : ndarray of bool, shape (n,)
    reason : ndarray of str, shape (n,)
        Why an outlier was rejected; empty for a verified correspondence. ``verdict`` holds it as a number.
    ncc : ndarray, shape (n,)
        The normalised cross-correlation of the two aligned windows.
    error : ndarray, shape (n,)
        The angle from the right ray to its epipolar circle, in radians.
    depth, depth_sigma : ndarray, shape (n,), or None
        The distance along the left ray and its standard deviation, in ``pose.unit``. The latter includes
        the pose's uncertainty, and any disagreement between the pose and the images. Both are infinite for
        outliers and for points too far to measure, and None without a translation.
    origin : record
        The ``left_frame``, ``right_frame`` and ``pitch`` of the patches, MVMP's ``step`` in them, and
        the surface's ``plane`` there, if guided.
    pose : Pose
        The given or estimated pose that was used.
    settings : MatchSettings
    added : ndarray of bool, shape (n,), or None
        Which were added by hand in the window.
    images : (Path or None, Path or None)
        The left and right image files; None for an array.
    cameras : (Camera, Camera)
        The left and right camera models, whose ``pixel_from_ray`` gives the atoms' pixel coordinates.
    colour : ndarray of uint8, shape (n, 3)
        The left image's RGB colour at each left atom.

    Examples
    --------
    >>> pairs = sv.match(sv.open_pair("left.jpg", "right.jpg", "pose.json"), rows=128)
    >>> near = pairs[pairs.depth < 3]
    >>> points = near.left.ray * near.depth[:, None]
    >>> points.shape[1], len(points) > 50
    (3, True)
    """

    left: Atom
    right: Atom
    W: Array | None
    mvmp_right: Atom
    mvmp_W: Array | None
    verdict: Array
    ncc: Array
    error: Array
    depth: Array | None
    depth_sigma: Array | None
    origin: Origin
    pose: Pose
    settings: MatchSettings
    added: Array | None = None
    # `sv.match` fills these in. The window and its workspaces have the image pair itself.
    images: tuple[Path | None, Path | None] = field(default=(None, None), metadata=NOT_STORED)
    cameras: tuple[Camera, Camera] | None = field(default=None, metadata=NOT_STORED)
    colour: Array | None = field(default=None, metadata=NOT_STORED)

    def located_in(self, pair: StereoPair) -> Self:
        """With the files, cameras and colours of their image pair, which every export needs."""
        left, right = (view.path and view.path.absolute() for view in (pair.left, pair.right))
        cameras, colour = (pair.left.camera, pair.right.camera), pair.left.image.colour_at(self.left.ray)
        return replace(self, images=(left, right), cameras=cameras, colour=colour)

    @property
    def verified(self) -> Array:
        return self.verdict == Verdict.VERIFIED

    @property
    def reason(self) -> Array:
        return np.array([verdict.reason for verdict in Verdict])[self.verdict]
