"""Fig. 8: the right view's quality against its rate, when only the decoder has the left view."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from stereoviz.coding.limits import ROWS
from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim, Inequality
from stereoviz.experiments.coding_trials import (
    ALONE,
    DEPTH,
    JPEG,
    LEARNED,
    METHODS,
    RHO,
    UNIFORM,
    WARPED,
    Group,
    groups_steps,
)
from stereoviz.experiments.intervals import Estimate, mean_of
from stereoviz.experiments.plots import GREY, INK, RHO_COLOURS, drawing
from stereoviz.experiments.section import Section, Table
from stereoviz.experiments.study import CodingPlan, Study
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

_TITLE = "Fig. 8: distributed coding"
_LOW_RATE = 0.05
# Our bound for the paper's "almost 1 dB".
_ALMOST = 0.5
_LOOKS = {
    ALONE: (INK, "o--"),
    UNIFORM: ("#e69f00", "o-."),
    LEARNED: (RHO_COLOURS[RHO], "o-"),
    DEPTH: ("#0072b2", "o-"),
    WARPED: (GREY, ":"),
    JPEG: ("#cc3f8d", "s--"),
}
_WINNERS = {"holds": ALONE, "does not hold": JPEG, "unclear": "unclear"}


def steps(study: Study) -> Job[Section]:
    groups, plan = (yield from as_part(groups_steps(study), 0, 0.99)), study.plan.coding
    text, figure, table = "No held-out pair has a baseline and can be coded.", None, None
    if groups:
        text, figure, table = _text(groups, plan), _figure(groups, plan.rates), _table(groups, plan.rates)
    data = _data(groups, plan.rates)
    yield Progress(
        1.0, _TITLE, Section("fig8", _TITLE, text, data, figure, table, claims(groups, plan.rates))
    )


def claims(groups: Sequence[Group], rates: Sequence[float]) -> list[Claim]:
    """The first two are judged on the shortest pairs, where the paper's scheme does best."""

    def at_low_rate(group: Group, method: str, rival: str, bound: float, paper: float | None) -> Inequality:
        gains = (group.psnr(method) - group.psnr(rival))[:, np.array(rates) <= _LOW_RATE]
        by_pair = np.array([_estimate(pair).mean for pair in gains])
        quantity = f"dB up to {_LOW_RATE} bits a pixel, {group.name} pairs: {method} minus {rival}"
        return Inequality(quantity, _estimate(by_pair), ">", bound, paper)

    return [
        Claim(
            "Learned scales improve the coset coder by almost 1 dB at low rates.",
            [at_low_rate(group, LEARNED, UNIFORM, _ALMOST, published.CODING_GAIN_DB) for group in groups[:1]],
        ),
        Claim(
            "Between close cameras, the coset coder beats independent coding at low rates.",
            [at_low_rate(group, UNIFORM, ALONE, 0, None) for group in groups[:1]],
            added=True,
        ),
        Claim(
            "Finding depths in the decoder beats cosets and independent coding at low rates.",
            [at_low_rate(group, DEPTH, rival, 0, None) for group in groups for rival in (UNIFORM, ALONE)],
            added=True,
        ),
        Claim(
            "Independent coding beats JPEG 2000 at every rate.",
            [_over_jpeg(groups, rates, column) for column in range(len(rates) if groups else 0)],
            added=True,
        ),
    ]


def _over_jpeg(groups: Sequence[Group], rates: Sequence[float], column: int) -> Inequality:
    gains = np.concatenate([(group.psnr(ALONE) - group.psnr(JPEG))[:, column] for group in groups])
    return Inequality(f"dB at {rates[column]:g} bits a pixel: {ALONE} minus {JPEG}", _estimate(gains), ">", 0)


def _estimate(values: Array) -> Estimate:
    """Of the streams that gave an image."""
    return mean_of(values[np.isfinite(values)])


def _described(group: Group) -> str:
    low, high = (f"{end(trial.baseline for trial in group.trials):.2f}" for end in (min, max))
    return f"{len(group.trials)} {group.name} pairs, baseline {low if low == high else f'{low} to {high}'}"


def _text(groups: Sequence[Group], plan: CodingPlan) -> str:
    trials = [trial for group in groups for trial in group.trials]
    uniform, learned = (np.mean([trial.left[method] for trial in trials]) for method in (UNIFORM, LEARNED))
    fell_back = np.array([trial.fell_back for trial in trials])
    return (
        f"Held-out pairs at {2 * ROWS}×{ROWS} grey pixels: {'; '.join(map(_described, groups))}, in the "
        "poses' unit. The paper has one pair, of another room. The left view is coded alone at "
        f"{plan.reference_bpp:g} bits a pixel with the right view's dictionary, which gives "
        f"{uniform:.2f} dB with uniform scales and {learned:.2f} dB with learned ones; the paper has "
        f"{published.REFERENCE_PSNR} dB. Learned scales are "
        f"the left dictionary's for ρ = {RHO}, at 16 orientations. Both dictionaries have the same Gaussians "
        "for the low frequencies; the uniform one is ours, as the paper does not list its own. The coset "
        "scheme follows the paper's outline; in the depth scheme, which is ours, the decoder estimates a "
        "depth map. Rates count whole files, but not JPEG 2000's headers. Left warped is the left view moved "
        "to the one depth that suits best, and costs no bits. PSNR is weighted by area, and is that of "
        "decoded streams. Bars and brackets are 95% intervals over the pairs, which may share views. A "
        "coset stream that gave no image is counted in the table and left out of the means. The depth "
        f"decoder fell back to the stream alone on {fell_back.sum()} of {fell_back.size} streams."
    )


def _table(groups: Sequence[Group], rates: Sequence[float]) -> Table:
    rows = []
    for group in groups:
        for method in METHODS:
            rows.append([group.name, f"{method} (dB)", *map(_cell, group.psnr(method).T)])
        for method in (UNIFORM, LEARNED):
            shares = map(_percentage, group.correct_fraction(method).T)
            rows.append([group.name, f"{method}: atoms decoded rightly (%)", *shares])
    winners = (_WINNERS[_over_jpeg(groups, rates, column).verdict] for column in range(len(rates)))
    rows.append(["all", f"The better of {ALONE} and {JPEG}", *winners])
    return Table(["Pairs", "At bits a pixel", *(f"{bpp:g}" for bpp in rates)], rows)


def _percentage(shares: Array) -> str:
    return Estimate(*np.clip(_estimate(100 * shares), 0, 100)).text(0)


def _cell(values: Array) -> str:
    refused = np.isnan(values).sum()
    return _estimate(values).text(1) + (f", no image from {refused}" if refused else "")


def _data(groups: Sequence[Group], rates: Sequence[float]) -> Table:
    def known(values: dict[str, Array], method: str, column: int) -> str | float:
        return (
            float(values[method][column]) if method in values and np.isfinite(values[method][column]) else ""
        )

    rows: list[list[str | float]] = [
        [
            *(group.name, number, trial.baseline, method, bpp),
            *(known(values, method, column) for values in (trial.sizes, trial.psnr, trial.correct_fraction)),
            int(trial.fell_back[column]) if method == DEPTH else "",
        ]
        for group in groups
        for number, trial in enumerate(group.trials)
        for method in METHODS
        for column, bpp in enumerate(rates)
    ]
    header = "pairs trial baseline method bpp bytes psnr_db correct_fraction fell_back"
    return Table(header.split(), rows)


def _figure(groups: Sequence[Group], rates: Sequence[float]) -> Figure:
    with drawing(4.0) as figure:
        *panels, shares = figure.subplots(1, len(groups) + 1, width_ratios=[3] * len(groups) + [2.5])
        for axes, group in zip(panels, groups, strict=True):
            for method in METHODS:
                _draw(axes, rates, group.psnr(method), method)
            axes.set(title=_described(group), ylabel="PSNR of the right view (dB)")
            if axes is not panels[0]:
                axes.sharey(panels[0])
        means = [_estimate(at).mean for group in groups for each in METHODS for at in group.psnr(each).T]
        # A bar from few pairs would flatten the curves.
        panels[0].set_ylim(np.nanmin(means) - 1, np.nanmax(means) + 1)
        for method in (UNIFORM, LEARNED):
            _draw(shares, rates, groups[0].correct_fraction(method), method)
        shares.set(title=f"{groups[0].name.capitalize()} pairs", ylabel="Cosets decoded rightly", ylim=(0, 1))
        shares.yaxis.set_major_formatter(PercentFormatter(1))
        for axes in figure.axes:
            axes.set(xlabel="Right view's bits a pixel", xscale="log")
            axes.minorticks_off()
            axes.set_xticks(rates, [f"{bpp:g}" for bpp in rates])
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    return figure


def _draw(axes: Axes, rates: Sequence[float], values: Array, method: str) -> None:
    (colour, style), (mean, low, high) = _LOOKS[method], np.transpose([_estimate(at) for at in values.T])
    # Side by side, so that one method's bar hides no other.
    beside = np.multiply(rates, 1.01 ** (METHODS.index(method) - 2))
    known = np.isfinite(low)
    axes.vlines(beside[known], low[known], high[known], color=colour, alpha=0.45, linewidth=1)
    axes.plot(rates, mean, style, color=colour, markersize=3.5, label=method)
