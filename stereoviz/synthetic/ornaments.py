"""The small things that fill a room: books, vases, pictures and plants."""

import numpy as np
from numpy.random import Generator

from stereoviz.synthetic.solids import FITTED, Material, SceneBuilder, Texture, euler_rotation
from stereoviz.synthetic.textures import PALETTE, SPINES

PAINT = Material(Texture("plaster"), (0.98, 0.97, 0.93))
IRON = PAINT._replace(tint=(0.2, 0.19, 0.19))
BRASS = PAINT._replace(tint=(0.88, 0.7, 0.36))
SHADE = Material(Texture("fabric"), (1, 0.82, 0.56), span=0.6, emission=3.0)


def fitted(kind: str, variant: int = 0) -> Material:
    return Material(Texture(kind, variant), layout=FITTED)


def cloth(rng: Generator) -> Material:
    return Material(Texture("fabric"), tuple(PALETTE[rng.integers(len(PALETTE))] * 1.08), span=1.2)


def _book(rng: Generator) -> Material:
    spine = int(rng.integers(SPINES))
    return fitted("spines", int(rng.integers(2)))._replace(span=0.8 / SPINES, start=(spine + 0.1) / SPINES)


def book_pile(builder: SceneBuilder, rng: Generator) -> None:
    up = 0.0
    for thickness in rng.uniform(0.025, 0.045, rng.integers(2, 5)):
        length = rng.uniform(0.19, 0.24)
        lying = builder.at(0, up + thickness / 2, 0, euler_rotation(rng.uniform(-0.25, 0.25), 0, np.pi / 2))
        lying.box(_book(rng), (0, -length / 2, 0), (thickness, length, 0.16))
        up += thickness


def vase(builder: SceneBuilder, rng: Generator, height: float) -> None:
    glaze = cloth(rng)._replace(span=0.5)
    belly = height * rng.uniform(0.45, 0.68)
    builder.ellipsoid(glaze, (0, -0.01, 0), (belly, 0.75 * height, belly))
    builder.cone(glaze, (0, 0.6 * height, 0), 0.4 * height, 0.15 * belly, 0.22 * belly)


def globe(builder: SceneBuilder) -> None:
    builder.cone(BRASS, (0, 0, 0), 0.08, 0.09, 0.012)
    builder.ellipsoid(Material(Texture("globe"), span=0.7), (0, 0.07, 0), (0.32, 0.32, 0.32))


def fill_shelf(builder: SceneBuilder, rng: Generator, width: float) -> None:
    right, end = -width / 2, width / 2
    while right < end - 0.06:
        if end - right > 0.28 and rng.random() < 0.35:
            if rng.random() < 0.55:
                vase(builder.at(right + 0.14), rng, rng.uniform(0.17, 0.29))
            else:
                book_pile(builder.at(right + 0.14), rng)
            right += 0.28
        for thickness in rng.uniform(0.03, 0.06, rng.integers(4, 9)):
            if right + thickness < end:
                size = (thickness - 0.003, rng.uniform(0.2, 0.3), 0.17)
                builder.box(_book(rng), (right + thickness / 2, 0, rng.uniform(-0.015, 0.015)), size)
            right += thickness


def picture(builder: SceneBuilder, rng: Generator, frame: Material, width: float, height: float) -> None:
    """Centred on the builder's origin."""
    art = fitted(str(rng.choice(["landscape", "abstract"])), int(rng.integers(1000)))
    for layer, (material, inset) in enumerate(((frame, 0), (PAINT, 0.06), (art, 0.16))):
        size = (width - inset, height - inset, 0.036 + 0.003 * layer)
        builder.box(material, (0, -size[1] / 2, size[2] / 2), size)


def clock(builder: SceneBuilder) -> None:
    """Centred on the builder's origin."""
    face = builder.at(rotation=euler_rotation(pitch=np.pi / 2))
    face.cone(IRON, (0, 0, 0), 0.03, 0.22, 0.22)
    face.cone(PAINT, (0, 0, 0), 0.034, 0.195, 0.195)
    marks = [(hour, 0.14, 0.04) for hour in range(12)]
    for hour, start, length in [*marks, (10.15, 0, 0.1), (1.8, 0, 0.15)]:
        hand = builder.at(rotation=euler_rotation(roll=hour * np.pi / 6))
        hand.box(IRON, (0, start, 0.036), (0.014, length, 0.004))


def plant(builder: SceneBuilder, rng: Generator, height: float) -> None:
    """A pot with stems that lean outwards, each with leaves up its length."""
    pot = 0.24 * height
    clay = Material(Texture("fabric"), (0.84, 0.52, 0.37) if rng.random() < 0.6 else (1, 0.97, 0.9))
    builder.cone(clay, (0, 0, 0), pot, 0.36 * pot, 0.5 * pot)
    builder.cone(IRON, (0, pot, 0), 0.004, 0.45 * pot, 0.45 * pot)
    bark = PAINT._replace(tint=(0.36, 0.33, 0.2))
    for index in range(6):
        length = (height - pot) * rng.uniform(0.55, 0.95)
        stem = builder.at(0, pot, 0, euler_rotation(2.4 * index, rng.uniform(0.08, 0.38)))
        stem.cone(bark, (0, 0, 0), length, 0.007 * height, 0.003 * height)
        for count, up in enumerate(np.linspace(0.3, 1, 4 + int(3 * height)) * length):
            green = np.array([0.3, 0.53, 0.25]) * rng.uniform(0.75, 1.25) + [rng.uniform(0, 0.12), 0, 0]
            size = np.sqrt(height) * rng.uniform(0.15, 0.22)
            leaf = stem.at(
                0, up, 0, euler_rotation(2.4 * count + index, rng.uniform(0.6, 1.5), rng.uniform(-0.5, 0.5))
            )
            leaf.ellipsoid(Material(Texture("wood"), tuple(green)), (0, 0, 0), (0.5 * size, size, 0.008))
