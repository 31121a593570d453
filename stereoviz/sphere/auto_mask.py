"""The parts of an image pair that show the sky or the rig."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.records import Array
from stereoviz.sphere.image import values_at
from stereoviz.sphere.pair import StereoPair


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

    def applied_to(self, pair: StereoPair) -> StereoPair:
        """The image pair with both ignored as a mask's black is, and with its `auto_mask` off."""
        views = [pair.left, pair.right]
        for side, mask in (*enumerate(self.sky), *enumerate(self.rig)):
            if mask is not None:
                views[side] = replace(views[side], image=views[side].image.masked(~mask))
        return replace(pair, left=views[0], right=views[1], auto_mask=False)


def _holds(mask: Array | None, rays: Array) -> Array:
    return np.zeros(np.shape(rays)[:-1], bool) if mask is None else values_at(mask, rays)
