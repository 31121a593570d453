"""Figures as PDF, SVG or PNG files: black on white, with real text and lines."""

import math
import threading
from pathlib import Path

import matplotlib as mpl
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import ConnectionPatch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.figures import (
    BackgroundImage,
    ColourBar,
    Figure,
    Outlines,
    PlotSpec,
    Series,
    TileRow,
)

_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "text.parse_math": False,
    # Text stays text, in a font that publishers accept.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "stereoviz",
}
_EDGE_COLOUR = (0, 0, 0, 0.6)
_DASHES = (0, (2.5, 1.5))
_KEY_WIDTH_INCHES = 1.05
# matplotlib's style is global.
_DRAWING = threading.Lock()


def write_figure(path: Path, figure: Figure, inches: tuple[float, float], dpi: float = 300) -> None:
    """The suffix gives the format."""
    with _DRAWING, mpl.rc_context(_STYLE), atomic_write(path) as temporary:  # type: ignore[arg-type]
        page = matplotlib.figure.Figure(inches, dpi, facecolor="white", layout="compressed")
        count = len(figure.plots)
        shape = (count, 1) if figure.stacked else (1, count)
        axes = list(page.subplots(*shape, squeeze=False).flat) if count else []
        if figure.rows:
            _draw_tiles(page, figure.rows)
        for each, plot in zip(axes, figure.plots, strict=True):
            _draw_plot(each, plot)
        if figure.links and figure.stacked:
            # The links would cross this label.
            axes[0].set_xlabel("")
        for links in figure.links:
            _draw_links(page, axes, links)
        if figure.ramp:
            _draw_colour_bar(page, axes, figure.ramp)
        _draw_legend(page, figure)
        if figure.caveat:
            page.suptitle(figure.caveat, color="#b83a28", size="medium", wrap=True)
        page.savefig(temporary, format=path.suffix[1:].lower(), dpi=dpi, facecolor="white")


def _draw_tiles(page: matplotlib.figure.Figure, rows: tuple[TileRow, ...]) -> None:
    grid = page.add_gridspec(len(rows), max(len(row.tiles) for row in rows))
    for line, row in enumerate(rows):
        for column, tile in enumerate(row.tiles):
            axes = page.add_subplot(grid[line, column], xticks=[], yticks=[], frame_on=False)
            axes.imshow(tile.pixels, "gray", vmin=0, vmax=255, interpolation="none")
            axes.set(xlabel=tile.caption, ylabel="" if column else row.name)


def _draw_plot(axes: Axes, plot: PlotSpec) -> None:
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label, xscale=plot.x_scale, yscale=plot.y_scale)
    axes.set_title(plot.title, loc="left")
    for series in plot.series:
        axes.add_line(_line(series))
        if series.spread is not None:
            band = series.y - series.spread, series.y + series.spread
            axes.fill_between(series.x, *band, color=series.colour, alpha=0.16, linewidth=0)
    if plot.photograph:
        _draw_photograph(axes, plot.photograph)
    else:
        axes.autoscale()
        axes.margins(x=0.02)
        axes.grid(axis="y")
        axes.spines[["top", "right"]].set_visible(False)
        if all(np.issubdtype(series.x.dtype, np.integer) for series in plot.series):
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if plot.y_scale == "log":
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    for outlines in plot.outlines:
        for colours, width in (([_EDGE_COLOUR], outlines.width + 0.5), (outlines.colours, outlines.width)):
            lines = LineCollection(list(outlines.points), colors=colours, linewidths=width, capstyle="round")
            axes.add_collection(lines, autolim=False)
    for x, y, name in plot.tags:
        _draw_tag(axes, x, y, name)


def _line(series: Series) -> Line2D:
    return Line2D(
        series.x,
        series.y,
        color=series.colour,
        linewidth=series.width,
        linestyle=_DASHES if series.dashed else "-",
        marker="o" if series.markers or len(series.x) == 1 else "",
        markersize=3.5,
    )


def _draw_photograph(axes: Axes, photograph: BackgroundImage) -> None:
    axes.imshow(photograph.pixels, extent=photograph.extent, interpolation="none")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 1.5, 3, 6, 10]))
    # The image may be centred on any longitude.
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda lon, _: f"{lon - 360 * round(lon / 360):.4g}".replace("-", "−"))
    )


def _draw_tag(axes: Axes, x: float, y: float, name: str) -> None:
    edge = [withStroke(linewidth=1.8, foreground="black")]
    axes.plot(x, y, "+", color="white", markersize=6, path_effects=edge, scalex=False, scaley=False)
    across, up = axes.transLimits.transform((x, y))
    axes.annotate(
        name,
        (x, y),
        (-6 if across > 0.7 else 6, -4 if up > 0.5 else 4),
        textcoords="offset points",
        ha="right" if across > 0.7 else "left",
        va="top" if up > 0.5 else "bottom",
        size=6.5,
        color="white",
        bbox={"boxstyle": "round,pad=0.2", "facecolor": _EDGE_COLOUR, "linewidth": 0},
    ).set_in_layout(False)


def _draw_links(page: matplotlib.figure.Figure, axes: list[Axes], links: Outlines) -> None:
    for (start, end), colour in zip(links.points, links.colours, strict=True):
        line = ConnectionPatch(start, end, axes[0].transData, axes[1].transData, color=colour, lw=links.width)
        line.set_in_layout(False)
        page.add_artist(line)


def _draw_colour_bar(page: matplotlib.figure.Figure, axes: list[Axes], ramp: ColourBar) -> None:
    colours = ScalarMappable(Normalize(0, 1), LinearSegmentedColormap.from_list("ramp", ramp.colours))
    bar = page.colorbar(colours, ax=axes, label=ramp.title, shrink=0.6, aspect=30, pad=0.02)
    bar.set_ticks(list(np.linspace(0, 1, len(ramp.labels))), labels=ramp.labels)


def _draw_legend(page: matplotlib.figure.Figure, figure: Figure) -> None:
    entries = {each.label: _line(each) for plot in figure.plots for each in plot.series if each.label}
    for key in figure.keys:
        entries[key.label] = Line2D([], [], color=key.colour, linestyle=_DASHES if key.dashed else "-")
    if entries:
        widest = max(_KEY_WIDTH_INCHES, 0.5 + 0.06 * max(map(len, entries)))
        rows = math.ceil(len(entries) / max(int(page.get_figwidth() / widest), 1))
        columns = math.ceil(len(entries) / rows)
        page.legend(entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False)
