"""Tracks: scene points that are followed through several views, and their correspondences."""

from dataclasses import dataclass

import numpy as np

from stereoviz.matching.pairs import Pairs
from stereoviz.records import Array, Rows
from stereoviz.sphere.pair import StereoPair


@dataclass(frozen=True, eq=False)
class Links(Rows):
    """What track building needs of the verified correspondences that have a depth.

    `views` is (n, 2), `rays` (n, 2, 3) in each camera's own frame, and `ranges` (n, 2) along them, in the
    unit of the pair's t. `colour` is RGB, from the left view.
    """

    views: Array
    rays: Array
    ranges: Array
    ncc: Array
    colour: Array

    @classmethod
    def of(cls, pair: StereoPair, pairs: Pairs) -> "Links":
        """The views are numbered 0 and 1."""
        depth = np.full(len(pairs), np.inf) if pairs.depth is None else pairs.depth
        usable = pairs.verified & np.isfinite(depth) & (depth > 0)
        pairs, depth, image = pairs[usable], depth[usable], pair.left.image
        from_right = np.linalg.norm(depth[:, None] * pairs.left.ray - pairs.pose.centre, axis=1)
        return cls(
            np.tile(np.array([0, 1], np.int32), (len(pairs), 1)),
            np.stack([pairs.left.ray, pairs.right.ray], axis=1).astype(np.float32),
            np.stack([depth, from_right], axis=1).astype(np.float32),
            pairs.ncc.astype(np.float32),
            image.colour_at(pairs.left.ray),
        )


@dataclass(frozen=True, eq=False)
class Tracks:
    """n scene points, each with its observations in two or more views; m observations in all.

    Attributes
    ----------
    point : ndarray, shape (n, 3)
        In the world frame.
    colour : ndarray of uint8, shape (n, 3)
        Red, green and blue.
    length : ndarray of int, shape (n,)
        The number of observations of each track.
    view : ndarray of int, shape (m,)
        The view of each observation. A track's observations follow one another.
    ray : ndarray, shape (m, 3)
        Each observation's unit ray, in its view's frame.
    track : ndarray of int, shape (m,)
        The track of each observation.

    Examples
    --------
    >>> tracks = sv.match_dataset(sv.open_dataset("room"), rows=96).tracks
    >>> int(tracks.where(tracks.length > 2).length.min())
    3
    """

    point: Array
    colour: Array
    length: Array
    view: Array
    ray: Array

    def __len__(self) -> int:
        return len(self.point)

    @property
    def track(self) -> Array:
        """Each observation's track."""
        return np.repeat(np.arange(len(self)), self.length)

    def where(self, kept: Array) -> "Tracks":
        seen = kept[self.track]
        return Tracks(self.point[kept], self.colour[kept], self.length[kept], self.view[seen], self.ray[seen])


def rows_by_view(view: Array, count: int) -> list[Array]:
    """For each of `count` views, the rows that name it."""
    order = np.argsort(view, kind="stable")
    return np.split(order, np.searchsorted(view[order], np.arange(1, count)))
