"""The style of all figures. They use matplotlib's object interface, so no backend opens a window."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

RHO_COLOURS = {0: "#e69f00", 1: "#009e73", 3: "#0072b2", 5: "#cc3f8d"}
GREY, BLACK = "#8a8f98", "#1d2330"
DIVERGING_COLOURS = "RdBu_r"
_WIDTH = 10.5
_STYLE = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaee",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "svg.fonttype": "none",
    # A dictionary's name may hold dollar signs.
    "text.parse_math": False,
}


@contextmanager
def new_figure(height: float) -> Iterator[Figure]:
    """A new figure. Within the block, our style replaces the user's matplotlibrc."""
    with style.context(["default", _STYLE]):
        yield Figure(figsize=(_WIDTH, height), layout="constrained")


def svg_of(figure: Figure, name: str) -> str:
    """Deterministic SVG. `name` makes the ids of its clip paths unique within the report's page."""
    text = io.StringIO()
    with style.context(["default", _STYLE, {"svg.hashsalt": name}]):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()


def show_as_image(axes: Axes) -> None:
    """Square pixels, the first row on top, and no ticks."""
    axes.set(xticks=[], yticks=[], aspect="equal")
    axes.yaxis.set_inverted(True)
    axes.spines[:].set_visible(False)


def log_axis(axes: Axes, axis: str, ticks: list[float]) -> None:
    """A logarithmic axis with these ticks, written as decimals."""
    labels = [np.format_float_positional(tick, trim="-") for tick in ticks]
    axes.set(**{f"{axis}scale": "log"})
    getattr(axes, f"{axis}axis").set_ticks(ticks, labels)
    getattr(axes, f"{axis}axis").set_ticks([], minor=True)
