"""Draws the pictures of docs/method.md with the product's own atoms and geometry."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import stereoviz as sv
from stereoviz.atoms.epipolar_distance import nodes
from stereoviz.atoms.functions import function_named
from stereoviz.geometry.rays import lonlat_from_ray, ray_from_lonlat, unit

IMAGES = Path(__file__).parents[1] / "docs" / "images"
ORANGE, BLUE, GREEN = "#e66100", "#1f6fd0", "#1a8a4a"


def draw_atom(axes: Axes, atom: sv.Atom, title: str) -> None:
    degrees = np.linspace(-16, 16, 200)
    rays = ray_from_lonlat(*np.radians(np.meshgrid(degrees, degrees)))
    values = function_named("ridge")(*atom.coordinates_of(rays.reshape(-1, 3))).reshape(200, 200)
    axes.imshow(values, "gray", vmin=-2, vmax=2, origin="lower", extent=(-16, 16, -16, 16))
    axes.set(title=title, xlabel="Longitude (°)", ylabel="Latitude (°)")


def in_degrees(rays: np.ndarray) -> np.ndarray:
    return np.degrees(lonlat_from_ray(rays))


def atom_figure() -> Figure:
    figure = Figure((9, 3.4), layout="constrained")
    one, gallery = figure.subplots(1, 2, width_ratios=(1, 1.5))
    atom = sv.Atom.at(0, 0, -0.5, 14, 6)
    draw_atom(one, atom, "An atom with α = 14 and β = 6")
    for u, v, label in ((1.0, 0.0, "1/α"), (0.0, -1.0, "1/β")):
        end = in_degrees(atom.rays_at(np.array([u]), np.array([v]))[0])
        one.annotate("", end, (0, 0), arrowprops={"arrowstyle": "->", "color": ORANGE, "linewidth": 2})
        one.text(*(end + 0.8), label, color=ORANGE, fontsize=12, fontweight="bold")
    atoms = np.pad(
        sv.Dictionary.log_spaced().waveforms()[0], [(0, 0)] * 2 + [(1, 1)] * 2, constant_values=np.nan
    )
    atoms /= np.nanmax(np.abs(atoms), axis=(2, 3), keepdims=True)
    gallery.imshow(np.block([list(row) for row in atoms.swapaxes(0, 1)]), "gray", vmin=-1, vmax=1)
    gallery.set_title("Five scales at four orientations, on 12×12 patches")
    gallery.axis("off")
    return figure


def transform_figure() -> Figure:
    figure = Figure((7.5, 3.6), layout="constrained")
    atoms = sv.Atom.at(-0.03, 0, -0.3, 10, 6), sv.Atom.at(0.05, 0.02, 0.35, 17, 7)
    steps, line = np.linspace(-1, 1, 5), np.linspace(-1, 1, 20)
    for axes, atom, title in zip(
        figure.subplots(1, 2), atoms, ("Left atom", "Right atom: the grid under Q"), strict=True
    ):
        draw_atom(axes, atom, title)
        for step in steps:
            for u, v in ((np.full(20, step), line), (line, np.full(20, step))):
                axes.plot(*in_degrees(atom.rays_at(u, v)), color=BLUE, linewidth=0.9)
        axes.plot(*in_degrees(nodes(atom)), "o", color=ORANGE, markersize=4)
    return figure


def epipolar_figure() -> Figure:
    figure = Figure((7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    screen = np.array([[1, 0.25, 0], [0, 0.55, 0.835]])
    centres, point = np.array([[-1.8, 0, 0], [1.8, 0, 0]]), np.array([0.0, 3.4, 0.3])
    angles = np.linspace(0, 2 * np.pi, 200)[:, None]
    circle = np.cos(angles) * [1, 0, 0] + np.sin(angles) * unit(point * [0, 1, 1])

    def plot(points: np.ndarray, *style: str, **more: object) -> None:
        axes.plot(*(screen @ np.atleast_2d(points).T), *style, **more)

    def label(place: np.ndarray, text: str, offset: tuple[int, int], colour: str = "black") -> None:
        axes.annotate(text, screen @ place, offset, textcoords="offset points", color=colour, ha="center")

    axes.fill(*(screen @ np.vstack([centres, point]).T), color=GREEN, alpha=0.12, linewidth=0)
    plot(centres, "k--o", linewidth=1)
    for centre, side, name in zip(centres, (1, -1), ("Left", "Right"), strict=True):
        axes.plot(*(screen @ centre + 1.03 * np.hstack([np.cos(angles), np.sin(angles)])).T, color="0.6")
        plot(centre + circle, color=GREEN)
        plot(np.array([centre, point]), color=ORANGE)
        plot(centre + unit(point - centre), "o", color=ORANGE)
        plot(centre + np.array([side, 0, 0]), "s", color=BLUE)
        label(centre, f"{name} camera", (0, -16))
        label(centre + np.array([side, 0, 0]), "Epipole", (24 * side, -15), BLUE)
    plot(point, "k*", markersize=11)
    label(point, "Scene point", (0, 9))
    label(np.array([-0.1, 1.0, 0.1]), "Epipolar plane", (0, 0), GREEN)
    label(centres[0] + circle[60], "Epipolar circle", (6, 10), GREEN)
    axes.set_aspect("equal")
    axes.axis("off")
    return figure


if __name__ == "__main__":
    for name, draw in (("atom", atom_figure), ("transform", transform_figure), ("epipolar", epipolar_figure)):
        draw().savefig(IMAGES / f"{name}.png", dpi=100)
