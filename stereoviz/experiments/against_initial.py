"""Fig. 6: correspondences and energy decay of the learned dictionaries, against those of their start."""

from stereoviz.experiments.claims import Claim, Inequality
from stereoviz.experiments.curve_claims import against
from stereoviz.experiments.curve_plots import (
    curves_data,
    curves_figure,
    curves_summary,
    headline,
    method_text,
)
from stereoviz.experiments.intervals import crossed, difference
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.section import Section
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress
from stereoviz.records import Array


def steps(study: Study) -> Job[Section]:
    initial, baseline = study.lines["initial"], study.lines["log-spaced"]
    ours, theirs = ([study.lines[f"{kind} {rho}"] for rho in RHOS] for kind in ("learned", "published"))
    figure = curves_figure(
        {
            "Scales learned here": [initial, *ours, baseline],
            "Table I's published scales, on the same patches": [initial, *theirs, baseline],
        }
    )
    text = (
        f"{method_text(initial.curves)} The patches come from held-out pairs. The paper prints no values for "
        "its curves, so its published scales stand beside ours. Log-spaced scales need no learning: five α "
        "in geometric steps from 4 to 28, with β = 0.75α."
    )
    title, lines = "Fig. 6: against the initial dictionary", [initial, *ours, *theirs, baseline]
    section = Section("fig6", title, text, curves_data(lines), figure, curves_summary(lines), claims(study))
    yield Progress(1.0, title, section)


def claims(study: Study) -> list[Claim]:
    def values(key: str, kind: str) -> Array:
        return headline(study.lines[key].curves, kind)

    unhelped = difference(values("learned 0", "found"), 1.1 * values("initial", "found"))
    penalty = crossed(values("learned 5", "energy") - 1.1 * values("learned 0", "energy"))
    return [
        Claim(
            "Scales learned with ρ > 0 give more correspondences than their start.",
            against(study, "found", "learned", RHOS[1:], "initial"),
        ),
        Claim(
            "Scales learned with ρ = 0 give about as many as their start, or fewer.",
            [Inequality("Pairs with d_A ≤ 1e-4: learned, ρ = 0 minus 1.1 × initial", unhelped, "<", 0)],
        ),
        Claim(
            "At every ρ, learned scales leave less energy than their start.",
            against(study, "energy", "learned", RHOS, "initial"),
        ),
        Claim(
            "Raising ρ costs little in approximation.",
            [Inequality("Energy left: learned, ρ = 5 minus 1.1 × learned, ρ = 0", penalty, "<", 0)],
        ),
        Claim(
            "The published scales for ρ > 0 give more correspondences than their start on this data too.",
            against(study, "found", "published", RHOS[1:], "initial"),
            added=True,
        ),
        Claim(
            "Scales learned with ρ > 0 give more correspondences than log-spaced ones.",
            against(study, "found", "learned", RHOS[1:], "log-spaced"),
            added=True,
        ),
    ]
