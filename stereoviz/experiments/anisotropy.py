"""Fig. 5: the ratio β/α of the learned atoms."""

import numpy as np
from matplotlib.figure import Figure

from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim
from stereoviz.experiments.intervals import mean_of
from stereoviz.experiments.plots import GREY, RHO_COLOURS, drawing
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.scale_claims import anisotropy, on_scales, typical_anisotropy
from stereoviz.experiments.section import Section, Table
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress
from stereoviz.records import Array


def steps(study: Study) -> Job[Section]:
    points = {rho: _points(study, rho) for rho in RHOS}
    rows = [[rho, *point] for rho in RHOS for point in points[rho].T.tolist()]
    text = (
        "β/α of all left and right atoms, in descending order: ours as the mean over the seeds with its 95% "
        "interval, and the paper's from its Table I. The paper's own figure leaves out ρ = 3."
    )
    title, data = "Fig. 5: anisotropy", Table(["rho", "rank", "mean", "low", "high", "published"], rows)
    yield Progress(1.0, title, Section("fig5", title, text, data, _figure(points), claims=claims(study)))


def claims(study: Study) -> list[Claim]:
    measures = {"Mean β/α": typical_anisotropy, "Largest β/α": lambda scales: anisotropy(scales)[:, 0]}
    rises = [
        on_scales(study, quantity, measure, rho, ">", 1, over=lower)
        for quantity, measure in measures.items()
        for lower, rho in ((0, 1), (1, 5))
    ]
    return [Claim("β/α rises with ρ, its peak too.", rises)]


def _points(study: Study, rho: int) -> Array:
    """Rows of the rank, our mean, its interval's ends, and the paper's value."""
    ours = [mean_of(ratios) for ratios in anisotropy(study.scales[rho][:, -1]).T]
    theirs = anisotropy(np.array([published.SCALES[rho]]))
    return np.vstack([np.arange(len(ours)) + 1, np.transpose(ours), theirs])


def _figure(points: dict[int, Array]) -> Figure:
    with drawing(3.6) as figure:
        here, paper = figure.subplots(1, 2, sharey=True)
        for rho, (rank, mean, low, high, theirs) in points.items():
            here.fill_between(rank, np.maximum(low, 0), high, color=RHO_COLOURS[rho], alpha=0.15, linewidth=0)
            here.plot(rank, mean, "o-", color=RHO_COLOURS[rho], markersize=3.5, label=f"ρ = {rho}")
            paper.plot(rank, theirs, "o-", color=RHO_COLOURS[rho], markersize=3.5)
        for axes, title in ((here, "Learned here"), (paper, "The paper")):
            axes.axhline(1, color=GREY, linewidth=0.8)
            axes.set(title=title, xlabel="Atom, by rank", xticks=rank)
        here.set(ylabel="β/α", ylim=(0, None))
        figure.legend(loc="outside lower center", ncols=len(points))
    return figure
