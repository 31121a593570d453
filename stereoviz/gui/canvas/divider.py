"""The draggable line that divides each sphere between two images."""

import numpy as np

from stereoviz.gui.canvas import labels, shapes
from stereoviz.gui.canvas.draw_list import Sprite
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.projections import GlobeProjection, ScreenProjection
from stereoviz.gui.canvas.scene import Divider
from stereoviz.records import Array

_HANDLE_RADIUS, _GRAB_DISTANCE, _LABEL_GAP = 11, 12, 5
_COLOUR = "#ffffff"


def divider_ends(divider: Divider, projection: ScreenProjection) -> Array:
    """The pixels of its top and its bottom. On a globe it is a chord."""
    box = projection.box
    x, half = box.left + divider.position * box.width, box.height / 2
    if isinstance(projection, GlobeProjection):
        half = min(half, np.sqrt(max(projection.scale**2 - (x - projection.centre[0]) ** 2, 1)))
    return np.array([(x, box.centre[1] - half), (x, box.centre[1] + half)])


def is_on_divider(divider: Divider, projection: ScreenProjection, point: Array) -> bool:
    top, bottom = divider_ends(divider, projection)
    return bool(np.abs(point - np.clip(point, top, bottom)).max() <= _GRAB_DISTANCE)


def divider_position(projection: ScreenProjection, point: Array) -> float:
    return float(np.clip((point[0] - projection.box.left) / projection.box.width, 0, 1))


def divider_strokes(divider: Divider, projection: ScreenProjection, layout: PaneLayout) -> Array:
    """The line, and a handle near its foot, where it hides little."""
    (top, bottom), radius = divider_ends(divider, projection), _HANDLE_RADIUS * layout.emphasis
    handle, gap = top + 0.82 * (bottom - top), np.array([0, radius])
    colour, width = shapes.rgba(_COLOUR), 1.4 * layout.emphasis
    ends = np.array([np.minimum(top, handle - gap), np.maximum(bottom, handle + gap)])
    arrow = radius * np.array([(0.7, 0), (0.2, -0.4), (0.2, 0.4)])
    return np.concatenate(
        [
            shapes.segments(ends, np.array([handle - gap, handle + gap]), colour, width),
            shapes.ring(handle, radius, colour, width),
            *(shapes.triangle(handle + sign * arrow, colour) for sign in (1, -1)),
        ]
    )


def divider_labels(divider: Divider, projection: ScreenProjection, layout: PaneLayout) -> list[Sprite]:
    """Each image's name beside the top of the line, if there is room for it."""
    top, box, sprites = divider_ends(divider, projection)[0], projection.box, []
    for text, sign in zip(divider.labels, (-1, 1), strict=True):
        point = top + np.array([sign * _LABEL_GAP, 20]) * layout.emphasis
        sprite = labels.beside(text, point, layout, _COLOUR, anchor=(1 - sign) / 2)
        left = sprite.corner[0] / layout.ratio
        if box.left <= left <= box.right - sprite.pixels.shape[1] / layout.ratio:
            sprites.append(sprite)
    return sprites
