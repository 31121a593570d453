"""A depth map as an image on the sphere, in the colours that correspondences have for their depth."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stereoviz import parallel
from stereoviz.depth.sampling import DepthSamples, sample_depth
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import fibonacci_rays
from stereoviz.progress import Job, Progress
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.views.colour_map import colours_at

if TYPE_CHECKING:
    from stereoviz.depth.depth_map import DepthMap

_STAGE = "Drawing the depth"
_MAX_ROWS, _BAND = 2048, 32
_SAMPLES = 10_000
_NO_DEPTH_GREY = 48


@dataclass(frozen=True, eq=False)
class DepthLayer:
    """The `image` is masked where the depth is not reliable. Its colours span `limits`, logarithmically."""

    image: SphereImage
    limits: tuple[float, float]


def trusted_samples(depth: "DepthMap") -> DepthSamples:
    """Reliable, finite points, spread evenly over the sphere."""
    samples = sample_depth(depth, fibonacci_rays(round(_SAMPLES / max(depth.view.share, 0.01))))
    return samples[samples.reliable & np.isfinite(samples.range)]


def layer_steps(depth: "DepthMap", rows: int, limits: tuple[float, float] | None) -> Job[DepthLayer]:
    if limits is None:
        ranges = trusted_samples(depth).range
        near, far = np.percentile(ranges, (3, 97)) if len(ranges) else (1, 100)
        limits = float(near), float(max(far, 1.01 * near))
    rows = min(rows, _MAX_ROWS)
    colour, valid = np.full((rows, 2 * rows, 3), _NO_DEPTH_GREY, np.uint8), np.zeros((rows, 2 * rows), bool)
    for band in parallel.chunks(rows, _BAND):
        pixels = np.stack(np.meshgrid(np.arange(2 * rows), np.arange(rows)[band]), axis=-1)
        rays = Equirectangular(2 * rows, rows).ray_from_pixel(pixels)
        seen = depth.view.image.may_show(rays)
        samples = sample_depth(depth, rays[seen])
        shades = colours_at(
            np.nan_to_num(np.log(samples.range / limits[0]) / np.log(limits[1] / limits[0]), posinf=1)
        )
        shades[np.isnan(samples.range)] = _NO_DEPTH_GREY
        colour[band][seen], valid[band][seen] = shades, samples.reliable
        yield Progress(band.start / rows, _STAGE)
    yield Progress(1.0, _STAGE, DepthLayer(SphereImage(colour, valid), limits))
