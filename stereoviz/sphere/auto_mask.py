"""The parts of an image pair that show the sky or the rig."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.rays import fibonacci_rays
from stereoviz.records import Array
from stereoviz.sphere.image import values_at
from stereoviz.sphere.pair import StereoPair

_SHARE_SAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class AutoMask:
    """Where the sky and the rig were found. The rig is whatever is fixed to the camera, such as a tripod.

    Attributes
    ----------
    sky, rig : (ndarray or None, ndarray or None)
        For the left and the right view, an equirectangular mask in the camera's frame, of shape
        (rows, 2·rows), that is True there. None if the view shows none.

    Examples
    --------
    >>> mask = sv.auto_mask(sv.open_pair("left.jpg", "right.jpg", "pose.json"))
    >>> mask.sky, mask.is_rig(np.array([[0.0, 1.0, 0.0]])).tolist()
    ((None, None), [False])
    """

    sky: tuple[Array | None, Array | None] = (None, None)
    rig: tuple[Array | None, Array | None] = (None, None)

    @property
    def empty(self) -> bool:
        """Whether neither was found in either view."""
        return all(mask is None for mask in (*self.sky, *self.rig))

    def is_sky(self, rays: Array, side: int = 0) -> Array:
        """Whether each ray (..., 3) of the left camera, or of the right one if `side` is 1, shows the sky."""
        return _holds(self.sky[side], rays)

    def is_rig(self, rays: Array, side: int = 0) -> Array:
        """The same for the rig."""
        return _holds(self.rig[side], rays)

    def shares(self, pair: StereoPair) -> tuple[float, float]:
        """How much of the left view, by solid angle, is sky, and how much is rig."""
        rays = fibonacci_rays(_SHARE_SAMPLES)
        rays = rays[pair.left.image.may_show(rays)]
        sky, rig = (float(found(rays).sum() / max(len(rays), 1)) for found in (self.is_sky, self.is_rig))
        return sky, rig

    def describe(self, pair: StereoPair) -> str:
        """What was found, as in "the sky (26% of the left view) and the rig (2%)". Empty if nothing was."""
        if self.empty:
            return ""
        parts = zip(("sky", "rig"), (self.sky, self.rig), self.shares(pair), strict=True)
        found = [f"the {name} ({share:.0%})" for name, masks, share in parts if masks[0] is not None]
        return " and ".join(found).replace("%", "% of the left view", 1)


def _holds(mask: Array | None, rays: Array) -> Array:
    return np.zeros(np.shape(rays)[:-1], bool) if mask is None else values_at(mask, rays)
