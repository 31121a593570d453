"""The plots of learning, as figures: the panels draw them and export writes them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stereoviz.gui.learning.view import View, run_colour, scale_colour, short_name
from stereoviz.gui.spheres.scene import SIDES
from stereoviz.gui.theme import Theme
from stereoviz.io.exports.figures import Figure, Key, Plot, Series
from stereoviz.learning.curves import THRESHOLDS
from stereoviz.learning.trace import WINDOW, trace_of
from stereoviz.records import Array
from stereoviz.workspace.learning_cursor import iteration_of
from stereoviz.workspace.learning_curves import BUILT_IN, Measured
from stereoviz.workspace.learning_state import KeptRun

ITERATION = "iteration"


def scales_figure(view: View, theme: Theme) -> Figure:
    def lines(kept: KeptRun, side: int) -> Iterator[Series]:
        scales = trace_of(kept.run).scales[side]
        for row, axis in np.ndindex(scales.shape[1:]):
            line = _atom_line(view, theme, kept, row, scales[:, row, axis])
            yield replace(line, dashed=True, label="") if axis else line

    keys = Key("α, across the ridge", theme.text), Key("β, along it", theme.text, dashed=True)
    return Figure(_by_side(view, "scale (1/rad)", lines, y_scale="log"), _run_keys(view, theme) or keys)


def ratio_figure(view: View, theme: Theme) -> Figure:
    def lines(kept: KeptRun, side: int) -> Iterator[Series]:
        scales = trace_of(kept.run).scales[side]
        ratios = scales[..., 1] / scales[..., 0]
        if not view.compares:
            yield from (_atom_line(view, theme, kept, *each) for each in enumerate(ratios.T))
        colour = run_colour(theme, kept.number) if view.compares else theme.text
        yield _line(np.exp(np.log(ratios).mean(axis=1)), colour, width=view.width(kept) + 0.4)

    keys = _run_keys(view, theme) or (Key("geometric mean", theme.text),)
    return Figure(_by_side(view, "mean β/α" if view.compares else "β/α", lines, y_scale="log"), keys)


def uses_figure(view: View, theme: Theme) -> Figure:
    def lines(kept: KeptRun, side: int) -> Iterator[Series]:
        for row, uses in enumerate(trace_of(kept.run).uses[side].T):
            sums, counts = (np.convolve(each, np.ones(WINDOW))[: len(uses)] for each in (uses, 1 + 0 * uses))
            yield _atom_line(view, theme, kept, row, sums / counts, first=1)

    keys = _run_keys(view, theme) or (Key(f"mean of the last {WINDOW} batches", theme.text),)
    return Figure(_by_side(view, "uses / batch", lines), keys)


def trails_figure(view: View, theme: Theme) -> Figure:
    def lines(kept: KeptRun, side: int) -> Iterator[Series]:
        scales = trace_of(kept.run).scales[side][: iteration_of(kept.run, view.cursor) + 1]
        for row, (alpha, beta) in enumerate(scales.transpose(1, 2, 0)):
            colour = view.colour(theme, kept, row)
            yield Series(alpha, beta, colour, width=0.6)
            yield Series(alpha[-1:], beta[-1:], colour, width=0, markers=True)
        yield Series(scales[0, :, 0], scales[0, :, 1], theme.muted, width=0, markers=True)

    plots = _by_side(view, "β (1/rad)", lines, "α (1/rad)", x_scale="log", y_scale="log")
    # Dots go over every run's trails.
    ordered = (replace(plot, series=tuple(sorted(plot.series, key=lambda s: s.markers))) for plot in plots)
    return Figure(tuple(ordered), (*_run_keys(view, theme), Key("● start", theme.muted)))


def energy_figure(view: View, theme: Theme) -> Figure:
    """Fidelity dwarfs the other terms, which therefore have a plot of their own."""
    if view.compares:
        return _held_out_figure(view, theme)
    # Green beside pink would be hard for some readers.
    blue, orange, _, pink, yellow = theme.series[:5]
    colours = {"total": orange, "fidelity": blue, "epipolar": yellow, "coefficient": pink}
    trace = trace_of(view.runs[0].run)

    def term(name: str) -> Series:
        line = _line(getattr(trace.energy, name), colours.get(name, theme.muted), 1, 1.2)
        banded = view.detailed and name != "total"
        return replace(
            line, dashed=name == "sparsity", spread=getattr(trace.spread, name) if banded else None
        )

    small = [name for name in vars(trace.energy) if name != "fidelity"]
    held_out = _line(trace.held_out.total, theme.text, width=2.2)
    plots = (
        Plot(ITERATION, "energy / patch pair", (term("fidelity"), term("total"), held_out)),
        Plot(ITERATION, "", tuple(map(term, reversed(small)))),
    )
    terms = (Key(name, colours.get(name, theme.muted)) for name in ("total", "fidelity", *small))
    return Figure(plots, (Key("held-out", theme.text), *terms))


def correspondence_figure(measured: Measured, theme: Theme) -> Figure:
    kinds = {"all pairs": measured.curves.found, "true pairs": measured.curves.true}
    plots = (
        Plot(
            "d_A at most", f"{kind} / patch pair", _means(measured, theme, THRESHOLDS, counts), x_scale="log"
        )
        for kind, counts in kinds.items()
        if counts is not None
    )
    return Figure(tuple(plots))


def decay_figure(measured: Measured, theme: Theme) -> Figure:
    energy = measured.curves.energy
    return Figure(
        (Plot("atoms", "share of energy left", _means(measured, theme, np.arange(energy.shape[2]), energy)),)
    )


def measured_colours(measured: Measured, theme: Theme) -> list[str]:
    greys = dict(zip(BUILT_IN, (theme.muted, theme.text, theme.text), strict=True))
    named = zip(measured.curves.names, measured.numbers, strict=True)
    return [greys.get(name) or run_colour(theme, number) for name, number in named]


def _means(measured: Measured, theme: Theme, x: Array, values: Array) -> tuple[Series, ...]:
    each = zip(measured.curves.names, measured_colours(measured, theme), values.mean(axis=1), strict=True)
    return tuple(Series(x, y, colour, name, 1.6, name in BUILT_IN[:2]) for name, colour, y in each)


def _held_out_figure(view: View, theme: Theme) -> Figure:
    def lines(term: str) -> Iterator[Series]:
        for kept in view.runs:
            values = getattr(trace_of(kept.run).held_out, term)
            yield _line(values, run_colour(theme, kept.number), width=view.width(kept))

    terms = ("total", "fidelity")
    plots = (Plot(f"{ITERATION}, {term}", "held-out energy", tuple(lines(term))) for term in terms)
    return Figure(tuple(plots), _run_keys(view, theme))


def _by_side(
    view: View,
    up: str,
    lines: Callable[[KeptRun, int], Iterator[Series]],
    across: str = ITERATION,
    **scales: Any,
) -> tuple[Plot, ...]:
    runs = sorted(view.runs, key=lambda kept: kept.number == view.chosen)
    return tuple(
        Plot(f"{across}, {name}", up, tuple(line for kept in runs for line in lines(kept, side)), **scales)
        for side, name in enumerate(SIDES)
    )


def _line(values: Array, colour: str, first: int = 0, width: float = 1.4) -> Series:
    return Series(first + np.arange(len(values)), values, colour, width=width)


def _atom_line(view: View, theme: Theme, kept: KeptRun, row: int, values: Array, first: int = 0) -> Series:
    if view.compares:
        return _line(values, run_colour(theme, kept.number), first, 1.0)
    return replace(_line(values, scale_colour(theme, row), first), label=f"atom {row + 1}")


def _run_keys(view: View, theme: Theme) -> tuple[Key, ...]:
    return tuple(Key(short_name(kept), run_colour(theme, kept.number)) for kept in view.runs if view.compares)
