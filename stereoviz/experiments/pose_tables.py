"""Tables II and III: the error of the estimated direction of travel."""

import numpy as np
from matplotlib.figure import Figure

from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim, Inequality
from stereoviz.experiments.intervals import mean_of
from stereoviz.experiments.plots import GREY, INK, RHO_COLOURS, drawing
from stereoviz.experiments.pose_trials import (
    FEATURES,
    MAX_OFF_DEG,
    METHODS,
    PATCHES,
    RHO,
    Trials,
    trials_steps,
)
from stereoviz.experiments.section import Section, Table
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress, as_part

_TABLES = {"x": ("table2", "Table II"), "z": ("table3", "Table III")}
_FITS = ("without RANSAC", "with RANSAC")
# The mean angle between a line and a random one, in radians.
_CHANCE = 1.0


def steps(study: Study, axis: str) -> Job[Section]:
    trials = yield from as_part(trials_steps(study, axis), 0, 0.99)
    name, title = _TABLES[axis][0], f"{_TABLES[axis][1]}: travel along {axis}"
    figure, size = None, study.plan.curves.patch_size
    text = f"No held-out pair travels along {axis} without turning, both to within {MAX_OFF_DEG}°."
    if len(trials.true):
        figure = _figure(trials, axis)
        text = (
            f"One trial on each of the {len(trials.true)} shortest held-out pairs along {axis}, with "
            f"baselines of {trials.baselines.min():.2f} to {trials.baselines.max():.2f} in the poses' unit; "
            f"the paper has one trial. Independent pursuits in {PATCHES} same-centre {size}×{size} patches "
            f"give {FEATURES} atoms an image; learned and published scales are those for ρ = {RHO}. Atoms "
            "are paired by shape, sign and place (our rule: the paper gives none), and the eight-point "
            f"algorithm fits their points. SIFT gets its {FEATURES} strongest features, at the images' "
            "working size, and the same fit. Signs in T are ignored, as the paper prints none. A trial with "
            "under eight matches fails and counts as π/2; a guess is off by 1 radian on average. T is that "
            "of the median trial, in the paper's order of axes: our x, z, y."
        )
    table = _table(trials, axis)
    yield Progress(1.0, title, Section(name, title, text, _data(trials), figure, table, claims(trials, axis)))


def claims(trials: Trials, axis: str) -> list[Claim]:
    ours, paper = trials.errors("learned")[:, 0], published.POSES[axis]
    theirs = paper["learned"][0][1]

    def beats(method: str, fit: int) -> Inequality:
        quantity = f"Error: learned {_FITS[0]} minus {method} {_FITS[fit]}"
        gap = mean_of(ours - trials.errors(method)[:, fit])
        return Inequality(quantity, gap, "<", 0, theirs - paper[method][fit][1])

    precise = Inequality(f"Error in radians: learned {_FITS[0]}", mean_of(ours), "<", 0.3, theirs)
    return [
        Claim(f"Along {axis}, learned scales find the direction of travel closely.", [precise]),
        Claim(f"Along {axis}, learned scales find it better than their start.", [beats("initial", 0)]),
        Claim(
            f"Along {axis}, learned scales find it better than 60 SIFT features.",
            [beats("SIFT", 0), beats("SIFT", 1)],
        ),
        Claim(f"Along {axis}, learned scales do better without RANSAC than with it.", [beats("learned", 1)]),
    ]


def _table(trials: Trials, axis: str) -> Table:
    rows = []
    for method in METHODS:
        for fit, errors in enumerate(trials.errors(method).T):
            found, ours, theirs = trials.found[method][:, fit], ["", "", "", ""], ["", ""]
            if len(errors):
                middle = errors.argsort()[len(errors) // 2]
                ours = [
                    mean_of(errors).text(),
                    f"{np.median(errors):.2f}",
                    f"{np.isnan(found[:, 0]).sum()} of {len(errors)}",
                    ""
                    if np.isnan(found[middle, 0])
                    else " ".join(f"{abs(found[middle, i]):.2f}" for i in (0, 2, 1)),
                ]
            if method in published.POSES[axis]:
                direction, error = published.POSES[axis][method][fit]
                theirs = [f"{error:.4f}", " ".join(f"{part:.4f}" for part in direction)]
            rows.append([f"{method}, {_FITS[fit]}", *ours, *theirs])
    return Table(["Method", "Mean error (rad)", "Median", "Failed", "T", "Paper's error", "Paper's T"], rows)


def _data(trials: Trials) -> Table:
    rows = [
        [
            method,
            fit,
            trial,
            float(trials.baselines[trial]),
            *trials.found[method][trial, fit].tolist(),
            float(error),
        ]
        for method in METHODS
        for (trial, fit), error in np.ndenumerate(trials.errors(method))
    ]
    return Table(["method", "ransac", "trial", "baseline", "x", "y", "z", "error_rad"], rows)


def _figure(trials: Trials, axis: str) -> Figure:
    spread, colour = np.linspace(-0.22, 0.22, len(trials.true)), RHO_COLOURS[RHO]
    with drawing(3.5) as figure:
        for fit, axes in enumerate(figure.subplots(1, 2, sharey=True)):
            marks = {"a guess": axes.axhline(_CHANCE, color=GREY, linestyle=":", linewidth=1)}
            for place, method in enumerate(METHODS):
                errors = trials.errors(method)[:, fit]
                (marks["a trial, by baseline"],) = axes.plot(
                    place + spread, errors, ".", color=colour, alpha=0.55, clip_on=False
                )
                (marks["mean"],) = axes.plot([place - 0.3, place + 0.3], [errors.mean()] * 2, color=colour)
                if method in published.POSES[axis]:
                    error = published.POSES[axis][method][fit][1]
                    (marks["paper"],) = axes.plot(place, error, "D", color=INK, markerfacecolor="none")
            axes.set_xticks(range(len(METHODS)), METHODS)
            axes.set(title=_FITS[fit], ylim=(0, 1.65))
            axes.xaxis.grid(False)
        figure.axes[0].set_ylabel("Error in radians")
        figure.legend(marks.values(), marks, loc="outside lower center", ncols=len(marks))
    return figure
