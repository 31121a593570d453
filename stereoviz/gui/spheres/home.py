"""Where the views first look, for photographs that cover only part of the sphere or lie on their side."""

import numpy as np

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import ray_from_lonlat, unit
from stereoviz.gui.spheres.scene import Home
from stereoviz.sphere.pair import View

_WIDE = 0.5
_FILLED = 0.9


def homes_of(*views: View) -> tuple[Home, Home] | None:
    """None for whole panoramas."""
    if all(view.share == 1 and view.upright is None for view in views):
        return None
    return _home(views[0]), _home(views[1])


def _home(view: View) -> Home:
    axes, outline = np.eye(3) if view.upright is None else view.upright, view.image.outline
    rays = pixel_rays(Equirectangular(*outline.shape[::-1]))[outline > 0]
    if not len(rays):
        return Home(axes, axes[:, 2], 1.0)
    middle = unit(np.hypot(rays[:, 0], rays[:, 2]) @ rays)
    if view.share > _WIDE or (rays @ middle).max() < np.cos(0.1):
        # The middle of a mirror's view is its hole, so look ahead, as high up as the scene lies.
        return Home(axes, axes @ ray_from_lonlat(0, -np.arcsin(np.mean(rays @ axes[:, 1]))), 1.0)
    return Home(axes, middle, _FILLED / np.sin(np.arccos(np.clip((rays @ middle).min(), 0, 0.9999))))
