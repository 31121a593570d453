"""The plots of learning as figures, which the panels draw and which can be exported."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stereoviz.gui.canvas.scene import SIDES
from stereoviz.gui.learning.run_selection import RunSelection, run_colour, scale_colour, short_name
from stereoviz.gui.widgets.theme import Theme
from stereoviz.io.exports.figures import Figure, LegendEntry, PlotSpec, Series
from stereoviz.learning.evaluation.curves import THRESHOLDS
from stereoviz.learning.evaluation.score import Score
from stereoviz.learning.trace import WINDOW, trace_of
from stereoviz.records import Array
from stereoviz.workspace.learning.cursor import iteration_of
from stereoviz.workspace.learning.evaluation import BUILT_IN, EvaluationResult
from stereoviz.workspace.learning.state import RunEntry

ITERATION = "iteration"


def scales_figure(selection: RunSelection, theme: Theme) -> Figure:
    def lines(entry: RunEntry, side: int) -> Iterator[Series]:
        scales = trace_of(entry.run).scales[side]
        for row, axis in np.ndindex(scales.shape[1:]):
            line = _atom_line(selection, theme, entry, row, scales[:, row, axis])
            yield replace(line, dashed=True, label="") if axis else line

    keys = LegendEntry("α across", theme.text), LegendEntry("β along", theme.text, dashed=True)
    return Figure(
        _by_side(selection, "scale (1/rad)", lines, y_scale="log"), _run_keys(selection, theme) or keys
    )


def ratio_figure(selection: RunSelection, theme: Theme) -> Figure:
    def lines(entry: RunEntry, side: int) -> Iterator[Series]:
        scales = trace_of(entry.run).scales[side]
        ratios = scales[..., 1] / scales[..., 0]
        if not selection.compares:
            yield from (_atom_line(selection, theme, entry, *each) for each in enumerate(ratios.T))
        colour = run_colour(theme, entry.number) if selection.compares else theme.text
        yield _line(np.exp(np.log(ratios).mean(axis=1)), colour, width=selection.width(entry) + 0.4)

    keys = _run_keys(selection, theme) or (LegendEntry("geometric mean", theme.text),)
    return Figure(
        _by_side(selection, "mean β/α" if selection.compares else "β/α", lines, y_scale="log"), keys
    )


def usage_figure(selection: RunSelection, theme: Theme) -> Figure:
    def lines(entry: RunEntry, side: int) -> Iterator[Series]:
        for row, uses in enumerate(trace_of(entry.run).uses[side].T):
            sums, counts = (np.convolve(each, np.ones(WINDOW))[: len(uses)] for each in (uses, 1 + 0 * uses))
            yield _atom_line(selection, theme, entry, row, sums / counts, first=1)

    keys = _run_keys(selection, theme) or (LegendEntry(f"mean of the last {WINDOW} batches", theme.text),)
    return Figure(_by_side(selection, "uses / batch", lines), keys)


def trajectories_figure(selection: RunSelection, theme: Theme) -> Figure:
    def lines(entry: RunEntry, side: int) -> Iterator[Series]:
        scales = trace_of(entry.run).scales[side][: iteration_of(entry.run, selection.cursor) + 1]
        for row, (alpha, beta) in enumerate(scales.transpose(1, 2, 0)):
            colour = selection.colour(theme, entry, row)
            yield Series(alpha, beta, colour, width=0.6)
            yield Series(alpha[-1:], beta[-1:], colour, width=0, markers=True)
        yield Series(scales[0, :, 0], scales[0, :, 1], theme.muted, width=0, markers=True)

    plots = _by_side(selection, "β (1/rad)", lines, "α (1/rad)", x_scale="log", y_scale="log")
    # The dots are drawn over every run's trajectories.
    ordered = (replace(plot, series=tuple(sorted(plot.series, key=lambda s: s.markers))) for plot in plots)
    return Figure(tuple(ordered), (*_run_keys(selection, theme), LegendEntry("● start", theme.muted)))


def energy_figure(selection: RunSelection, theme: Theme) -> Figure:
    """Fidelity dwarfs the other terms, which therefore have a plot of their own."""
    if selection.compares:
        return _held_out_figure(selection, theme)
    # The first five colours are the atoms'.
    colours = {"epipolar": theme.series[5], "coefficient": theme.series[6]}
    trace = trace_of(selection.runs[0].run)

    def term(name: str) -> Series:
        line = _line(getattr(trace.energy, name), colours.get(name, theme.muted), 1, 1.2)
        spread = None if name == "total" else getattr(trace.spread, name)
        return replace(line, dashed=name == "fidelity", spread=spread)

    small = [name for name in vars(trace.energy) if name != "fidelity"]
    held_out = _line(trace.held_out.total, theme.text, width=2.2)
    if not selection.detailed:
        keys = LegendEntry("held-out", theme.text), LegendEntry("batch", theme.muted)
        return Figure((PlotSpec(ITERATION, "energy", (term("total"), held_out)),), keys)
    plots = (
        PlotSpec(ITERATION, "energy / patch pair", (term("fidelity"), term("total"), held_out)),
        PlotSpec(ITERATION, "", tuple(map(term, reversed(small)))),
    )
    names = ("total", "fidelity", *small)
    terms = (LegendEntry(name, colours.get(name, theme.muted), name == "fidelity") for name in names)
    return Figure(plots, (LegendEntry("held-out", theme.text), *terms))


def score_figure(selection: RunSelection, theme: Theme) -> Figure | None:
    """Side by side, the reference lines are those on the chosen run's held-out patches."""
    scored = [(entry, entry.scores) for entry in selection.runs if entry.scores and entry.scores.at(0)]
    if not scored:
        return None
    own = max(scored, key=lambda each: each[0].number == selection.chosen)[1]
    references = {each.name: each.score for each in own.references} | {"start": own.learned[0]}
    styles = (
        LegendEntry("start", theme.muted, dashed=True),
        LegendEntry("log-spaced", theme.text, dashed=True),
        LegendEntry("default", theme.muted),
    )
    keys, ends = [key for key in styles if key.label in references], np.array([0, selection.last_tick])

    def lines(measure: Callable[[Score], float]) -> Iterator[Series]:
        for key in keys:
            yield Series(ends, np.full(2, measure(references[key.label])), key.colour, dashed=key.dashed)
        for entry, scores in scored:
            colour = run_colour(theme, entry.number) if selection.compares else theme.text
            values = np.array([measure(score) for score in scores.learned])
            yield Series(np.array(scores.iterations), values, colour, width=selection.width(entry) + 0.6)

    captured = tuple(lines(lambda score: 100 * score.energy_captured))
    # An undrawn series widens the axis, which would otherwise end at the reference lines and have one tick.
    values = np.concatenate([line.y for line in captured])
    margins = Series(ends, np.array([values.min() - 1, values.max() + 1]), theme.muted, width=0)
    energy = PlotSpec(ITERATION, "captured (%)", (*captured, margins))
    correct = tuple(lines(lambda score: score.correspondences))
    title = f"judged by {own.learned[0].reference}"
    return Figure(
        (energy, PlotSpec(ITERATION, "correct / patch", correct, title)),
        (*_run_keys(selection, theme), *keys),
    )


def correspondence_figure(measured: EvaluationResult, theme: Theme) -> Figure:
    kinds = {"found": measured.curves.found, "correct": measured.curves.true}
    plots = (
        PlotSpec(
            "d_A at most", f"{kind} / patch pair", _means(measured, theme, THRESHOLDS, counts), x_scale="log"
        )
        for kind, counts in kinds.items()
        if counts is not None
    )
    return Figure(tuple(plots))


def decay_figure(measured: EvaluationResult, theme: Theme) -> Figure:
    energy = measured.curves.energy
    return Figure(
        (
            PlotSpec(
                "atoms",
                "residual energy fraction",
                _means(measured, theme, np.arange(energy.shape[2]), energy),
            ),
        )
    )


def measured_colours(measured: EvaluationResult, theme: Theme) -> list[str]:
    greys = dict(zip(BUILT_IN, (theme.muted, theme.text, theme.text), strict=True))
    named = zip(measured.curves.names, measured.numbers, strict=True)
    return [greys.get(name) or run_colour(theme, number) for name, number in named]


def _means(measured: EvaluationResult, theme: Theme, x: Array, values: Array) -> tuple[Series, ...]:
    each = zip(measured.curves.names, measured_colours(measured, theme), values.mean(axis=1), strict=True)
    return tuple(Series(x, y, colour, name, 1.6, name in BUILT_IN[:2]) for name, colour, y in each)


def _held_out_figure(selection: RunSelection, theme: Theme) -> Figure:
    def lines(term: str) -> Iterator[Series]:
        for entry in selection.runs:
            values = getattr(trace_of(entry.run).held_out, term)
            yield _line(values, run_colour(theme, entry.number), width=selection.width(entry))

    terms = ("total", "fidelity")
    plots = (PlotSpec(f"{ITERATION}, {term}", "held-out energy", tuple(lines(term))) for term in terms)
    return Figure(tuple(plots), _run_keys(selection, theme))


def _by_side(
    selection: RunSelection,
    up: str,
    lines: Callable[[RunEntry, int], Iterator[Series]],
    across: str = ITERATION,
    **scales: Any,
) -> tuple[PlotSpec, ...]:
    runs = sorted(selection.runs, key=lambda entry: entry.number == selection.chosen)
    return tuple(
        PlotSpec(
            f"{across}, {name}", up, tuple(line for entry in runs for line in lines(entry, side)), **scales
        )
        for side, name in enumerate(SIDES)
    )


def _line(values: Array, colour: str, first: int = 0, width: float = 1.4) -> Series:
    return Series(first + np.arange(len(values)), values, colour, width=width)


def _atom_line(
    selection: RunSelection, theme: Theme, entry: RunEntry, row: int, values: Array, first: int = 0
) -> Series:
    if selection.compares:
        return _line(values, run_colour(theme, entry.number), first, 1.0)
    return replace(_line(values, scale_colour(theme, row), first), label=f"atom {row + 1}")


def _run_keys(selection: RunSelection, theme: Theme) -> tuple[LegendEntry, ...]:
    return tuple(
        LegendEntry(short_name(entry), run_colour(theme, entry.number))
        for entry in selection.runs
        if selection.compares
    )
