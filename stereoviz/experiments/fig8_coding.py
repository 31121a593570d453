"""Fig. 8: the rate–distortion curves of the right view, when only the decoder has the left view.

Held-out image pairs go through the distributed coder and other methods. Every PSNR is of a decoded stream.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.decoder import decoded_alone
from stereoviz.coding.grid import working_grey
from stereoviz.coding.metrics import jpeg2000_psnr, psnr, rate_point_steps, reference_steps, warped_psnr
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.settings import ROWS, Kind
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim, Estimate, Inequality, mean_interval
from stereoviz.experiments.plots import BLACK, GREY, RHO_COLOURS, new_figure
from stereoviz.experiments.report import ReportTable, Section
from stereoviz.experiments.study import CodingPlan, Study
from stereoviz.geometry.pose import Pose
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

RHO = 1
# The names of the methods and of the groups, as fig8.csv holds them.
SHORTEST, MEDIAN = "shortest", "middling"
ALONE, UNIFORM, LEARNED, DEPTH = "alone", "coset, uniform", "coset, learned", "depth"
WARPED, JPEG = "left warped", "JPEG 2000"
METHODS = (ALONE, UNIFORM, LEARNED, DEPTH, WARPED, JPEG)
_LABELS = {
    SHORTEST: "shortest baselines",
    MEDIAN: "median baselines",
    ALONE: "independent",
    UNIFORM: "coset, uniform scales",
    LEARNED: "coset, learned scales",
    DEPTH: "depth scheme",
    WARPED: "warped left view",
    JPEG: "JPEG 2000",
}
_TITLE = "Fig. 8: distributed coding"
_LOW_RATE = 0.05
# Our bound for the paper's "almost 1 dB".
_MIN_GAIN_DB = 0.5
_STYLES = {
    ALONE: (BLACK, "o--"),
    UNIFORM: ("#e69f00", "o-."),
    LEARNED: (RHO_COLOURS[RHO], "o-"),
    DEPTH: ("#0072b2", "o-"),
    WARPED: (GREY, ":"),
    JPEG: ("#cc3f8d", "s--"),
}
_WINNERS = {"holds": _LABELS[ALONE], "does not hold": _LABELS[JPEG], "unclear": "unclear"}
_STAGE = "Coding"
_Task: TypeAlias = tuple[Array, Array, Pose, Dictionary, CodingPlan]


@dataclass(frozen=True, eq=False)
class CodingResult:
    """The results for one image pair. Each method has a value per rate, or NaN where decoding failed.

    `sizes` are in bytes. `fell_back` says where the `depth` decoder ignored the reference. `reference_psnr`
    is the PSNR of the left view that each `coset` decoder received.
    """

    baseline: float
    psnr: dict[str, Array]
    sizes: dict[str, Array]
    correct_fraction: dict[str, Array]
    fell_back: Array
    reference_psnr: dict[str, float]


@dataclass(frozen=True, eq=False)
class ImagePairGroup:
    """Image pairs whose cameras are a similar distance apart."""

    name: str
    results: Sequence[CodingResult]

    def psnr(self, method: str) -> Array:
        """Shape (image pairs, rates)."""
        return np.array([result.psnr[method] for result in self.results])

    def correct_fraction(self, method: str) -> Array:
        return np.array([result.correct_fraction[method] for result in self.results])


def section_steps(study: Study) -> Job[Section]:
    groups, plan = (yield from as_part(_coding_steps(study), 0, 0.99)), study.plan.coding
    text, figure, table = "No held-out image pair both has a baseline and can be coded.", None, None
    if groups:
        text, figure, table = _text(groups, plan), _figure(groups, plan.rates), _table(groups, plan.rates)
    data = _data(groups, plan.rates)
    yield Progress(
        1.0, _TITLE, Section("fig8", _TITLE, text, data, figure, table, claims(groups, plan.rates))
    )


def _coding_steps(study: Study) -> Job[list[ImagePairGroup]]:
    """Code the image pairs with the shortest and with median baselines, cycling through the seeds' scales."""
    plan, learned = study.plan.coding, study.learned(RHO)
    names: list[str] = []
    tasks: list[_Task] = []
    yield Progress(0.0, _STAGE)
    for name, numbers in _select_image_pairs(study.held_out, plan).items():
        for pair in map(study.held_out.__getitem__, numbers):
            try:
                left, right = (working_grey(view.image, ROWS) for view in (pair.left, pair.right))
            except InputError:
                yield Progress(
                    0.0, _STAGE, warning=f"An image pair is left out. Too little of {pair.names} is unmasked."
                )
                continue
            # The paper codes both views with the left dictionary.
            scales = learned[len(tasks) % len(learned)].left
            names.append(name)
            tasks.append((left, right, pair.known_pose, Dictionary(scales, scales), plan))
    results: dict[str, list[CodingResult]] = {name: [] for name in names}
    for done, result in enumerate(study.executor.map(_code_image_pair, tasks)):
        results[names[done]].append(result)
        yield Progress((done + 1) / (len(tasks) + 1), _STAGE)
    yield Progress(1.0, _STAGE, [ImagePairGroup(*group) for group in results.items()])


def _select_image_pairs(pairs: Sequence[StereoPair], plan: CodingPlan) -> dict[str, list[int]]:
    baselines = {}
    for number in range(len(pairs)):
        with suppress(NoAnswerError):
            if not (pose := pairs[number].known_pose).rotation_only:
                baselines[number] = round(pose.baseline, 6)
    ranked = sorted(baselines, key=baselines.__getitem__)
    start = max((len(ranked) - plan.median) // 2, plan.shortest)
    return {SHORTEST: ranked[: plan.shortest], MEDIAN: ranked[start : start + plan.median]}


def _code_image_pair(task: _Task) -> CodingResult:
    left, right, pose, learned, plan = task
    schemes: dict[Dictionary | None, dict[str, Kind]] = {
        None: {ALONE: "alone", UNIFORM: "coset", DEPTH: "depth"},
        learned: {LEARNED: "coset"},
    }
    points, references = {}, {}
    for dictionary, kinds in schemes.items():
        reference = finish(reference_steps(left, dictionary, plan.reference_bpp))
        pursuit = finish(pursuit_steps(right, max(plan.rates), dictionary))
        for method, kind in kinds.items():
            jobs = [rate_point_steps(pursuit, bpp, kind, reference, pose) for bpp in plan.rates]
            points[method], references[method] = list(parallel.imap(finish, jobs)), reference
    quality = {method: np.array([point.psnr for point in curve]) for method, curve in points.items()}
    quality[WARPED] = np.full(len(plan.rates), warped_psnr(right, references[UNIFORM], pose))
    quality[JPEG] = np.array([jpeg2000_psnr(right, bpp) for bpp in plan.rates])
    return CodingResult(
        pose.baseline,
        quality,
        {method: np.array([len(point.encoded.data) for point in curve]) for method, curve in points.items()},
        {
            method: np.array([point.correct_fraction for point in points[method]])
            for method in (UNIFORM, LEARNED)
        },
        np.array([point.decoded is not None and point.decoded.fell_back for point in points[DEPTH]]),
        {method: psnr(left, decoded_alone(references[method]).image) for method in (UNIFORM, LEARNED)},
    )


def claims(groups: Sequence[ImagePairGroup], rates: Sequence[float]) -> list[Claim]:
    """The first two claims are tested on the shortest baselines, where the paper's scheme does best."""

    def at_low_rate(
        group: ImagePairGroup, method: str, other: str, bound: float, paper: float | None
    ) -> Inequality:
        gains = (group.psnr(method) - group.psnr(other))[:, np.array(rates) <= _LOW_RATE]
        by_pair = np.array([_estimate(pair).mean for pair in gains])
        quantity = (
            f"PSNR in dB up to {_LOW_RATE} bpp, {_LABELS[group.name]}: "
            f"{_LABELS[method]} minus {_LABELS[other]}"
        )
        return Inequality(quantity, _estimate(by_pair), ">", bound, paper)

    return [
        Claim(
            "Learned scales improve the coset coder by almost 1 dB at low rates.",
            [
                at_low_rate(group, LEARNED, UNIFORM, _MIN_GAIN_DB, published.CODING_GAIN_DB)
                for group in groups[:1]
            ],
        ),
        Claim(
            "Between close cameras, the coset coder beats independent coding at low rates.",
            [at_low_rate(group, UNIFORM, ALONE, 0, None) for group in groups[:1]],
            additional=True,
        ),
        Claim(
            "Estimating depth in the decoder beats coset coding and independent coding at low rates.",
            [at_low_rate(group, DEPTH, other, 0, None) for group in groups for other in (UNIFORM, ALONE)],
            additional=True,
        ),
        Claim(
            "Independent coding beats JPEG 2000 at every rate.",
            [_over_jpeg(groups, rates, column) for column in range(len(rates) if groups else 0)],
            additional=True,
        ),
    ]


def _over_jpeg(groups: Sequence[ImagePairGroup], rates: Sequence[float], column: int) -> Inequality:
    gains = np.concatenate([(group.psnr(ALONE) - group.psnr(JPEG))[:, column] for group in groups])
    quantity = f"PSNR in dB at {rates[column]:g} bpp: {_LABELS[ALONE]} minus {_LABELS[JPEG]}"
    return Inequality(quantity, _estimate(gains), ">", 0)


def _estimate(values: Array) -> Estimate:
    """The mean and its interval over the streams that could be decoded."""
    return mean_interval(values[np.isfinite(values)])


def _group_title(group: ImagePairGroup) -> str:
    low, high = (f"{end(result.baseline for result in group.results):.2f}" for end in (min, max))
    return f"{len(group.results)} {_LABELS[group.name]} ({low if low == high else f'{low} to {high}'})"


def _text(groups: Sequence[ImagePairGroup], plan: CodingPlan) -> str:
    results = [result for group in groups for result in group.results]
    uniform, learned = (
        np.mean([result.reference_psnr[method] for result in results]) for method in (UNIFORM, LEARNED)
    )
    fell_back = np.array([result.fell_back for result in results])
    return (
        f"Held-out image pairs are coded as {2 * ROWS}×{ROWS} grey images: "
        f"{'; '.join(map(_group_title, groups))}, in the unit of the poses. The paper uses one image pair, "
        f"of another room. The left view is coded independently at {plan.reference_bpp:g} bpp with the right "
        f"view's dictionary. That gives {uniform:.2f} dB with uniform scales and {learned:.2f} dB with "
        f"learned ones; the paper reports {published.REFERENCE_PSNR} dB. Learned scales are those of the "
        f"left dictionary for ρ = {RHO}, at 16 orientations. Both dictionaries have the same Gaussians for "
        "the low frequencies. We chose the uniform scales, as the paper does not list its own. The coset "
        "scheme follows the paper's outline. In the depth scheme, which is not in the paper, the decoder "
        "estimates a depth map. The warped left view uses the best constant depth, and costs no bits. Rates "
        "count whole files, except for JPEG 2000's headers. PSNR is weighted by solid angle, and is measured "
        "on decoded streams. Bars and brackets are 95% confidence intervals over the image pairs, which may "
        "share views. A coset stream that could not be decoded is counted in the table and left out of the "
        f"means. The depth decoder fell back to independent decoding on {fell_back.sum()} of "
        f"{fell_back.size} streams."
    )


def _table(groups: Sequence[ImagePairGroup], rates: Sequence[float]) -> ReportTable:
    rows = []
    for group in groups:
        for method in METHODS:
            rows.append([_LABELS[group.name], f"{_LABELS[method]} (dB)", *map(_cell, group.psnr(method).T)])
        for method in (UNIFORM, LEARNED):
            fractions = map(_percentage, group.correct_fraction(method).T)
            rows.append([_LABELS[group.name], f"{_LABELS[method]}: cosets decoded correctly (%)", *fractions])
    winners = (_WINNERS[_over_jpeg(groups, rates, column).verdict] for column in range(len(rates)))
    rows.append(["all", "The better of independent coding and JPEG 2000", *winners])
    return ReportTable(["Image pairs", "Method", *(f"{bpp:g} bpp" for bpp in rates)], rows)


def _percentage(fractions: Array) -> str:
    return Estimate(*np.clip(_estimate(100 * fractions), 0, 100)).text(0)


def _cell(values: Array) -> str:
    failed = np.isnan(values).sum()
    return _estimate(values).text(1) + (f", {failed} not decoded" if failed else "")


def _data(groups: Sequence[ImagePairGroup], rates: Sequence[float]) -> ReportTable:
    def known(values: dict[str, Array], method: str, column: int) -> str | float:
        return (
            float(values[method][column]) if method in values and np.isfinite(values[method][column]) else ""
        )

    rows: list[list[str | float]] = [
        [
            *(group.name, number, result.baseline, method, bpp),
            *(
                known(values, method, column)
                for values in (result.sizes, result.psnr, result.correct_fraction)
            ),
            int(result.fell_back[column]) if method == DEPTH else "",
        ]
        for group in groups
        for number, result in enumerate(group.results)
        for method in METHODS
        for column, bpp in enumerate(rates)
    ]
    header = "pairs trial baseline method bpp bytes psnr_db share_right fell_back"
    return ReportTable(header.split(), rows)


def _figure(groups: Sequence[ImagePairGroup], rates: Sequence[float]) -> Figure:
    with new_figure(4.0) as figure:
        *panels, fractions = figure.subplots(1, len(groups) + 1, width_ratios=[3] * len(groups) + [2.5])
        for axes, group in zip(panels, groups, strict=True):
            for method in METHODS:
                _draw(axes, rates, group.psnr(method), method)
            axes.set(title=_group_title(group), ylabel="PSNR of the right view (dB)")
            if axes is not panels[0]:
                axes.sharey(panels[0])
        means = [_estimate(at).mean for group in groups for each in METHODS for at in group.psnr(each).T]
        # The wide interval from a few image pairs would flatten the curves.
        panels[0].set_ylim(np.nanmin(means) - 1, np.nanmax(means) + 1)
        for method in (UNIFORM, LEARNED):
            _draw(fractions, rates, groups[0].correct_fraction(method), method)
        fractions.set(
            title=_LABELS[groups[0].name].capitalize(), ylabel="Cosets decoded correctly", ylim=(0, 1)
        )
        fractions.yaxis.set_major_formatter(PercentFormatter(1))
        for axes in figure.axes:
            axes.set(xlabel="Rate of the right view (bpp)", xscale="log")
            axes.minorticks_off()
            axes.set_xticks(rates, [f"{bpp:g}" for bpp in rates])
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    return figure


def _draw(axes: Axes, rates: Sequence[float], values: Array, method: str) -> None:
    (colour, style), (mean, low, high) = _STYLES[method], np.transpose([_estimate(at) for at in values.T])
    # The bars are offset, so that they do not hide one another.
    offset_rates = np.multiply(rates, 1.01 ** (METHODS.index(method) - 2))
    known = np.isfinite(low)
    axes.vlines(offset_rates[known], low[known], high[known], color=colour, alpha=0.45, linewidth=1)
    axes.plot(rates, mean, style, color=colour, markersize=3.5, label=_LABELS[method])
