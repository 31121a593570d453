"""Finding the parts of a fisheye's or a mirror's image that show no scene: the dark border and centre."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.records import Array

_WORKING_SIDE = 800
# In grey levels. The border is black except for noise and stray light.
_MAX_BLACK = 40
_ABOVE_BLACK = 12
# Of the image's shorter side: a border is blurred, and JPEG rings beside it.
_MARGIN = 0.008
_MIN_HOLE = 0.03
_DIRECTIONS = 180
# A hazy border darkens by this much in most directions at once.
_BORDER_DROP = 0.12


@dataclass(frozen=True)
class ImageCircle:
    """The image circle, as an annulus in pixels. `inner` is zero with no dark centre."""

    centre: tuple[float, float]
    inner: float
    outer: float

    def covers(self, shape: tuple[int, ...], scale: float = 1.0) -> Array:
        """Its pixels in an image of `scale` times the size."""
        down, across = (
            ((np.arange(count, dtype=np.float32) + 0.5) / scale - 0.5 - middle) ** 2
            for count, middle in zip(shape[:2], self.centre[::-1], strict=True)
        )
        return (across >= self.inner**2 - down[:, None]) & (across <= self.outer**2 - down[:, None])


def find_image_circle(colour: Array) -> ImageCircle | None:
    """The circle that a dark border encloses, if there is one."""
    grey, scale = _small_grey(colour)
    lit = _lit_hull(grey)
    if lit is None:
        return None
    border = np.argwhere((lit & ~cv2.erode(lit, None)) > 0)[:, ::-1].astype(float)  # type: ignore[call-overload]
    if len(border) < 20:
        return None
    kept = border
    # Dark things at the border cut chords out of the circle, so the points well inside it are dropped.
    for _ in range(6):
        fit = np.linalg.lstsq(np.column_stack([2 * kept, np.ones(len(kept))]), (kept**2).sum(axis=1))[0]
        radius = np.sqrt(fit[2] + fit[:2] @ fit[:2])
        kept = border[np.hypot(*(border - fit[:2]).T) > radius - 1]
    hole = _dark_centre(grey, fit[:2])
    u, v = (fit[:2] + 0.5) / scale - 0.5
    return ImageCircle((float(u), float(v)), hole[1] / scale if hole else 0.0, float(radius + 0.5) / scale)


def scene_mask(colour: Array, axis: Array) -> Array | None:
    """False on a dark border or centre, and for a margin around them. `axis` is the lens's pixel."""
    grey, scale = _small_grey(colour)
    middle = (axis + 0.5) * scale - 0.5
    lit = _lit_hull(grey)
    if lit is None:
        lit = np.ones_like(grey)
        if radius := _hazy_border(grey, middle):
            lit *= ImageCircle(tuple(middle), 0, radius).covers(grey.shape)
    if hole := _dark_centre(grey, middle):
        lit[ImageCircle(hole[0], 0, hole[1] + 1).covers(grey.shape)] = 0
    if lit.all():
        return None
    reach = 2 * int(np.ceil(_MARGIN * min(grey.shape)) + 1) + 1
    lit = cv2.erode(255 * lit, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    return cv2.resize(lit, colour.shape[1::-1], interpolation=cv2.INTER_LINEAR) > 127


def looks_unstitched(colour: Array) -> bool:
    """Whether a 2:1 frame holds two bright discs on black."""
    grey = cv2.resize(_small_grey(colour)[0], (128, 64), interpolation=cv2.INTER_AREA)
    outside = np.tile(~ImageCircle((31.5, 31.5), 0, 35).covers((64, 64)), 2)
    borders = np.tile(ImageCircle((31.5, 31.5), 22, 28).covers((64, 64)), 2)
    if np.mean(grey[outside] < _MAX_BLACK) < 0.95:
        return False
    # A panorama that is black at both poles is black between the discs' corners too.
    return bool(np.quantile(grey[borders], 0.2) > np.quantile(grey[outside], 0.95) + _ABOVE_BLACK)


def _small_grey(colour: Array) -> tuple[Array, float]:
    scale = min(_WORKING_SIDE / max(colour.shape[:2]), 1.0)
    size = [max(round(side * scale), 1) for side in colour.shape[1::-1]]
    return np.max(cv2.split(cv2.resize(colour, size, interpolation=cv2.INTER_AREA)), axis=0), scale


def _lit_hull(grey: Array) -> Array | None:
    """Ones inside the convex hull of what is brighter than the corners, if three of them are black."""
    side = max(min(grey.shape) // 25, 1)
    ends = (slice(side), slice(-side, None))
    black = sorted(np.quantile(grey[down, across], 0.9) for down in ends for across in ends)[2]
    if black > _MAX_BLACK:
        return None
    bright = (cv2.medianBlur(grey, 3) > black + _ABOVE_BLACK).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(bright)
    # Small patches are hot pixels, or a time stamp in the border.
    areas = np.append(0, stats[1:, cv2.CC_STAT_AREA])
    points = cv2.findNonZero((areas > 0.02 * areas.max()).astype(np.uint8)[labels])
    return None if points is None else cv2.fillConvexPoly(np.zeros_like(grey), cv2.convexHull(points), (1,))


def _hazy_border(grey: Array, middle: Array) -> float | None:
    """The radius at which an image starts to darken in all directions, for a border lit by lens flare."""
    radii, directions = (
        np.arange(0.4 * min(grey.shape), np.hypot(*grey.shape) / 2),
        np.arange(_DIRECTIONS) / _DIRECTIONS,
    )
    if len(radii) < 30:
        return None
    points = (np.exp(2j * np.pi * directions)[:, None] * radii + complex(*middle)).astype(np.complex64)
    logs = np.log(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5) + 10)
    polar = cv2.remap(logs, points.real, points.imag, cv2.INTER_LINEAR, borderValue=(np.nan,))
    span = max(round(0.02 * min(grey.shape)), 2)
    drops = polar[:, :-span] - polar[:, span:]
    seen = np.isfinite(drops).sum(axis=0)
    agreed = np.where(seen > _DIRECTIONS / 5, (drops > _BORDER_DROP).sum(axis=0) / np.maximum(seen, 1), 0)
    return float(radii[np.argmax(agreed > 0.7)]) if agreed.max() > 0.7 else None


def _dark_centre(grey: Array, middle: Array) -> tuple[tuple[float, float], float] | None:
    """The centre and radius of a dark disc about the axis, with mostly brighter pixels around it."""
    near = ImageCircle(tuple(middle), 0, 0.03 * min(grey.shape) + 1).covers(grey.shape)
    if not near.any() or (black := np.median(grey[near])) > _MAX_BLACK:
        return None
    dark = np.pad(cv2.medianBlur(grey, 3) <= black + _ABOVE_BLACK, 1).astype(np.uint8)
    room = cv2.distanceTransform(dark, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1] * near
    v, u = np.unravel_index(room.argmax(), room.shape)
    centre, radius = (float(u), float(v)), float(room.max())
    beside = grey[ImageCircle(centre, radius + 1, 1.1 * radius + 3).covers(grey.shape)]
    round_and_large = radius > _MIN_HOLE * min(grey.shape) and np.mean(beside > black + _ABOVE_BLACK) > 0.6
    return (centre, radius) if round_and_large else None
