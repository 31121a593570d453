"""A decoded stream as pictures for the spheres."""

import cv2
import numpy as np

from stereoviz.coding.grid import blurred, level_of
from stereoviz.coding.measures import RatePoint, decoded_correctly
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.compress_results import Fate, Painted, Pictures

_ENLARGED = 3
_RIM_POINTS = 33
# The same at every rate, so that the error is seen to fade as the rate rises.
_ERRORS = (-50.0, 0.0, 50.0)
_ERROR_COLOURS = ("#1a4f94", "#6bacd1", "#f2f2f2", "#e58368", "#9e1228")
_DEPTH_COLOURS = ("#fde725", "#5ec962", "#21918c", "#3b528b", "#440154")
_DEPTH_SPANS = (1.5, 30)
_EMBOSSING = 0.7


def pictures_of(original: Array, point: RatePoint, alone: Array, pose: Pose) -> Pictures:
    turned, decoded = _Turned(pose, len(original)), point.decoded
    grey, error, depth = None, None, None
    if decoded is not None:
        grey = _grey(turned(decoded.image))
        place = (turned(decoded.image - original) - _ERRORS[0]) / np.ptp(_ERRORS)
        error = Painted(_picture(_ramp(place, _ERROR_COLOURS)), _ERROR_COLOURS, _ERRORS)
        depth = None if decoded.depth is None else _depth_map(decoded.depth, decoded.image, turned)
    around = np.linspace(0, 2 * np.pi, _RIM_POINTS)
    rims = point.encoded.atoms.rotated(pose.R.T).rays_at(np.cos(around), np.sin(around))
    outlines = {fate: rims[rows] for fate, rows in _fates(point).items() if rows.any()}
    return Pictures(_grey(turned(original)), _grey(turned(alone)), grey, error, depth, outlines)


class _Turned:
    """Enlarges an image of the right view smoothly, and into the left camera's axes."""

    def __init__(self, pose: Pose, rows: int) -> None:
        rays = pixel_rays(Equirectangular(2 * _ENLARGED * rows, _ENLARGED * rows)).astype(np.float32)
        places = Equirectangular(2 * rows, rows).pixel_from_ray(rays @ pose.R.T.astype(np.float32))
        # A level has a border of one pixel.
        self._places = (places + 1).astype(np.float32)

    def __call__(self, image: Array) -> Array:
        padded = level_of(image, len(image)).padded
        across, down = np.moveaxis(self._places, -1, 0)
        return cv2.remap(padded, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _fates(point: RatePoint) -> dict[Fate, Array]:
    cosets = point.encoded.stream.partial
    resolved, right = np.zeros((2, len(cosets)), bool)
    if point.decoded is not None:
        resolved, right = point.decoded.resolved, decoded_correctly(point.encoded, point.decoded)
    return {
        "full": ~cosets,
        "right": cosets & right,
        "wrong": cosets & resolved & ~right,
        "lost": cosets & ~resolved,
    }


def _depth_map(depth: Array, image: Array, turned: _Turned) -> Painted | None:
    """None if all is too far to have a depth. The image's edges are embossed, to tell what is where."""
    if not np.isfinite(depth).any():
        return None
    near, far = np.percentile(depth[np.isfinite(depth)], [2, 98])
    span = np.clip(far / near, *_DEPTH_SPANS)
    place = turned(np.log(depth / near).clip(0, np.log(span)) / np.log(span))
    edges = turned(image - blurred(image, 2))
    colours = _ramp(place, _DEPTH_COLOURS) + _EMBOSSING * edges[..., None]
    return Painted(_picture(colours), _DEPTH_COLOURS, tuple(np.geomspace(near, near * span, 3)))


def _ramp(place: Array, colours: tuple[str, ...]) -> Array:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    table = [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), channel) for channel in stops.T]
    return np.array(table, np.float32).T.take(_bytes(255 * place), axis=0)


def _grey(levels: Array) -> SphereImage:
    return SphereImage(cv2.cvtColor(_bytes(levels), cv2.COLOR_GRAY2RGB))


def _picture(colours: Array) -> SphereImage:
    return SphereImage(_bytes(colours))


def _bytes(values: Array) -> Array:
    return np.rint(values).clip(0, 255).astype(np.uint8)
