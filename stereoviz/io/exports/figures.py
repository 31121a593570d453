"""The contents of a publication figure, as frozen records. `figure_file` draws them."""

from dataclasses import dataclass
from typing import Literal

from stereoviz.records import Array

SUFFIXES = (".pdf", ".svg", ".png")


@dataclass(frozen=True, eq=False)
class Series:
    """NaN leaves a gap. With `markers` and no `width` it is a scatter plot. A `label` enters the legend."""

    x: Array
    y: Array
    colour: str
    label: str = ""
    width: float = 1.0
    dashed: bool = False
    markers: bool = False
    spread: Array | None = None
    """Half the height of a band around the line."""


@dataclass(frozen=True, eq=False)
class Outlines:
    """Paths, (paths, points, 2), and an RGBA colour for each. They have a dark edge, to show on any image."""

    points: Array
    colours: Array
    width: float = 0.6


@dataclass(frozen=True, eq=False)
class BackgroundImage:
    """RGB bytes that fill the plot, and the left, right, bottom and top of their extent, in degrees."""

    pixels: Array
    extent: tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class PlotSpec:
    """`tags` are named points: x, y and the name."""

    x_label: str
    y_label: str
    series: tuple[Series, ...] = ()
    title: str = ""
    y_scale: Literal["linear", "log"] = "linear"
    photograph: BackgroundImage | None = None
    outlines: tuple[Outlines, ...] = ()
    tags: tuple[tuple[float, float, str], ...] = ()
    x_scale: Literal["linear", "log"] = "linear"


@dataclass(frozen=True)
class LegendEntry:
    """An extra legend entry that belongs to no single series."""

    label: str
    colour: str
    dashed: bool = False


@dataclass(frozen=True)
class ColourBar:
    """A colour bar, with `labels` spread evenly along it."""

    title: str
    colours: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Tile:
    """A small image of grey or RGB bytes, with a caption under it."""

    pixels: Array
    caption: str = ""


@dataclass(frozen=True, eq=False)
class TileRow:
    name: str
    tiles: tuple[Tile, ...]


@dataclass(frozen=True, eq=False)
class Figure:
    """Plots side by side or `stacked`, or else `rows` of images. `links` join the first plot to the second.

    A `caveat`, such as that the result is out of date, is printed on the figure.
    """

    plots: tuple[PlotSpec, ...]
    keys: tuple[LegendEntry, ...] = ()
    ramp: ColourBar | None = None
    links: tuple[Outlines, ...] = ()
    stacked: bool = False
    caveat: str = ""
    rows: tuple[TileRow, ...] = ()
