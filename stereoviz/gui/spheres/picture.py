"""What one frame consists of, ready for the renderer, and what can be picked in it."""

from dataclasses import dataclass, field

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.gui.spheres.ellipses import ellipses, waveforms
from stereoviz.gui.spheres.lenses import Lens
from stereoviz.gui.spheres.scene import NO_ROW, Side
from stereoviz.records import Array


@dataclass(frozen=True, eq=False)
class Sprite:
    """Premultiplied RGBA device pixels, and the device pixel of their top left corner."""

    pixels: Array
    corner: Array


@dataclass(eq=False)
class Pane:
    """One sphere and the vertices that are clipped to it. `veil` darkens a photograph; None draws none."""

    side: Side
    lens: Lens
    veil: float | None = None
    waveforms: list[Array] = field(default_factory=list)
    ellipses: list[Array] = field(default_factory=list)
    strokes: list[Array] = field(default_factory=list)

    def add_atoms(
        self, atoms: Atom, colour: Array, width: float, as_waveforms: bool, fill: float = 0.0
    ) -> None:
        if as_waveforms:
            self.waveforms.append(waveforms(self.lens, atoms, colour, 0.7 * width))
        else:
            self.ellipses.append(ellipses(self.lens, atoms, colour, width, fill))


@dataclass(eq=False)
class Picture:
    """Drawn in the order of its fields."""

    dots: list[Array] = field(default_factory=list)
    panes: list[Pane] = field(default_factory=list)
    strokes: list[Array] = field(default_factory=list)
    sprites: list[Sprite] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Targets:
    """The rows of the marks that are drawn, their pixels, and how near the pointer must come to each."""

    rows: Array
    points: Array
    reach: Array

    def nearest(self, point: Array) -> int:
        distances = np.hypot(*(self.points - point).T)
        near = np.flatnonzero(distances <= self.reach)
        return int(self.rows[near[np.argmin(distances[near])]]) if len(near) else NO_ROW


@dataclass(frozen=True, eq=False)
class Pointer:
    """The pointer's pixel, the row of the mark under it, and the rays of a brush stroke under way."""

    point: Array | None = None
    row: int = NO_ROW
    stroke: tuple[Side, Array] | None = None
