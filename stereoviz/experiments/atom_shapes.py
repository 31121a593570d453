"""Fig. 4: the initial and learned atoms, seen from above the pole."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stereoviz.atoms.functions import PAPER_FUNCTION, function_named
from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim
from stereoviz.experiments.plots import SIGNED_COLOURS, as_picture, drawing
from stereoviz.experiments.published import RHOS
from stereoviz.experiments.scale_claims import on_scales, typical_anisotropy
from stereoviz.experiments.section import Section, Table
from stereoviz.experiments.study import Study
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

_REACH = 0.4
_SAMPLES = 41
_LEVELS = np.linspace(-2.1, 2.1, 12)


def steps(study: Study) -> Job[Section]:
    shown = {"initial": _by_size(study.scales[0][0, 0])}
    for rho in RHOS:
        shown[f"ρ = {rho}, here"] = _by_size(study.scales[rho][0, -1])
        shown[f"ρ = {rho}, paper"] = _by_size(np.array(published.SCALES[rho]))
    rows = [
        [label, ("left", "right")[side], *scales[side, row].tolist()]
        for label, scales in shown.items()
        for side, row in np.ndindex(scales.shape[:2])
    ]
    text = (
        "The first seed's atoms above the paper's, from large to small, in squares "
        f"{np.degrees(2 * _REACH):.0f}° wide. The second derivative runs from left to right, so an atom with "
        "β/α below 1 is drawn out along its ridge. The claims use all seeds, and geometric means over the "
        "atoms."
    )
    title, data = "Fig. 4: the atoms", Table(["dictionary", "side", "alpha", "beta"], rows)
    yield Progress(1.0, title, Section("fig4", title, text, data, _figure(shown), claims=claims(study)))


def claims(study: Study) -> list[Claim]:
    return [
        Claim(
            "Without the stereo terms, atoms end up long along their ridge.",
            [on_scales(study, "Mean β/α", typical_anisotropy, 0, "<", 1)],
        ),
        Claim(
            "With strong stereo terms, atoms end up long across their ridge instead.",
            [on_scales(study, "Mean β/α", typical_anisotropy, rho, ">", 1) for rho in RHOS[2:]],
        ),
        Claim(
            "The stereo terms make atoms smaller.",
            [on_scales(study, "Mean width 1/√(αβ)", _width, rho, "<", 1, over=0) for rho in RHOS[1:]],
        ),
    ]


def _width(scales: Array) -> Array:
    return np.exp(-np.log(scales).mean(axis=(1, 2, 3)))


def _by_size(scales: Array) -> Array:
    return np.array([side[side.prod(axis=1).argsort()] for side in scales])


def _figure(shown: dict[str, Array]) -> Figure:
    with drawing(8.8) as figure:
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
    # Samples crowd at the centre, where the small atoms are.
    across *= 0.3 + 0.7 * across**2
    alpha, beta = np.moveaxis(_REACH * scales[:, None, :, None], -1, 0)
    values = function_named(PAPER_FUNCTION)(alpha * across, beta * across[:, None, None])
    values[:, 0] = values[..., 0] = np.nan
    x, y = ((np.arange(count)[:, None] + 0.5 + across / 2).ravel() for count in (columns, rows))
    axes.contourf(x, y, values.reshape(len(y), len(x)), _LEVELS, cmap=SIGNED_COLOURS)
    as_picture(axes)
    axes.tick_params(length=0)
    axes.grid(False)
