"""Fig. 3: stereo patches and the atoms that MVMP (equations 27–29) selects in them."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from stereoviz.atoms.table import atom_tables
from stereoviz.experiments.claims import Claim, Inequality, mean_interval
from stereoviz.experiments.plots import DIVERGING_COLOURS, new_figure, show_as_image
from stereoviz.experiments.report import ReportTable, Section
from stereoviz.experiments.study import Study
from stereoviz.learning.evaluation.evaluate import patches_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.records import Array

_QUANTILES = {"Good": 0.9, "Median": 0.5, "Poor": 0.1}


def section_steps(study: Study) -> Job[Section]:
    plan, dictionary = study.plan, study.learned(1)[0]
    size, atoms = plan.learning.patch_size, plan.learning.atoms
    sampling = patches_steps(study.held_out, replace(plan.curves, patch_size=size, seed=plan.seed))
    patches = yield from as_part(sampling, 0, 0.9)
    coded = mvmp(patches, dictionary, atoms, rho=1)
    signals = np.stack([patches.left, patches.right], axis=1)
    residuals = np.stack([coded.left_residual, coded.right_residual], axis=1)
    captured = 1 - np.square(residuals).sum(axis=(1, 2)) / np.square(signals).sum(axis=(1, 2))
    shown = np.argsort(captured)[[round(at * (len(captured) - 1)) for at in _QUANTILES.values()]]
    left, right = atom_tables(dictionary, size, patches.pitch)
    terms = [
        coded.left.coefficient[shown, :, None] * left.waveforms[coded.left_index[shown]],
        coded.right.coefficient[shown, :, None] * right.waveforms[coded.right_index[shown]],
    ]
    images = np.concatenate([signals[shown, :, None], np.stack(terms, axis=1)], axis=2)
    columns = [coded.left.alpha, coded.left.beta, coded.left.coefficient]
    columns += [coded.right.alpha, coded.right.beta, coded.right.coefficient, coded.W / 2]
    data = ReportTable(
        [
            "patch",
            "energy_taken",
            "step",
            "alpha_left",
            "beta_left",
            "a",
            "alpha_right",
            "beta_right",
            "b",
            "d_A",
        ],
        [
            [patch, float(captured[patch]), step + 1, *(float(column[patch, step]) for column in columns)]
            for patch, step in np.ndindex(coded.W.shape)
        ],
    )
    text = (
        f"Whitened {size}×{size} patch pairs from held-out image pairs, and the {atoms} atoms that MVMP "
        "selects in each patch, multiplied by their coefficients. The dictionary is the first seed's at "
        "ρ = 1. The paper shows one example; these are the 90th, 50th and 10th percentiles of "
        f"{len(captured)} patch pairs, ranked by the fraction of their energy that the atoms capture."
    )
    figure = _figure(images.reshape(*images.shape[:3], size, size), captured[shown])
    title = "Fig. 3: patches and their atoms"
    yield Progress(1.0, title, Section("fig3", title, text, data, figure, claims=claims(captured)))


def claims(captured: Array) -> list[Claim]:
    inequality = Inequality(
        "Fraction of a patch pair's energy that its atoms capture", mean_interval(captured), ">", 0.5
    )
    return [Claim("Three atoms represent the main content of a small patch.", [inequality])]


def _figure(images: Array, captured: Array) -> Figure:
    """`images` is (examples, sides, 1 + atoms, size, size)."""
    with new_figure(4.4) as figure:
        halves = figure.subfigures(1, 2, squeeze=False, wspace=0.04, width_ratios=[1.1, 1])
        for side, part in enumerate(halves[0]):
            part.suptitle(("Left", "Right")[side], fontweight="bold")
            grid = part.subplots(len(images), images.shape[2])
            for (row, column), axes in np.ndenumerate(grid):
                limit = np.abs(images[row]).max()
                axes.pcolormesh(
                    images[row, side, column],
                    cmap=DIVERGING_COLOURS,
                    vmin=-limit,
                    vmax=limit,
                    edgecolors="face",
                    linewidth=0.3,
                )
                show_as_image(axes)
                if row == 0:
                    axes.set_title(f"Atom {column}" if column else "Patch")
                if side == column == 0:
                    axes.set_ylabel(f"{list(_QUANTILES)[row]}\n{captured[row]:.0%} captured")
    return figure
