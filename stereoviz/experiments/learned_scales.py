"""Table I: the initial and learned scales."""

import numpy as np
from matplotlib.figure import Figure

from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim, Inequality
from stereoviz.experiments.intervals import mean_of
from stereoviz.experiments.plots import GREY, INK, RHO_COLOURS, drawing, label_plainly
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.scale_claims import on_scales
from stereoviz.experiments.section import Section, Table
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

_SIDES = ("left", "right")
_TICKS = [2.0, 5.0, 10.0, 20.0, 40.0]


def steps(study: Study) -> Job[Section]:
    settings, size = study.plan.learning, study.plan.learning.patch_size
    text = (
        f"EM starts from the paper's initial scales and runs {settings.iterations} iterations of "
        f"{settings.patches} same-centre {size}×{size} patch pairs, with the paper's variances. "
        f"Each of {study.plan.seeds} seeds draws other patches. Cells give α, β: ours as the mean over the "
        "seeds ± half its 95% interval, and the paper's below. Which row ends at which shape is chance, so "
        "compare the sets, as the figure does."
    )
    title = "Table I: learned scales"
    section = Section("table1", title, text, _data(study), _figure(study), _table(study), claims(study))
    yield Progress(1.0, title, section)


def claims(study: Study) -> list[Claim]:
    drift = "Mean change of a log-scale between the last two fifths of the run at ρ ="
    return [
        Claim(
            "The scales have settled when learning ends.",
            [Inequality(f"{drift} {rho}", mean_of(_drift(study.scales[rho])), "<", 0.1) for rho in RHOS],
        ),
        Claim(
            "A learned dictionary holds atoms of many sizes.",
            [on_scales(study, "Largest over smallest √(αβ)", _span, rho, ">", 2) for rho in RHOS],
        ),
        Claim(
            "The left and right dictionaries come out much alike.",
            [
                on_scales(study, "Mean log-gap to the other side's nearest scale", _gap, rho, "<", 0.15)
                for rho in RHOS[1:]
            ],
        ),
    ]


def _drift(history: Array) -> Array:
    logs, fifth = np.log(history), max(history.shape[1] // 5, 1)
    change = logs[:, -fifth:].mean(axis=1) - logs[:, -2 * fifth : -fifth].mean(axis=1)
    return np.abs(change).mean(axis=(1, 2, 3))


def _span(scales: Array) -> Array:
    sizes = np.sqrt(scales.prod(axis=-1))
    return sizes.max(axis=(1, 2)) / sizes.min(axis=(1, 2))


def _gap(scales: Array) -> Array:
    gaps = np.abs(np.log(scales[:, 0, :, None] / scales[:, 1, None, :])).mean(axis=-1)
    return (gaps.min(axis=1).mean(axis=1) + gaps.min(axis=2).mean(axis=1)) / 2


def _table(study: Study) -> Table:
    start, rows = study.scales[0][0, 0], []
    for side, row in np.ndindex(start.shape[:2]):
        cells = [f"{_SIDES[side]} {row + 1}", "{:.2f}, {:.2f}".format(*start[side, row])]
        for rho in RHOS:
            estimates = map(mean_of, study.scales[rho][:, -1, side, row].T)
            ours = ", ".join(f"{scale.mean:.1f} ± {scale.high - scale.mean:.1f}" for scale in estimates)
            cells.append("{}\npaper {:.2f}, {:.2f}".format(ours, *published.SCALES[rho][side][row]))
        rows.append(cells)
    return Table(["Scale", "Initial", *(f"ρ = {rho}" for rho in RHOS)], rows)


def _data(study: Study) -> Table:
    rows = [
        [rho, seed, iteration, _SIDES[side], row + 1, *history[seed, iteration, side, row].tolist()]
        for rho, history in study.scales.items()
        for seed, iteration, side, row in np.ndindex(history.shape[:-1])
    ]
    return Table(["rho", "seed", "iteration", "side", "scale", "alpha", "beta"], rows)


def _figure(study: Study) -> Figure:
    with drawing(3.3) as figure:
        for axes, rho in zip(figure.subplots(1, len(RHOS), sharey=True), RHOS, strict=True):
            history = study.scales[rho]
            axes.plot([1, 50], [1, 50], color=GREY, linewidth=0.6)
            marks = [
                axes.scatter(*history[0, 0].reshape(-1, 2).T, 22, GREY, marker="+", linewidths=1),
                axes.scatter(*history[:, -1].reshape(-1, 2).T, 16, RHO_COLOURS[rho], alpha=0.6, linewidths=0),
                axes.scatter(*np.reshape(published.SCALES[rho], (-1, 2)).T, 34, "none", edgecolors=INK),
            ]
            label_plainly(axes, "x", _TICKS)
            label_plainly(axes, "y", _TICKS)
            axes.set(title=f"ρ = {rho}", xlabel="α", xlim=(1.3, 46), ylim=(1.3, 46), box_aspect=1)
        figure.axes[0].set_ylabel("β")
        figure.legend(
            marks, ["initial", "learned here, all seeds", "paper"], loc="outside lower center", ncols=3
        )
    return figure
