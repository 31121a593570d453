"""Draws measurements, on the spheres and in the 3D view, and the readout beside the pointer."""

from collections.abc import Callable

import numpy as np

from stereoviz.geometry.rays import unit
from stereoviz.gui.canvas import labels, shapes
from stereoviz.gui.canvas.draw_list import DrawList, Pane, Sprite
from stereoviz.gui.canvas.eye import Eye
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.projections import Box
from stereoviz.gui.canvas.scene import Ruler, SphereScene
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName

_SHARES = np.linspace(0, 1, 33)[:, None]
# A label goes on the first of these points that is visible, and where it covers no other label.
_LABEL_ORDER = [16, 12, 20, 8, 24, 4, 28, 0, 32]
_LINE_WIDTH, _END_RADIUS = 2.0, 4.0


def add_rulers_on_sphere(draw_list: DrawList, pane: Pane, scene: SphereScene, layout: PaneLayout) -> None:
    if (pose := scene.pose) is None:
        return
    for ruler in _chosen_first(scene):
        rays = unit(_along(ruler) if pane.side == "left" else _along(ruler) @ pose.R.T + pose.t)
        colour = _colour(ruler, scene)
        if len(ruler.points) > 1:
            width = _LINE_WIDTH * layout.emphasis
            pane.strokes.append(shapes.curves(pane.projection, rays[None], rgba(colour), width))
        _add_ends(draw_list, ruler, rays, pane.projection.locate, pane.projection.box, layout, colour)


def add_rulers_in_3d(draw_list: DrawList, eye: Eye, scene: SphereScene, layout: PaneLayout) -> None:
    for ruler in _chosen_first(scene):
        colour, ends = _colour(ruler, scene), eye.segments(ruler.points[:-1], ruler.points[1:])
        draw_list.strokes.append(shapes.segments(*ends, rgba(colour), _LINE_WIDTH * layout.emphasis))
        _add_ends(draw_list, ruler, _along(ruler), eye.locate, layout.area, layout, colour)


def add_readout(
    draw_list: DrawList, scene: SphereScene, layout: PaneLayout, pixel: Array, side: SideName, ray: Array
) -> None:
    if scene.readout and (text := scene.readout(side, ray)):
        draw_list.sprites.append(
            labels.tag(text, pixel, layout.area, layout, scene.colours.hover, below=False)
        )


def _chosen_first(scene: SphereScene) -> list[Ruler]:
    return sorted(scene.rulers, key=lambda ruler: not ruler.chosen)


def _along(ruler: Ruler) -> Array:
    return ruler.points[0] + _SHARES * (ruler.points[-1] - ruler.points[0])


def _colour(ruler: Ruler, scene: SphereScene) -> str:
    return scene.colours.selection if ruler.chosen else scene.colours.hover


def _add_ends(
    draw_list: DrawList,
    ruler: Ruler,
    path: Array,
    locate: Callable[[Array], Array | None],
    box: Box,
    layout: PaneLayout,
    colour: str,
) -> None:
    for end in path[[0, -1]][: len(ruler.points)]:
        if (pixel := locate(end)) is not None:
            radius, width = _END_RADIUS * layout.emphasis, 1.6 * layout.emphasis
            draw_list.strokes.append(shapes.ring(pixel, radius, rgba(colour), width))
    places = (pixel for pixel in map(locate, path[_LABEL_ORDER]) if pixel is not None and ruler.label)
    for tag in (labels.tag(ruler.label, place, box, layout, colour) for place in places):
        if not any(_overlap(tag, other) for other in draw_list.sprites):
            draw_list.sprites.append(tag)
            return


def _overlap(first: Sprite, second: Sprite) -> bool:
    ends = [sprite.corner + sprite.pixels.shape[1::-1] for sprite in (first, second)]
    return bool((first.corner < ends[1]).all() and (second.corner < ends[0]).all())
