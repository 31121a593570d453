"""A photograph through any camera model as ideal pinhole images, called faces.

Tools that know only pinhole cameras also tend to ignore masks and the principal point. So each face is
centred on its own axis, and cut to a rectangle in which every pixel shows the scene.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereoviz import parallel
from stereoviz.geometry.cameras import Camera
from stereoviz.geometry.layouts import CubeMap, inside
from stereoviz.geometry.lenses import Calibrated, Pinhole
from stereoviz.geometry.rays import angle_between, frame_from, unit, upright_frame
from stereoviz.io.images.frame import Frame
from stereoviz.io.images.orientation import Reoriented
from stereoviz.records import Array
from stereoviz.sphere.image_circle import scene_mask

FACE_NAMES = ("right", "left", "up", "down", "front", "back")

_CUBE = CubeMap(6, 1, "strip").faces
# A view that reaches no further from its middle becomes a single face.
_NARROW = np.radians(65)
# A wide view gives no face where less than this fraction of a cube's face would be left.
_MIN_FRACTION = 0.1
_PROBES = 64


@dataclass(frozen=True, eq=False)
class Face:
    """The columns of `camera_from_face` are the face's axes in the frame of the original camera."""

    name: str
    camera: Pinhole
    camera_from_face: Array


@dataclass(frozen=True, eq=False)
class Photograph:
    """An image as stored, with its camera."""

    frame: Frame
    camera: Camera

    def faces(self) -> list[Face]:
        """Up to six faces of a cube for a wide view, and one face for a narrow one."""
        camera = self.camera
        if isinstance(camera, Pinhole) and not any(camera.distortion):
            return [Face("front", camera.resized(*self.frame.colour.shape[1::-1]), np.eye(3))]
        sides = (np.linspace(0, side - 1, _PROBES) for side in (camera.width, camera.height))
        rays = camera.ray_from_pixel(np.stack(np.meshgrid(*sides), axis=-1))
        rays = rays[self._shows(rays)]
        if not len(rays):
            return []
        middle = unit(rays.mean(axis=0))
        if (rays @ middle).min() > np.cos(_NARROW):
            local = rays @ upright_frame(middle)
            found = [
                self._face("front", upright_frame(middle), np.abs(local[:, :2] / local[:, 2:]).max(axis=0))
            ]
        else:
            found = [self._cube_face(name, axes.T) for name, axes in zip(FACE_NAMES, _CUBE, strict=True)]
        return [face for face in found if face]

    def rendered(self, face: Face) -> Array:
        """The face's RGB image."""
        width, height = face.camera.width, face.camera.height

        def render(band: slice) -> Array:
            pixels = np.stack(np.meshgrid(np.arange(width), np.arange(band.start, band.stop)), axis=-1)
            where = self._pixels(face.camera.ray_from_pixel(pixels) @ face.camera_from_face.T)
            u, v = np.moveaxis(np.nan_to_num(where).astype(np.float32), -1, 0)
            return cv2.remap(self.frame.colour, u, v, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

        return np.vstack(list(parallel.imap(render, parallel.chunks(height, max(2**16 // width, 1)))))

    def _cube_face(self, name: str, axes: Array) -> Face | None:
        """A side of the cube that is only partly in view is rotated towards that part."""
        rays = _probe_rays(np.ones(2)) @ axes.T
        shown = self._shows(rays)
        if shown.mean() < _MIN_FRACTION:
            return None
        aimed = axes if shown.all() else frame_from(unit(rays[shown].mean(axis=0)), axes[:, 0])
        return self._face(name, aimed, np.ones(2))

    def _face(self, name: str, axes: Array, reach: Array) -> Face | None:
        """The largest centred rectangle that is all in view, with half-angle tangents up to `reach`."""
        shown = self._shows(_probe_rays(reach) @ axes.T)
        quadrant = (shown & shown[::-1] & shown[:, ::-1] & shown[::-1, ::-1])[_PROBES:, _PROBES:]
        filled = np.logical_and.accumulate(np.logical_and.accumulate(quadrant, axis=0), axis=1)
        areas = filled * np.outer(*[np.arange(_PROBES + 1) / _PROBES] * 2)
        if areas.max() < _MIN_FRACTION:
            return None
        down, across = np.unravel_index(areas.argmax(), areas.shape)
        tangents = reach * (across, down) / _PROBES
        width, height = np.maximum(np.round(2 * tangents * self._focal_length), 1).astype(int).tolist()
        focal = float(max((width, height) / (2 * tangents)))
        return Face(name, Pinhole(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2), axes)

    @cached_property
    def _focal_length(self) -> float:
        """The typical pixels per radian. All faces use this value, so that they share a camera."""
        if isinstance(self.camera, CubeMap):
            # Its pixels are then copied, and not blended with those of the next face in the file.
            return self.frame.scale * self.camera.side / 2
        sides = (np.linspace(0, side - 2, _PROBES) for side in (self.camera.width, self.camera.height))
        pixels = np.stack(np.meshgrid(*sides), axis=-1)
        rays = self.camera.ray_from_pixel(pixels)
        steps = np.maximum(
            *(angle_between(rays, self.camera.ray_from_pixel(pixels + way)) for way in np.eye(2))
        )
        return self.frame.scale / float(np.median(steps[steps > 0]))

    def _pixels(self, rays: Array) -> Array:
        """In the frame's own pixels, which may be fewer than the file's."""
        scale = np.divide(self.frame.colour.shape[1::-1], (self.camera.width, self.camera.height))
        return (self.camera.pixel_from_ray(rays) + 0.5) * scale - 0.5

    def _shows(self, rays: Array) -> Array:
        shown = inside(self.camera, self.camera.pixel_from_ray(rays))
        for mask in (self.frame.usable, self._image_circle):
            if mask is not None:
                u, v = np.rint(self._pixels(rays[shown])).astype(int).T
                shown[shown] = mask[v.clip(0, len(mask) - 1), u.clip(0, mask.shape[1] - 1)]
        return shown

    @cached_property
    def _image_circle(self) -> Array | None:
        lens = self.camera.upright if isinstance(self.camera, Reoriented) else self.camera
        if not isinstance(lens, Calibrated) or isinstance(lens, Pinhole):
            return None
        return scene_mask(self.frame.colour, self._pixels(np.array([0.0, 0.0, 1.0])))


def _probe_rays(reach: Array) -> Array:
    x, y = np.meshgrid(*(np.linspace(-side, side, 2 * _PROBES + 1) for side in reach))
    return unit(np.stack([x, y, np.ones_like(x)], axis=-1))
