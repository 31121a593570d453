"""What a room is made of: convex solids, their materials, and lights.

World axes are a level camera's: x right, y down, z forward, in metres, with the floor at y = 0.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from stereoviz.records import Array

Triple: TypeAlias = tuple[float, float, float]

BOX, ELLIPSOID, CONE = range(3)
# How a texture lies on a face: repeated, repeated with its grain along the longer side, or once.
TILED, GRAINED, FITTED = range(3)

SOLID = np.dtype(
    [
        ("centre", "f8", 3),
        ("axes", "f8", (3, 3)),  # its own axes, as rows
        ("half", "f8", 3),
        ("kind", "i8"),
        ("form", "f8"),  # a box's corner radius; a cone's (top − bottom) radius over the larger one
        ("texture", "i8"),
        ("layout", "i8"),
        ("span", "f8"),
        ("start", "f8"),
        ("tint", "f8", 3),
        ("emission", "f8"),
        ("transparent", "i8"),
    ]
)


class Texture(NamedTuple):
    kind: str
    variant: int = 0


class Material(NamedTuple):
    """`tint` multiplies the texture, as screen values from 0 to 1.

    `span` is the metres after which the texture repeats or, if `FITTED`, the fraction of its width shown
    from `start`. An emissive material casts no shadow from lamps; sunlight enters through `transparent` ones.
    """

    texture: Texture
    tint: Triple = (1, 1, 1)
    layout: int = TILED
    span: float = 1.0
    start: float = 0.0
    emission: float = 0.0
    transparent: bool = False


@dataclass(frozen=True, eq=False)
class Room:
    """`size` is (width, height, depth). A light's rows are its centre, half size, power and facing."""

    solids: Array
    textures: tuple[Texture, ...]
    lights: Array
    sun_direction: Array
    sun_power: Array
    size: Triple

    def clearance(self, point: Array) -> float:
        """How far a point is from the nearest solid's own bounding box."""
        local = np.einsum("nij,nj->ni", self.solids["axes"], point - self.solids["centre"])
        return float(np.linalg.norm(np.maximum(np.abs(local) - self.solids["half"], 0), axis=1).min())


def euler_rotation(yaw: float = 0, pitch: float = 0, roll: float = 0) -> Array:
    """The rotation about z by `roll`, then about x by `pitch`, then about y by `yaw`."""
    (cy, cp, cr), (sy, sp, sr) = np.cos([yaw, pitch, roll]), np.sin([yaw, pitch, roll])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    return about_y @ [[1, 0, 0], [0, cp, -sp], [0, sp, cp]] @ [[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]]


@dataclass(frozen=True, eq=False)
class SceneBuilder:
    """Adds solids and lights to a room, in a local frame whose axes are (right, up, out to the viewer)."""

    origin: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=lambda: np.eye(3))
    solids: list[tuple[object, ...]] = field(default_factory=list)
    textures: dict[Texture, int] = field(default_factory=dict)
    lights: list[Array] = field(default_factory=list)

    def at(
        self, right: float = 0, up: float = 0, out: float = 0, rotation: Array | None = None
    ) -> "SceneBuilder":
        """A builder whose frame is relative to this one's; both add to the same room."""
        rotation = self.rotation if rotation is None else self.rotation @ rotation
        return replace(self, origin=self._world((right, up, out)), rotation=rotation)

    def box(self, material: Material, base: Triple, size: Triple, rounding: float = 0) -> None:
        """`base` is the middle of the underside, for every shape."""
        self._add(BOX, material, base, size, min(rounding, min(size) / 2))

    def ellipsoid(self, material: Material, base: Triple, size: Triple) -> None:
        self._add(ELLIPSOID, material, base, size, 0)

    def cone(self, material: Material, base: Triple, height: float, bottom: float, top: float) -> None:
        """A truncated cone with these two radii."""
        widest = max(bottom, top)
        self._add(CONE, material, base, (2 * widest, height, 2 * widest), (top - bottom) / widest)

    def light(self, centre: Triple, size: Triple, power: Triple, outwards: bool = False) -> None:
        half = np.abs(self.rotation) @ size / 2
        self.lights.append(np.array([self._world(centre), half, power, -self.rotation[:, 2] * outwards]))

    def room(self, size: Triple, sun_direction: Array, sun_power: Triple) -> Room:
        lights = np.array(self.lights, dtype=float).reshape(-1, 4, 3)
        solids = np.array(self.solids, dtype=SOLID)
        return Room(solids, tuple(self.textures), lights, sun_direction, np.array(sun_power, float), size)

    def _world(self, point: Triple) -> Array:
        return self.origin + self.rotation @ (point[0], -point[1], -point[2])

    def _add(self, shape: int, material: Material, base: Triple, size: Triple, form: float) -> None:
        centre = self._world((base[0], base[1] + size[1] / 2, base[2]))
        texture = self.textures.setdefault(material.texture, len(self.textures))
        surface = (texture, material.layout, material.span, material.start)
        finish = (material.tint, material.emission, material.transparent)
        self.solids.append((centre, self.rotation.T, np.divide(size, 2), shape, form, *surface, *finish))
