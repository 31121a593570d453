"""The geometry of one frame, ready for the renderer, and what can be picked in it."""

from dataclasses import dataclass, field

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.gui.canvas.ellipses import ellipses, waveforms
from stereoviz.gui.canvas.projections import ScreenProjection
from stereoviz.gui.canvas.scene import NO_ROW
from stereoviz.records import Array
from stereoviz.workspace.views.tools import SideName


@dataclass(frozen=True, eq=False)
class Sprite:
    """Premultiplied RGBA device pixels, and the device pixel of their top left corner."""

    pixels: Array
    corner: Array


@dataclass(eq=False)
class Pane:
    """One sphere and the vertices that are clipped to it. `dimming` darkens a photograph; None draws none.

    `spotlight` is a cap that is not dimmed: its centre ray and the cosine of its radius. Left of the pixel
    `divider`, the divider's image is drawn.
    """

    side: SideName
    projection: ScreenProjection
    dimming: float | None = None
    spotlight: tuple[float, ...] = (0.0, 0.0, 0.0, 0.5)
    divider: float | None = None
    depth_tested: bool = False
    waveforms: list[Array] = field(default_factory=list)
    ellipses: list[Array] = field(default_factory=list)
    strokes: list[Array] = field(default_factory=list)

    def add_atoms(
        self,
        atoms: Atom,
        colour: Array,
        width: float,
        as_waveforms: bool,
        fill: float = 0.0,
        depth: Array | float = 0.0,
    ) -> None:
        if as_waveforms:
            self.waveforms.append(waveforms(self.projection, atoms, colour, 0.7 * width, depth))
        else:
            self.ellipses.append(ellipses(self.projection, atoms, colour, width, fill, depth=depth))


@dataclass(frozen=True, eq=False)
class Solid:
    """A textured mesh, or else points, seen from `eye`. Lengths are in their own unit."""

    projection: ScreenProjection
    eye: Array
    near: float
    vertices: Array
    faces: Array | None = None
    texture: Array | None = None


@dataclass(eq=False)
class DrawList:
    """The fields are drawn in this order."""

    solid: Solid | None = None
    panes: list[Pane] = field(default_factory=list)
    strokes: list[Array] = field(default_factory=list)
    sprites: list[Sprite] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class PickTargets:
    """The rows of the drawn marks, their pixels, and the radius within which each can be picked."""

    rows: Array
    points: Array
    radius: Array

    def nearest(self, point: Array) -> int:
        distances = np.hypot(*(self.points - point).T)
        near = np.flatnonzero(distances <= self.radius)
        return int(self.rows[near[np.argmin(distances[near])]]) if len(near) else NO_ROW


@dataclass(frozen=True, eq=False)
class Pointer:
    """The pointer's pixel, the row of the mark under it, and the rays of the brush stroke in progress."""

    point: Array | None = None
    row: int = NO_ROW
    stroke: tuple[SideName, Array] | None = None
