"""Fig. 7: the learned dictionaries against the mean of many random ones."""

from stereoviz.experiments.claims import Claim
from stereoviz.experiments.curve_claims import against
from stereoviz.experiments.curve_plots import curves_data, curves_figure, curves_summary, headline
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.section import Section
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress


def steps(study: Study) -> Job[Section]:
    lines = [study.lines[key] for key in ("random", *(f"learned {rho}" for rho in RHOS), "log-spaced")]
    counts = headline(lines[0].curves, "found").mean(axis=1)
    start = headline(study.lines["initial"].curves, "found").mean()
    text = (
        f"As Fig. 6, against the mean of {len(counts)} dictionaries whose scales are drawn evenly from 5 to "
        f"15, each run on all the patches. They give {counts.min():.2f} to {counts.max():.2f} pairs with "
        f"d_A ≤ 1e-4; the paper's initial dictionary gives {start:.2f}, more than {(counts < start).sum()} "
        "of them. Intervals count the spread between dictionaries and seeds as well as that between patches."
    )
    title = "Fig. 7: against random dictionaries"
    figure = curves_figure({f"Scales learned here, and {len(counts)} random dictionaries": lines})
    section = Section("fig7", title, text, curves_data(lines), figure, curves_summary(lines), claims(study))
    yield Progress(1.0, title, section)


def claims(study: Study) -> list[Claim]:
    return [
        Claim(
            "Scales learned with ρ > 0 give more close correspondences than random ones.",
            against(study, "found", "learned", RHOS[1:], "random"),
        ),
        Claim(
            "At every ρ, learned scales leave less energy than random ones.",
            against(study, "energy", "learned", RHOS, "random"),
        ),
        Claim(
            "Scales learned with ρ > 0 also give more true correspondences than random ones.",
            against(study, "true", "learned", RHOS[1:], "random"),
            added=True,
        ),
    ]
