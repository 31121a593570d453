"""Figs. 6 and 7: correspondences and energy decay of learned, initial and random dictionaries."""

from collections.abc import Iterable

from stereoviz.experiments.claims import Claim, Inequality, crossed_interval, difference_interval
from stereoviz.experiments.curves import (
    SUMMARY_LABELS,
    curves_data,
    curves_figure,
    curves_summary,
    method_text,
    summary_values,
)
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.report import Section
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress
from stereoviz.records import Array


def fig6_steps(study: Study) -> Job[Section]:
    initial, log_spaced = study.curves["initial"], study.curves["log-spaced"]
    ours, published = ([study.curves[f"{kind} {rho}"] for rho in RHOS] for kind in ("learned", "published"))
    figure = curves_figure(
        {
            "Scales learned here": [initial, *ours, log_spaced],
            "Table I's published scales, on the same patches": [initial, *published, log_spaced],
        }
    )
    text = (
        f"{method_text(initial.curves)} The patches come from held-out image pairs. The paper prints no "
        "values for its curves, so its published scales are run beside ours. Log-spaced scales are a "
        "baseline that needs no learning: five α in geometric steps from 4 to 28, with β = 0.75α."
    )
    title, groups = "Fig. 6: against the initial dictionary", [initial, *ours, *published, log_spaced]
    section = Section(
        "fig6", title, text, curves_data(groups), figure, curves_summary(groups), fig6_claims(study)
    )
    yield Progress(1.0, title, section)


def fig6_claims(study: Study) -> list[Claim]:
    def values(key: str, kind: str) -> Array:
        return summary_values(study.curves[key].curves, kind)

    gain_at_rho_0 = difference_interval(values("learned 0", "found"), 1.1 * values("initial", "found"))
    penalty = crossed_interval(values("learned 5", "energy") - 1.1 * values("learned 0", "energy"))
    return [
        Claim(
            "Scales learned with ρ > 0 give more correspondences than the initial ones.",
            _better_than(study, "found", "learned", RHOS[1:], "initial"),
        ),
        Claim(
            "Scales learned with ρ = 0 give about as many as the initial ones, or fewer.",
            [
                Inequality(
                    f"{SUMMARY_LABELS['found']}: learned, ρ = 0 minus 1.1 × initial", gain_at_rho_0, "<", 0
                )
            ],
        ),
        Claim(
            "At every ρ, learned scales leave less residual energy than the initial ones.",
            _better_than(study, "energy", "learned", RHOS, "initial"),
        ),
        Claim(
            "Raising ρ costs little approximation accuracy.",
            [Inequality("Residual energy: learned, ρ = 5 minus 1.1 × learned, ρ = 0", penalty, "<", 0)],
        ),
        Claim(
            "The published scales for ρ > 0 give more correspondences than the initial ones here too.",
            _better_than(study, "found", "published", RHOS[1:], "initial"),
            additional=True,
        ),
        Claim(
            "Scales learned with ρ > 0 give more correspondences than log-spaced ones.",
            _better_than(study, "found", "learned", RHOS[1:], "log-spaced"),
            additional=True,
        ),
    ]


def fig7_steps(study: Study) -> Job[Section]:
    groups = [study.curves[key] for key in ("random", *(f"learned {rho}" for rho in RHOS), "log-spaced")]
    counts = summary_values(groups[0].curves, "found").mean(axis=1)
    initial = summary_values(study.curves["initial"].curves, "found").mean()
    text = (
        f"As Fig. 6, against the mean of {len(counts)} dictionaries whose scales are drawn uniformly from 5 "
        f"to 15, each run on all the patches. They give {counts.min():.2f} to {counts.max():.2f} "
        f"correspondences with d_A ≤ 1e-4; the paper's initial dictionary gives {initial:.2f}, more than "
        f"{(counts < initial).sum()} of them. The confidence intervals include the variance between "
        "dictionaries and seeds as well as that between patches."
    )
    title = "Fig. 7: against random dictionaries"
    figure = curves_figure({f"Scales learned here, and {len(counts)} random dictionaries": groups})
    section = Section(
        "fig7", title, text, curves_data(groups), figure, curves_summary(groups), fig7_claims(study)
    )
    yield Progress(1.0, title, section)


def fig7_claims(study: Study) -> list[Claim]:
    return [
        Claim(
            "Scales learned with ρ > 0 give more correspondences at small d_A than random ones.",
            _better_than(study, "found", "learned", RHOS[1:], "random"),
        ),
        Claim(
            "At every ρ, learned scales leave less residual energy than random ones.",
            _better_than(study, "energy", "learned", RHOS, "random"),
        ),
        Claim(
            "Scales learned with ρ > 0 also give more correct correspondences than random ones.",
            _better_than(study, "true", "learned", RHOS[1:], "random"),
            additional=True,
        ),
    ]


def _better_than(
    study: Study, kind: str, source: str, rhos: Iterable[int], baseline: str
) -> list[Inequality]:
    """At each ρ, the `source` scales give more correspondences than `baseline`, or less residual energy."""
    groups, other = [study.curves[f"{source} {rho}"] for rho in rhos], study.curves[baseline]
    return [
        Inequality(
            f"{SUMMARY_LABELS[kind]}: {group.label} minus {other.label}",
            difference_interval(summary_values(group.curves, kind), summary_values(other.curves, kind)),
            "<" if kind == "energy" else ">",
            0,
        )
        for group in groups
        if getattr(group.curves, kind) is not None
    ]
