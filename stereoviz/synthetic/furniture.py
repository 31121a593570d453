"""Pieces of furniture. Each stands at its builder's origin; most have their back to the wall at out = 0."""

from itertools import product

import numpy as np
from numpy.random import Generator

from stereoviz.synthetic.ornaments import BRASS, IRON, PAINT, SHADE, cloth, fill_shelf, fitted, vase
from stereoviz.synthetic.solids import Material, SceneBuilder, Texture, euler_rotation

_LAMPLIGHT = np.array([1.0, 0.74, 0.44])


def _legs(builder: SceneBuilder, material: Material, width: float, depth: float, height: float) -> None:
    for right, out in product((-width / 2, width / 2), (-depth / 2, depth / 2)):
        builder.cone(material, (right, 0, out), height, 0.014, 0.026)


def table(builder: SceneBuilder, wood: Material, width: float, height: float, depth: float) -> None:
    """Centred on the builder's origin."""
    builder.box(wood, (0, height - 0.04, 0), (width, 0.04, depth), 0.012)
    _legs(builder, wood, width - 0.14, depth - 0.14, height - 0.04)


def chair(builder: SceneBuilder, wood: Material) -> None:
    table(builder, wood, 0.46, 0.46, 0.44)
    for right in np.linspace(-0.18, 0.18, 5):
        builder.cone(wood, (right, 0.46, -0.19), 0.36, 0.011, 0.011)
    builder.box(wood, (0, 0.8, -0.19), (0.45, 0.08, 0.03), 0.012)


def sofa(builder: SceneBuilder, rng: Generator, cover: Material, wood: Material, seats: int) -> None:
    width = 0.66 * seats
    _legs(builder.at(out=0.5), wood, width + 0.15, 0.68, 0.15)
    builder.box(cover, (0, 0.14, 0.5), (width + 0.1, 0.17, 0.84), 0.03)
    builder.box(cover, (0, 0.2, 0.14), (width + 0.1, 0.62, 0.16), 0.06)
    for side in (-1, 1):
        builder.box(cover, (side * (width / 2 + 0.08), 0.14, 0.5), (0.17, 0.5, 0.88), 0.07)
    for right in (np.arange(seats) - (seats - 1) / 2) * 0.66:
        builder.box(cover, (right, 0.3, 0.6), (0.65, 0.17, 0.7), 0.06)
        builder.at(right, 0.45, 0.33, euler_rotation(pitch=-0.2)).box(
            cover, (0, 0, 0), (0.64, 0.48, 0.18), 0.08
        )
        pillow = cloth(rng) if rng.random() < 0.4 else Material(Texture("weave"), span=0.7)
        lean = euler_rotation(rng.uniform(-0.3, 0.3), -0.4, rng.uniform(-0.12, 0.12))
        builder.at(right * 1.08, 0.47, 0.55, lean).box(pillow, (0, 0, 0), (0.4, 0.38, 0.13), 0.065)


def bookcase(builder: SceneBuilder, rng: Generator, wood: Material, width: float) -> None:
    shelves = int(rng.integers(5, 7))
    height = 0.08 + 0.37 * shelves
    builder.box(wood, (0, 0, 0.02), (width, height, 0.03))
    for side in (-1, 1):
        builder.box(wood, (side * width / 2, 0, 0.17), (0.035, height + 0.035, 0.34))
    for shelf in range(shelves + 1):
        builder.box(wood, (0, 0.08 + 0.37 * shelf, 0.165), (width, 0.03, 0.33))
        if shelf < shelves:
            fill_shelf(builder.at(0, 0.11 + 0.37 * shelf, 0.21), rng, width - 0.06)


def wall_shelves(builder: SceneBuilder, rng: Generator, wood: Material, width: float) -> None:
    for up in (1.3, 1.72, 2.14):
        builder.box(wood, (0, up, 0.12), (width, 0.035, 0.24))
        for side in (-1, 1):
            builder.box(IRON, (side * 0.38 * width, up - 0.09, 0.05), (0.02, 0.09, 0.1))
        fill_shelf(builder.at(0, up + 0.035, 0.12), rng, width - 0.06)


def sideboard(builder: SceneBuilder, wood: Material, width: float) -> None:
    """Its top is at 0.78 m."""
    _legs(builder.at(out=0.24), wood, width - 0.2, 0.3, 0.18)
    builder.box(wood, (0, 0.18, 0.23), (width, 0.57, 0.42))
    builder.box(wood, (0, 0.75, 0.24), (width + 0.04, 0.03, 0.47))
    columns = round(width / 0.55)
    pitch = (width - 0.04) / columns
    for right, up in product((np.arange(columns) - (columns - 1) / 2) * pitch, (0.21, 0.48)):
        builder.box(
            wood._replace(tint=tuple(1.15 * np.array(wood.tint))),
            (right, up, 0.45),
            (pitch - 0.03, 0.24, 0.02),
        )
        builder.box(BRASS, (right, up + 0.14, 0.47), (0.13, 0.018, 0.02))


def door(builder: SceneBuilder, leaf: Material) -> None:
    builder.box(PAINT, (0, 0, 0.015), (1.04, 2.14, 0.03))
    builder.box(leaf, (0, 0.01, 0.03), (0.86, 2.04, 0.03))
    panel = leaf._replace(tint=tuple(0.86 * np.array(leaf.tint)))
    for right, (up, height) in product((-0.19, 0.19), ((0.18, 0.68), (1.05, 0.85))):
        builder.box(panel, (right, up, 0.045), (0.27, height, 0.02), 0.01)
    builder.ellipsoid(BRASS, (0.36, 0.94, 0.08), (0.06, 0.06, 0.06))


def window(builder: SceneBuilder, rng: Generator, curtain: Material, width: float, top: float) -> None:
    sill, height = 0.85, top - 0.85
    view = fitted("garden", int(rng.integers(1000)))._replace(emission=1.7, transparent=True)
    builder.box(view, (0, sill, 0.005), (width, height, 0.01))
    for right, bar in ((-0.5, 0.07), (0, 0.045), (0.5, 0.07)):
        builder.box(PAINT, (right * width, sill, 0.03), (bar, height + 0.06, 0.06))
    for up, bar in ((0, 0.06), (0.34, 0.025), (0.67, 0.025), (1, 0.06)):
        builder.box(PAINT, (0, sill + up * height, 0.025), (width, bar, 0.05))
    builder.box(PAINT, (0, sill - 0.04, 0.09), (width + 0.2, 0.04, 0.18))
    for right in np.arange(-0.42, 0.43, 0.07):
        builder.box(PAINT, (right, 0.16, 0.08), (0.05, 0.54, 0.1), 0.024)
    builder.box(IRON, (0, top + 0.14, 0.17), (width + 0.75, 0.022, 0.022))
    for side, fold in product((-1, 1), range(5)):
        base = (side * (width / 2 + 0.04 + 0.065 * fold), 0.04, 0.17 + rng.uniform(-0.02, 0.02))
        builder.cone(curtain, base, top + 0.09, rng.uniform(0.04, 0.055), 0.034)
    daylight = np.array([0.95, 0.98, 1.05]) * width * height
    builder.light((0, sill + height / 2, 0.1), (width, height, 0), tuple(daylight), outwards=True)


def _shade(builder: SceneBuilder, up: float, radius: float, power: float) -> None:
    builder.cone(SHADE, (0, up, 0), 1.25 * radius, radius, 0.65 * radius)
    builder.light((0, up + 0.6 * radius, 0), (0.8 * radius,) * 3, tuple(power * _LAMPLIGHT))


def floor_lamp(builder: SceneBuilder) -> None:
    builder.cone(IRON, (0, 0, 0), 0.03, 0.16, 0.15)
    builder.cone(BRASS, (0, 0, 0), 1.45, 0.013, 0.013)
    _shade(builder, 1.45, 0.23, 0.6)


def table_lamp(builder: SceneBuilder, rng: Generator) -> None:
    vase(builder, rng, 0.3)
    _shade(builder, 0.3, 0.17, 0.3)


def pendant(builder: SceneBuilder, ceiling: float) -> None:
    builder.cone(IRON, (0, ceiling - 0.03, 0), 0.03, 0.06, 0.07)
    builder.cone(IRON, (0, ceiling - 0.5, 0), 0.5, 0.006, 0.006)
    builder.cone(BRASS, (0, ceiling - 0.5, 0), 0.06, 0.05, 0.025)
    builder.ellipsoid(SHADE, (0, ceiling - 0.78, 0), (0.32, 0.3, 0.32))
    builder.light((0, ceiling - 0.63, 0), (0.17, 0.17, 0.17), (1.0, 0.85, 0.64))
