"""Fig. 3: stereo patches and the atoms that MVMP chooses in them."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from stereoviz.atoms.table import atom_tables
from stereoviz.experiments.claims import Claim, Inequality
from stereoviz.experiments.intervals import mean_of
from stereoviz.experiments.plots import SIGNED_COLOURS, as_picture, drawing
from stereoviz.experiments.section import Section, Table
from stereoviz.experiments.study import Study
from stereoviz.learning.evaluate import patches_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.records import Array

_QUANTILES = {"Good": 0.9, "Median": 0.5, "Poor": 0.1}


def steps(study: Study) -> Job[Section]:
    plan, dictionary = study.plan, study.learned(1)[0]
    size, atoms = plan.learning.patch_size, plan.learning.atoms
    cutting = patches_steps(study.held_out, replace(plan.curves, patch_size=size, seed=plan.seed))
    patches = yield from as_part(cutting, 0, 0.9)
    coded = mvmp(patches, dictionary, atoms, rho=1)
    signals = np.stack([patches.left, patches.right], axis=1)
    residuals = np.stack([coded.left_residual, coded.right_residual], axis=1)
    shares = 1 - np.square(residuals).sum(axis=(1, 2)) / np.square(signals).sum(axis=(1, 2))
    shown = np.argsort(shares)[[round(at * (len(shares) - 1)) for at in _QUANTILES.values()]]
    left, right = atom_tables(dictionary, size, patches.pitch)
    terms = [
        coded.left.coefficient[shown, :, None] * left.waveforms[coded.left_index[shown]],
        coded.right.coefficient[shown, :, None] * right.waveforms[coded.right_index[shown]],
    ]
    pictures = np.concatenate([signals[shown, :, None], np.stack(terms, axis=1)], axis=2)
    columns = [coded.left.alpha, coded.left.beta, coded.left.coefficient]
    columns += [coded.right.alpha, coded.right.beta, coded.right.coefficient, coded.W / 2]
    data = Table(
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
            [patch, float(shares[patch]), step + 1, *(float(column[patch, step]) for column in columns)]
            for patch, step in np.ndindex(coded.W.shape)
        ],
    )
    text = (
        f"Whitened {size}×{size} patches from held-out pairs, and the {atoms} atoms that MVMP chooses in "
        "each, times their coefficients, with the first seed's dictionary at ρ = 1. The paper shows one "
        f"example; these are the 90th, 50th and 10th percentiles of {len(shares)} by the energy that the "
        "atoms take."
    )
    figure = _figure(pictures.reshape(*pictures.shape[:3], size, size), shares[shown])
    title = "Fig. 3: patches and their atoms"
    yield Progress(1.0, title, Section("fig3", title, text, data, figure, claims=claims(shares)))


def claims(shares: Array) -> list[Claim]:
    taken = Inequality("Share of a patch pair's energy that its atoms take", mean_of(shares), ">", 0.5)
    return [Claim("Three atoms catch the main content of a small patch.", [taken])]


def _figure(pictures: Array, shares: Array) -> Figure:
    """`pictures` is (examples, sides, 1 + atoms, size, size)."""
    with drawing(4.4) as figure:
        halves = figure.subfigures(1, 2, squeeze=False, wspace=0.04, width_ratios=[1.1, 1])
        for side, part in enumerate(halves[0]):
            part.suptitle(("Left", "Right")[side], fontweight="bold")
            grid = part.subplots(len(pictures), pictures.shape[2])
            for (row, column), axes in np.ndenumerate(grid):
                reach = np.abs(pictures[row]).max()
                axes.pcolormesh(
                    pictures[row, side, column],
                    cmap=SIGNED_COLOURS,
                    vmin=-reach,
                    vmax=reach,
                    edgecolors="face",
                    linewidth=0.3,
                )
                as_picture(axes)
                if row == 0:
                    axes.set_title(f"Atom {column}" if column else "Patch")
                if side == column == 0:
                    axes.set_ylabel(f"{list(_QUANTILES)[row]}\n{shares[row]:.0%} taken")
    return figure
