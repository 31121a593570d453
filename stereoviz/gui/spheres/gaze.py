"""Where the viewer looks, and the lens that this makes of a pane."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from stereoviz.geometry.rays import east_at, frame_from, lonlat_from_ray, ray_from_lonlat
from stereoviz.gui.spheres.lenses import Box, Flat, Globe, Inside, Lens
from stereoviz.gui.spheres.scene import Projection
from stereoviz.records import Array

ZOOM_RANGE = (1.0, 40.0)
_INSIDE_HALF_FIELD = np.radians(50)


@dataclass(frozen=True, eq=False)
class Gaze:
    """Longitude and latitude are in the axes `base`: the pose's R, for a right sphere that is linked."""

    lon: float = 0.0
    lat: float = 0.0
    zoom: float = 1.0
    base: Array = field(default_factory=lambda: np.eye(3))

    @property
    def frame(self) -> Array:
        return self.base @ frame_from(ray_from_lonlat(self.lon, self.lat), east_at(self.lon))

    def facing(self, ray: Array) -> "Gaze":
        lon, lat = lonlat_from_ray(np.asarray(ray) @ self.base)
        return replace(self, lon=float(lon), lat=float(lat))

    def rebased(self, base: Array) -> "Gaze":
        """Facing the same ray, upright in other axes."""
        return replace(self, base=base).facing(self.frame[:, 2])

    def rotated(self, lon: float, lat: float) -> "Gaze":
        return replace(self, lon=self.lon + lon, lat=float(np.clip(self.lat + lat, -np.pi / 2, np.pi / 2)))

    def zoomed(self, factor: float) -> "Gaze":
        return replace(self, zoom=float(np.clip(self.zoom * factor, *ZOOM_RANGE)))

    def towards(self, goal: "Gaze", share: float) -> "Gaze":
        """Part of the shortest way to `goal`."""
        swing = cv2.Rodrigues(goal.base @ self.base.T)[0]
        return Gaze(
            self.lon + share * ((goal.lon - self.lon + np.pi) % (2 * np.pi) - np.pi),
            self.lat + share * (goal.lat - self.lat),
            self.zoom * (goal.zoom / self.zoom) ** share,
            cv2.Rodrigues(share * swing)[0] @ self.base,
        )

    def lens(self, projection: Projection, pane: Box) -> Lens:
        scale = self.zoom * unzoomed_scale(projection, pane)
        if projection == "inside":
            return Inside(pane, pane.centre, scale, self.frame)
        if projection == "flat":
            centre = pane.centre + np.array([0, scale * self._flat_lat(pane)])
            box = Box.around(centre, np.pi * scale, np.pi / 2 * scale).within(pane)
            return Flat(box, centre, scale, replace(self, lat=0.0).frame)
        return Globe(
            Box.around(pane.centre, scale + 1, scale + 1).within(pane), pane.centre, scale, self.frame
        )

    def turn_for(self, drag: Array, projection: Projection, pane: Box) -> tuple[float, float]:
        """The change of longitude and latitude that moves the picture by `drag` pixels."""
        across, down = drag / (self.zoom * unzoomed_scale(projection, pane))
        if projection == "flat":
            return -across, replace(self, lat=self._flat_lat(pane) + down)._flat_lat(pane) - self.lat
        return -across / max(np.cos(self.lat), 0.7 / self.zoom), down

    def _flat_lat(self, pane: Box) -> float:
        """A flat picture slides up and down only until a pole meets the pane's edge."""
        reach = max(np.pi / 2 - pane.height / 2 / (self.zoom * unzoomed_scale("flat", pane)), 0)
        return float(np.clip(self.lat, -reach, reach))


def unzoomed_scale(projection: Projection, pane: Box) -> float:
    if projection == "inside":
        return max(pane.width, pane.height) / 2 / np.tan(_INSIDE_HALF_FIELD)
    if projection == "flat":
        return min(pane.width / 2, pane.height) / np.pi
    if projection == "3d":
        return min(pane.width, pane.height) / 5
    return min(pane.width, pane.height) / 2 - 1
