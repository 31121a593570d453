"""Table I and Figs. 4 and 5: the learned scales, the atoms that they give, and their anisotropy β/α."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stereoviz.atoms.functions import PAPER_FUNCTION, function_named
from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim, Inequality, mean_interval
from stereoviz.experiments.plots import (
    BLACK,
    DIVERGING_COLOURS,
    GREY,
    RHO_COLOURS,
    log_axis,
    new_figure,
    show_as_image,
)
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.report import ReportTable, Section
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

_SIDES = ("left", "right")
_TICKS = [2.0, 5.0, 10.0, 20.0, 40.0]
# Fig. 4 draws each atom this many radians to either side of its centre.
_HALF_WIDTH = 0.4
_SAMPLES = 41
_CONTOUR_LEVELS = np.linspace(-2.1, 2.1, 12)


def table1_steps(study: Study) -> Job[Section]:
    settings, size = study.plan.learning, study.plan.learning.patch_size
    text = (
        f"EM starts from the paper's initial scales and runs {settings.iterations} iterations, each on "
        f"{settings.patches} same-centre {size}×{size} patch pairs, with the paper's variances. ρ weighs the "
        f"epipolar and coefficient terms (equation 33). Each of {study.plan.seeds} random seeds draws "
        "different patches. A cell gives α, β: ours as the mean over the seeds ± half its 95% confidence "
        "interval, and the paper's below. The order of the rows is arbitrary, so compare the scales as sets, "
        "as the figure does."
    )
    title = "Table I: learned scales"
    section = Section(
        "table1",
        title,
        text,
        _table1_data(study),
        _table1_figure(study),
        _table1_table(study),
        table1_claims(study),
    )
    yield Progress(1.0, title, section)


def table1_claims(study: Study) -> list[Claim]:
    drift = "Mean change of a log-scale between the last two fifths of the run at ρ ="
    return [
        Claim(
            "The scales have converged when learning ends.",
            [
                Inequality(f"{drift} {rho}", mean_interval(_drift(study.scales[rho])), "<", 0.1)
                for rho in RHOS
            ],
        ),
        Claim(
            "A learned dictionary holds atoms of many sizes.",
            [
                _scale_inequality(study, "Largest over smallest √(αβ)", _size_ratio, rho, ">", 2)
                for rho in RHOS
            ],
        ),
        Claim(
            "The left and right dictionaries are very similar.",
            [
                _scale_inequality(
                    study,
                    "Mean log-distance to the other side's nearest scale",
                    _left_right_distance,
                    rho,
                    "<",
                    0.15,
                )
                for rho in RHOS[1:]
            ],
        ),
    ]


def _drift(history: Array) -> Array:
    logs, fifth = np.log(history), max(history.shape[1] // 5, 1)
    change = logs[:, -fifth:].mean(axis=1) - logs[:, -2 * fifth : -fifth].mean(axis=1)
    return np.abs(change).mean(axis=(1, 2, 3))


def _size_ratio(scales: Array) -> Array:
    sizes = np.sqrt(scales.prod(axis=-1))
    return sizes.max(axis=(1, 2)) / sizes.min(axis=(1, 2))


def _left_right_distance(scales: Array) -> Array:
    distances = np.abs(np.log(scales[:, 0, :, None] / scales[:, 1, None, :])).mean(axis=-1)
    return (distances.min(axis=1).mean(axis=1) + distances.min(axis=2).mean(axis=1)) / 2


def _table1_table(study: Study) -> ReportTable:
    start, rows = study.scales[0][0, 0], []
    for side, row in np.ndindex(start.shape[:2]):
        cells = [f"{_SIDES[side]} {row + 1}", "{:.2f}, {:.2f}".format(*start[side, row])]
        for rho in RHOS:
            estimates = map(mean_interval, study.scales[rho][:, -1, side, row].T)
            ours = ", ".join(f"{scale.mean:.1f} ± {scale.high - scale.mean:.1f}" for scale in estimates)
            cells.append("{}\npaper {:.2f}, {:.2f}".format(ours, *published.SCALES[rho][side][row]))
        rows.append(cells)
    return ReportTable(["Scale", "Initial", *(f"ρ = {rho}" for rho in RHOS)], rows)


def _table1_data(study: Study) -> ReportTable:
    rows = [
        [rho, seed, iteration, _SIDES[side], row + 1, *history[seed, iteration, side, row].tolist()]
        for rho, history in study.scales.items()
        for seed, iteration, side, row in np.ndindex(history.shape[:-1])
    ]
    return ReportTable(["rho", "seed", "iteration", "side", "scale", "alpha", "beta"], rows)


def _table1_figure(study: Study) -> Figure:
    with new_figure(3.3) as figure:
        for axes, rho in zip(figure.subplots(1, len(RHOS), sharey=True), RHOS, strict=True):
            history = study.scales[rho]
            axes.plot([1, 50], [1, 50], color=GREY, linewidth=0.6)
            marks = [
                axes.scatter(*history[0, 0].reshape(-1, 2).T, 22, GREY, marker="+", linewidths=1),
                axes.scatter(*history[:, -1].reshape(-1, 2).T, 16, RHO_COLOURS[rho], alpha=0.6, linewidths=0),
                axes.scatter(*np.reshape(published.SCALES[rho], (-1, 2)).T, 34, "none", edgecolors=BLACK),
            ]
            log_axis(axes, "x", _TICKS)
            log_axis(axes, "y", _TICKS)
            axes.set(title=f"ρ = {rho}", xlabel="α", xlim=(1.3, 46), ylim=(1.3, 46), box_aspect=1)
        figure.axes[0].set_ylabel("β")
        figure.legend(
            marks, ["initial", "learned here, all seeds", "paper"], loc="outside lower center", ncols=3
        )
    return figure


def fig4_steps(study: Study) -> Job[Section]:
    shown = {"initial": _sorted_by_size(study.scales[0][0, 0])}
    for rho in RHOS:
        shown[f"ρ = {rho}, here"] = _sorted_by_size(study.scales[rho][0, -1])
        shown[f"ρ = {rho}, paper"] = _sorted_by_size(np.array(published.SCALES[rho]))
    rows = [
        [label, ("left", "right")[side], *scales[side, row].tolist()]
        for label, scales in shown.items()
        for side, row in np.ndindex(scales.shape[:2])
    ]
    text = (
        "The first seed's atoms (equation 31) above the paper's, from large to small, in squares "
        f"{np.degrees(2 * _HALF_WIDTH):.0f}° wide. The second derivative is horizontal, so an atom with β/α "
        "below 1 is elongated along its ridge. The claims use all seeds, and geometric means over the atoms."
    )
    title, data = "Fig. 4: the atoms", ReportTable(["dictionary", "side", "alpha", "beta"], rows)
    yield Progress(
        1.0, title, Section("fig4", title, text, data, _fig4_figure(shown), claims=fig4_claims(study))
    )


def fig4_claims(study: Study) -> list[Claim]:
    return [
        Claim(
            "At ρ = 0, the learned atoms are elongated along their ridge.",
            [_scale_inequality(study, "Mean β/α", _mean_anisotropy, 0, "<", 1)],
        ),
        Claim(
            "At large ρ, they are elongated across their ridge instead.",
            [_scale_inequality(study, "Mean β/α", _mean_anisotropy, rho, ">", 1) for rho in RHOS[2:]],
        ),
        Claim(
            "The epipolar and coefficient terms make the atoms smaller.",
            [
                _scale_inequality(study, "Mean width 1/√(αβ)", _width, rho, "<", 1, relative_to=0)
                for rho in RHOS[1:]
            ],
        ),
    ]


def _width(scales: Array) -> Array:
    return np.exp(-np.log(scales).mean(axis=(1, 2, 3)))


def _sorted_by_size(scales: Array) -> Array:
    return np.array([side[side.prod(axis=1).argsort()] for side in scales])


def _fig4_figure(shown: dict[str, Array]) -> Figure:
    with new_figure(8.8) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for side, axes in enumerate(panels):
            _draw_atoms(axes, np.array([scales[side] for scales in shown.values()]))
            axes.set_title(("Left dictionary", "Right dictionary")[side], fontweight="bold")
        panels[0].set_yticks(np.arange(len(shown)) + 0.5, list(shown))
    return figure


def _draw_atoms(axes: Axes, scales: Array) -> None:
    """One contour plot of all atoms, (rows, columns, 2), each in a unit square."""
    rows, columns, _ = scales.shape
    across = np.linspace(-1, 1, _SAMPLES)
    # Samples are denser at the centre, where the small atoms are.
    across *= 0.3 + 0.7 * across**2
    alpha, beta = np.moveaxis(_HALF_WIDTH * scales[:, None, :, None], -1, 0)
    values = function_named(PAPER_FUNCTION)(alpha * across, beta * across[:, None, None])
    values[:, 0] = values[..., 0] = np.nan
    x, y = ((np.arange(count)[:, None] + 0.5 + across / 2).ravel() for count in (columns, rows))
    axes.contourf(x, y, values.reshape(len(y), len(x)), _CONTOUR_LEVELS, cmap=DIVERGING_COLOURS)
    show_as_image(axes)
    axes.tick_params(length=0)
    axes.grid(False)


def fig5_steps(study: Study) -> Job[Section]:
    points = {rho: _fig5_points(study, rho) for rho in RHOS}
    rows = [[rho, *point] for rho in RHOS for point in points[rho].T.tolist()]
    text = (
        "β/α of all left and right atoms, in descending order: ours as the mean over the seeds with its 95% "
        "confidence interval, and the paper's from its Table I. The paper's own figure leaves out ρ = 3."
    )
    title, data = "Fig. 5: anisotropy", ReportTable(["rho", "rank", "mean", "low", "high", "published"], rows)
    yield Progress(
        1.0, title, Section("fig5", title, text, data, _fig5_figure(points), claims=fig5_claims(study))
    )


def fig5_claims(study: Study) -> list[Claim]:
    measures = {"Mean β/α": _mean_anisotropy, "Largest β/α": lambda scales: _anisotropy(scales)[:, 0]}
    rises = [
        _scale_inequality(study, quantity, measure, rho, ">", 1, relative_to=lower)
        for quantity, measure in measures.items()
        for lower, rho in ((0, 1), (1, 5))
    ]
    return [Claim("Both the mean and the largest β/α rise with ρ.", rises)]


def _fig5_points(study: Study, rho: int) -> Array:
    """Five rows: the rank, our mean, the two ends of its interval, and the paper's value."""
    ours = [mean_interval(ratios) for ratios in _anisotropy(study.scales[rho][:, -1]).T]
    in_paper = _anisotropy(np.array([published.SCALES[rho]]))
    return np.vstack([np.arange(len(ours)) + 1, np.transpose(ours), in_paper])


def _fig5_figure(points: dict[int, Array]) -> Figure:
    with new_figure(3.6) as figure:
        here, paper = figure.subplots(1, 2, sharey=True)
        for rho, (rank, mean, low, high, in_paper) in points.items():
            here.fill_between(rank, np.maximum(low, 0), high, color=RHO_COLOURS[rho], alpha=0.15, linewidth=0)
            here.plot(rank, mean, "o-", color=RHO_COLOURS[rho], markersize=3.5, label=f"ρ = {rho}")
            paper.plot(rank, in_paper, "o-", color=RHO_COLOURS[rho], markersize=3.5)
        for axes, title in ((here, "Learned here"), (paper, "The paper")):
            axes.axhline(1, color=GREY, linewidth=0.8)
            axes.set(title=title, xlabel="Atom, by rank", xticks=rank)
        here.set(ylabel="β/α", ylim=(0, None))
        figure.legend(loc="outside lower center", ncols=len(points))
    return figure


def _scale_inequality(
    study: Study,
    quantity: str,
    measure: Callable[[Array], Array],
    rho: int,
    relation: Literal["<", ">"],
    bound: float,
    relative_to: int | None = None,
) -> Inequality:
    """An inequality on our final scales, with the same quantity computed from the paper's Table I.

    `measure` maps (seeds, sides, scales, 2) to one value per seed. With `relative_to`, the quantity is the
    ratio of the measure at `rho` to that at the other ρ.
    """

    def values(scales: Mapping[int, Array]) -> Array:
        return measure(scales[rho]) / (1 if relative_to is None else measure(scales[relative_to]))

    ours = values({rho: history[:, -1] for rho, history in study.scales.items()})
    in_paper = values({rho: np.array([scales]) for rho, scales in published.SCALES.items()})
    label = f"{quantity} at ρ = {rho}" + ("" if relative_to is None else f", relative to ρ = {relative_to}")
    return Inequality(label, mean_interval(ours), relation, bound, float(in_paper[0]))


def _anisotropy(scales: Array) -> Array:
    """β/α of all atoms of each seed, in descending order."""
    return -np.sort(-(scales[..., 1] / scales[..., 0]).reshape(len(scales), -1))


def _mean_anisotropy(scales: Array) -> Array:
    return np.exp(np.log(_anisotropy(scales)).mean(axis=1))
