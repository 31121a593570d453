"""Furnished rooms, one for each random seed. Above table height, the middle of each is free for cameras."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stereoviz.errors import require_range
from stereoviz.geometry.rays import unit
from stereoviz.synthetic import furniture, ornaments
from stereoviz.synthetic.ornaments import PAINT, cloth, fitted
from stereoviz.synthetic.solids import GRAINED, Material, Room, SceneBuilder, Texture, Triple, euler_rotation

_WALL_THICKNESS = 0.2
_WOODS = ((0.86, 0.66, 0.45), (0.66, 0.46, 0.31), (0.92, 0.79, 0.6), (0.74, 0.47, 0.32))
_PLASTERS = ((1, 0.96, 0.88), (0.72, 0.8, 0.71), (0.68, 0.78, 0.84), (0.96, 0.82, 0.62), (0.96, 0.96, 0.96))


class RoomStyle(NamedTuple):
    """`walls` are the materials of the walls with the sign, the windows, the desk and the sofa.

    `sides` gives the direction of each of those walls, in multiples of 90° to the right of straight ahead.
    """

    size: Triple
    sides: tuple[int, ...]
    walls: tuple[Material, ...]
    floor: Material
    ceiling: Material
    wood: Material
    upholstery: Material
    curtains: Material
    beams: int


def random_style(rng: Generator) -> RoomStyle:
    def surface(kind: str, tints: tuple[Triple, ...], span: float) -> Material:
        texture = Texture(kind, int(rng.integers(3)))
        return Material(texture, tints[rng.integers(len(tints))], span=span * rng.uniform(0.9, 1.2))

    def wall() -> Material:
        kind = str(rng.choice(["plaster", "brick", "planks", "tiles"], p=[0.55, 0.25, 0.12, 0.08]))
        return surface(kind, ((1, 1, 1),) if kind == "brick" else _PLASTERS, 2.6)

    return RoomStyle(
        size=tuple(rng.uniform((5.6, 2.7, 5.6), (7.6, 3.4, 7.6))),
        sides=tuple(rng.permutation(4)),
        walls=tuple(wall() for _ in range(4)),
        floor=surface("planks", _WOODS, 3.2) if rng.random() < 0.7 else surface("tiles", _PLASTERS, 3.2),
        ceiling=surface("plaster" if rng.random() < 0.6 else "planks", (PAINT.tint,), 3.2),
        wood=surface("wood", _WOODS, 1.4)._replace(layout=GRAINED),
        upholstery=cloth(rng),
        curtains=cloth(rng),
        beams=int(rng.choice([0, 4, 6])),
    )


def furnished_room(seed: int, *, plants: bool = True, style: RoomStyle | None = None) -> Room:
    """The room of a random seed. Leaving out its plants changes nothing else."""
    require_range("The seed", seed, 0, 2**63)
    style_rng, rng, plant_rng = np.random.default_rng(seed).spawn(3)
    style = style or random_style(style_rng)
    width, height, depth = style.size
    builder = SceneBuilder()
    builder.box(style.floor, (0, -_WALL_THICKNESS, 0), (width, _WALL_THICKNESS, depth))
    builder.box(style.ceiling, (0, height, 0), (width, _WALL_THICKNESS, depth))
    for out in (np.arange(style.beams) - (style.beams - 1) / 2) * depth / max(style.beams, 1):
        builder.box(style.wood, (0, height - 0.15, out), (width, 0.15, 0.13))

    pots: list[tuple[SceneBuilder, float]] = []
    furnishers = (_sign_wall, _window_wall, _desk_wall, _sofa_wall)
    for furnish_wall, side, material in zip(furnishers, style.sides, style.walls, strict=True):
        length, away = (depth, width / 2) if side % 2 else (width, depth / 2)
        wall = builder.at(rotation=euler_rotation(side * np.pi / 2)).at(out=-away)
        wall.box(material, (0, 0, -_WALL_THICKNESS / 2), (length, height, _WALL_THICKNESS))
        wall.box(PAINT, (0, 0, 0.01), (length, 0.12, 0.02))
        wall.box(PAINT, (0, height - 0.07, 0.025), (length, 0.07, 0.05))
        pots += furnish_wall(wall, rng, style, length)
        pots.append((wall.at(length / 2 - 0.5, 0, 0.55), rng.uniform(1.3, 1.9)))

    middle = builder.at(rotation=euler_rotation(style.sides[3] * np.pi / 2))
    middle.box(fitted("rug", int(rng.integers(1000))), (0, 0, -0.35), (2.9, 0.012, 2.5))
    low_table = middle.at(rng.uniform(-0.2, 0.2), 0, -1.25, euler_rotation(rng.uniform(-0.1, 0.1)))
    furniture.table(low_table, style.wood, 1.15, 0.42, 0.58)
    ornaments.book_pile(low_table.at(-0.3, 0.42), rng)
    ornaments.vase(low_table.at(0.02, 0.42, -0.1), rng, 0.2)
    pots.append((low_table.at(0.33, 0.42), 0.36))
    for side in (-1, 1):
        furniture.pendant(middle.at(side * 0.9, 0, side * 1.1), height)
    if plants:
        for pot, plant_height in pots:
            ornaments.plant(pot, plant_rng, plant_height)

    sun = euler_rotation(style.sides[1] * np.pi / 2) @ unit(
        [rng.uniform(-0.5, 0.5), -rng.uniform(0.55, 0.8), 1]
    )
    return builder.room(style.size, sun, (2.9, 2.3, 1.55))


def _sign_wall(
    wall: SceneBuilder, rng: Generator, style: RoomStyle, length: float
) -> list[tuple[SceneBuilder, float]]:
    wall.box(style.wood, (0, 1.5, 0.02), (2.18, 0.78, 0.04))
    wall.box(fitted("sign"), (0, 1.54, 0.025), (2.1, 0.7, 0.05))
    furniture.sideboard(wall, style.wood, rng.uniform(1.8, 2.1))
    furniture.table_lamp(wall.at(-0.68, 0.78, 0.26), rng)
    ornaments.book_pile(wall.at(-0.2, 0.78, 0.28), rng)
    ornaments.globe(wall.at(0.22, 0.78, 0.26))
    for side in (-1, 1):
        width = min(length / 2 - 2, 1.3)
        furniture.bookcase(wall.at(side * (1.28 + width / 2)), rng, style.wood, width)
    return [(wall.at(0.7, 0.78, 0.26), 0.55)]


def _window_wall(
    wall: SceneBuilder, rng: Generator, style: RoomStyle, length: float
) -> list[tuple[SceneBuilder, float]]:
    width = rng.uniform(1.2, 1.45)
    for side in (-1, 1):
        furniture.window(wall.at(side * length * 0.225), rng, style.curtains, width, style.size[1] - 0.5)
    ornaments.clock(wall.at(0, 1.95))
    armchair = wall.at(rng.uniform(-0.5, 0.5), 0, 0.4, euler_rotation(rng.uniform(-0.4, 0.4)))
    furniture.sofa(armchair, rng, cloth(rng), style.wood, 1)
    return [(wall.at(side * (length * 0.225 + 0.3), 0.85, 0.12), 0.4) for side in (-1, 1)]


def _desk_wall(
    wall: SceneBuilder, rng: Generator, style: RoomStyle, length: float
) -> list[tuple[SceneBuilder, float]]:
    desk = wall.at(rng.uniform(-0.1, 0.2))
    furniture.table(desk.at(out=0.38), style.wood, 1.7, 0.75, 0.7)
    furniture.chair(desk.at(0.1, 0, 0.9, euler_rotation(np.pi + rng.uniform(-0.6, 0.6))), style.wood)
    furniture.wall_shelves(desk, rng, style.wood, 1.7)
    furniture.table_lamp(desk.at(0.62, 0.75, 0.42), rng)
    ornaments.book_pile(desk.at(-0.1, 0.75, 0.4), rng)
    furniture.door(wall.at(1.15 - length / 2), style.upholstery._replace(texture=style.wood.texture))
    ornaments.picture(wall.at(1.65, 1.65), rng, style.wood, 0.8, 1.05)
    return [(desk.at(-0.6, 0.75, 0.42), 0.5)]


def _sofa_wall(
    wall: SceneBuilder, rng: Generator, style: RoomStyle, length: float
) -> list[tuple[SceneBuilder, float]]:
    furniture.sofa(wall, rng, style.upholstery, style.wood, 3)
    furniture.floor_lamp(wall.at(-1.55, 0, 0.4))
    furniture.table(wall.at(1.5, 0, 0.4), style.wood, 0.48, 0.55, 0.48)
    ornaments.vase(wall.at(1.5, 0.55, 0.4), rng, 0.36)
    ornaments.picture(wall.at(0, 1.75), rng, style.wood, 1.25, 1.0)
    for side in (-1, 1):
        for up in (1.45, 2.05):
            width, height = rng.uniform((0.45, 0.45), (0.6, 0.55))
            ornaments.picture(wall.at(side * 1.03, up), rng, ornaments.IRON, width, height)
        ornaments.picture(wall.at(side * (length / 4 + 0.65), 1.8), rng, style.wood, 0.62, 0.82)
    return []
