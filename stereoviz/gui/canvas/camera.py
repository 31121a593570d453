"""The view camera of a sphere, and the projection that it makes of a pane."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from stereoviz.geometry.rays import east_at, frame_from, lonlat_from_ray, ray_from_lonlat
from stereoviz.gui.canvas.projections import (
    Box,
    FlatProjection,
    GlobeProjection,
    PerspectiveProjection,
    ScreenProjection,
)
from stereoviz.records import Array
from stereoviz.workspace.views.options import ViewMode

ZOOM_RANGE = (1.0, 40.0)
_INSIDE_HALF_FIELD = np.radians(50)
_PANORAMA = Box(-np.pi, -np.pi / 2, np.pi, np.pi / 2)


@dataclass(frozen=True, eq=False)
class ViewCamera:
    """A direction and a zoom.

    `lon` and `lat` are in the axes `base`, which for a linked right sphere is R. The flat view of an
    ordinary photograph stays within its `bounds`, which fill the pane at `fitted_zoom`.
    """

    lon: float = 0.0
    lat: float = 0.0
    zoom: float = 1.0
    base: Array = field(default_factory=lambda: np.eye(3))
    bounds: Box | None = None
    fitted_zoom: float = 1.0

    @property
    def frame(self) -> Array:
        return self.base @ frame_from(ray_from_lonlat(self.lon, self.lat), east_at(self.lon))

    def facing(self, ray: Array) -> "ViewCamera":
        lon, lat = lonlat_from_ray(np.asarray(ray) @ self.base)
        return replace(self, lon=float(lon), lat=float(lat))

    def rebased(self, base: Array) -> "ViewCamera":
        """The camera that faces the same ray, but is upright in other axes."""
        return replace(self, base=base).facing(self.frame[:, 2])

    def rotated(self, lon: float, lat: float) -> "ViewCamera":
        return replace(self, lon=self.lon + lon, lat=float(np.clip(self.lat + lat, -np.pi / 2, np.pi / 2)))

    def zoomed(self, factor: float) -> "ViewCamera":
        return replace(self, zoom=float(np.clip(self.zoom * factor, *ZOOM_RANGE)))

    def towards(self, goal: "ViewCamera", fraction: float) -> "ViewCamera":
        """Interpolate along the shortest path to `goal`."""
        swing = cv2.Rodrigues(goal.base @ self.base.T)[0]
        return ViewCamera(
            self.lon + fraction * ((goal.lon - self.lon + np.pi) % (2 * np.pi) - np.pi),
            self.lat + fraction * (goal.lat - self.lat),
            self.zoom * (goal.zoom / self.zoom) ** fraction,
            cv2.Rodrigues(fraction * swing)[0] @ self.base,
            self.bounds,
            self.fitted_zoom,
        )

    def projection(self, view_mode: ViewMode, pane: Box) -> ScreenProjection:
        scale = self._scale(view_mode, pane)
        if view_mode == "inside":
            return PerspectiveProjection(pane, pane.centre, scale, self.frame)
        if view_mode == "flat":
            shown = self.kept_in_bounds(pane)
            centre = pane.centre + np.array([0, scale * shown.lat])
            edges = np.subtract(self.bounds, (shown.lon, 0) * 2) if self.bounds else np.array(_PANORAMA)
            box = Box(*np.tile(centre, 2) + scale * edges).within(pane)
            return FlatProjection(box, centre, scale, replace(shown, lat=0.0).frame)
        return GlobeProjection(
            Box.around(pane.centre, scale + 1, scale + 1).within(pane), pane.centre, scale, self.frame
        )

    def rotation_for(self, drag: Array, view_mode: ViewMode, pane: Box) -> tuple[float, float]:
        """The change of longitude and latitude that moves the image by `drag` pixels."""
        across, down = drag / self._scale(view_mode, pane)
        if view_mode == "flat":
            start = self.kept_in_bounds(pane)
            end = start.rotated(-across, down).kept_in_bounds(pane)
            return end.lon - start.lon, end.lat - start.lat
        return -across / max(np.cos(self.lat), 0.7 / self.zoom), down

    def kept_in_bounds(self, pane: Box) -> "ViewCamera":
        """The flat view pans only until a pole, or the photograph's edge, meets the edge of the pane."""
        bounds, scale = self.bounds or _PANORAMA, self._scale("flat", pane)
        slack = np.maximum((bounds.width - pane.width / scale, bounds.height - pane.height / scale), 0) / 2
        offset = (np.array([self.lon, -self.lat]) - bounds.centre + np.pi) % (2 * np.pi) - np.pi
        east, south = map(float, bounds.centre + np.clip(offset, -slack, slack))
        return replace(self, lon=east if self.bounds else self.lon, lat=-south)

    def _scale(self, view_mode: ViewMode, pane: Box) -> float:
        zoom = self.zoom / self.fitted_zoom if view_mode == "flat" else self.zoom
        return zoom * unzoomed_scale(view_mode, pane, self.bounds)


def unzoomed_scale(view_mode: ViewMode, pane: Box, bounds: Box | None = None) -> float:
    if view_mode == "inside":
        return max(pane.width, pane.height) / 2 / np.tan(_INSIDE_HALF_FIELD)
    if view_mode == "flat":
        whole = bounds or _PANORAMA
        return min(pane.width / whole.width, pane.height / whole.height)
    if view_mode == "3d":
        return min(pane.width, pane.height) / 5
    return min(pane.width, pane.height) / 2 - 1
