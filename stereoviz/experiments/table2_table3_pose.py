"""Tables II and III: the translation by the eight-point algorithm, from 60 atoms or SIFT features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.experiments import published
from stereoviz.experiments.claims import Claim, Inequality, mean_interval
from stereoviz.experiments.plots import BLACK, GREY, RHO_COLOURS, new_figure
from stereoviz.experiments.report import ReportTable, Section
from stereoviz.experiments.study import Study
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.learning.evaluation.evaluate import independent_atoms, random_patches
from stereoviz.pose.eight_point import ATOMS_PER_PATCH, matched_points, pose_from_points
from stereoviz.pose.features import working_rows
from stereoviz.pose.ransac import MIN_MATCHES
from stereoviz.pose.sift import sift_match_steps
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs

RHO = 3
PATCHES = 20
FEATURES = PATCHES * ATOMS_PER_PATCH
METHODS = ("learned", "initial", "SIFT", "published", "log-spaced")
MAX_DEVIATION_DEG = 15
_TABLES = {"x": ("table2", "Table II"), "z": ("table3", "Table III")}
_FITS = ("without RANSAC", "with RANSAC")
# The mean angle between a line and a random one, in radians.
_CHANCE_ERROR = 1.0
_STAGE = "Estimating poses"


@dataclass(frozen=True, eq=False)
class TranslationEstimates:
    """Unit translation directions. `ground_truth` has shape (image pairs, 3).

    `directions[method]` has shape (image pairs, 2, 3): without RANSAC and with it, or NaN where it failed.
    """

    baselines: Array
    ground_truth: Array
    directions: dict[str, Array]

    def errors(self, method: str) -> Array:
        """The angular errors, ignoring the sign of the translation. A failure counts as the maximum, π/2."""
        cosines = np.abs(np.einsum("trj,tj->tr", self.directions[method], self.ground_truth))
        return np.arccos(np.minimum(np.nan_to_num(cosines), 1))


def section_steps(study: Study, axis: str) -> Job[Section]:
    estimates = yield from as_part(translation_steps(study, axis), 0, 0.99)
    name, title = _TABLES[axis][0], f"{_TABLES[axis][1]}: translation along {axis}"
    figure, size = None, study.plan.curves.patch_size
    text = f"No held-out image pair is within {MAX_DEVIATION_DEG}° of a pure translation along {axis}."
    if len(estimates.ground_truth):
        figure = _figure(estimates, axis)
        text = (
            f"One estimate for each of the {len(estimates.ground_truth)} held-out image pairs with the "
            f"shortest baselines along {axis}: {estimates.baselines.min():.2f} to "
            f"{estimates.baselines.max():.2f} in the unit of the poses. The paper uses one image pair. "
            f"Independent matching pursuit in {PATCHES} same-centre {size}×{size} patch pairs gives "
            f"{FEATURES} atoms per image; learned and published scales are those for ρ = {RHO}. Atoms are "
            "matched by shape, sign and position (our rule, as the paper gives none), and the eight-point "
            f"algorithm is run on their points. SIFT uses its {FEATURES} strongest features at the working "
            "resolution, with the same solver. Signs in T are ignored, as the paper prints none. With fewer "
            "than eight matches the estimate fails and counts as π/2; a random direction is off by 1 radian "
            "on average. T is the estimate with the median error, in the paper's order of axes: our x, z, y."
        )
    table = _table(estimates, axis)
    yield Progress(
        1.0, title, Section(name, title, text, _data(estimates), figure, table, claims(estimates, axis))
    )


def translation_steps(study: Study, axis: str) -> Job[TranslationEstimates]:
    """Estimate the translation of the held-out image pairs with the shortest baselines along an axis.

    The image pairs are divided among the dictionaries that the seeds learned.
    """
    plan, rng = study.plan, study.plan.rng(f"pose {axis}")
    poses, patches = [], []
    by_method: dict[str, list[Array]] = {method: [] for method in METHODS}
    yield Progress(0.0, _STAGE)
    for number in _pairs_along(study.held_out, axis)[: plan.pose_pairs]:
        pair = study.held_out[number]
        try:
            patches.append(random_patches(pair, PATCHES, plan.curves, rng))
        except NoAnswerError as error:
            yield Progress(0.0, _STAGE, warning=f"An image pair is left out. {error}")
            continue
        poses.append(pair.known_pose)
        matches = finish(sift_match_steps(pair, working_rows(pair), FEATURES))
        by_method["SIFT"].append(
            _directions(matches.left[:, None], matches.right[:, None], matches.pitch, rng)
        )
        yield Progress(0.3 * len(poses) / plan.pose_pairs, _STAGE)
    dictionaries = {
        "learned": study.learned(RHO),
        "initial": [Dictionary.paper()],
        "published": [published.dictionary(RHO)],
        "log-spaced": [Dictionary.log_spaced()],
    }
    assignments = [
        (method, dictionary, numbers)
        for method, group in dictionaries.items()
        for dictionary, numbers in zip(group, np.array_split(np.arange(len(poses)), len(group)), strict=True)
        if len(numbers)
    ]
    tasks = [(dictionary, [patches[i] for i in numbers], plan.seed) for _, dictionary, numbers in assignments]
    for done, directions in enumerate(study.executor.map(_from_atoms, tasks)):
        by_method[assignments[done][0]] += directions
        yield Progress(0.3 + 0.7 * done / len(tasks), _STAGE)
    result = TranslationEstimates(
        np.array([pose.baseline for pose in poses]),
        np.reshape([pose.left_epipole for pose in poses], (-1, 3)),
        {method: np.reshape(directions, (-1, 2, 3)) for method, directions in by_method.items()},
    )
    yield Progress(1.0, _STAGE, result)


def _pairs_along(pairs: Sequence[StereoPair], axis: str) -> list[int]:
    """The image pairs with translation along the axis and little rotation, shortest baseline first."""
    baselines, column = {}, "xyz".index(axis)
    for number in range(len(pairs)):
        try:
            pose = pairs[number].known_pose
        except NoAnswerError:
            continue
        target = Pose(np.eye(3), np.copysign(np.eye(3)[column], pose.t))
        if not pose.rotation_only and max(pose_difference(pose, target)) < np.radians(MAX_DEVIATION_DEG):
            baselines[number] = round(pose.baseline, 6)
    return sorted(baselines, key=baselines.__getitem__)


def _from_atoms(task: tuple[Dictionary, list[PatchPairs], int]) -> list[Array]:
    dictionary, patch_sets, seed = task
    patches, rng = PatchPairs.concatenate(patch_sets), np.random.default_rng(seed)
    left, right = independent_atoms(patches, ATOMS_PER_PATCH, dictionary)
    return [
        _directions(
            *matched_points(left[rows], right[rows], patches.size * patches.pitch), patches.pitch, rng
        )
        for rows in np.arange(len(patches)).reshape(-1, PATCHES)
    ]


def _directions(left: Array, right: Array, pitch: float, rng: np.random.Generator) -> Array:
    if len(left) < MIN_MATCHES:
        return np.full((2, 3), np.nan)
    return np.array(
        [pose_from_points(left, right, pitch, ransac, rng).left_epipole for ransac in (False, True)]
    )


def claims(estimates: TranslationEstimates, axis: str) -> list[Claim]:
    ours, paper = estimates.errors("learned")[:, 0], published.POSES[axis]
    in_paper = paper["learned"][0][1]

    def beats(method: str, fit: int) -> Inequality:
        quantity = f"Error: learned {_FITS[0]} minus {method} {_FITS[fit]}"
        excess = mean_interval(ours - estimates.errors(method)[:, fit])
        return Inequality(quantity, excess, "<", 0, in_paper - paper[method][fit][1])

    precise = Inequality(f"Error in radians: learned {_FITS[0]}", mean_interval(ours), "<", 0.3, in_paper)
    return [
        Claim(f"Along {axis}, learned scales estimate the translation accurately.", [precise]),
        Claim(
            f"Along {axis}, learned scales estimate it better than the initial ones.", [beats("initial", 0)]
        ),
        Claim(
            f"Along {axis}, learned scales estimate it better than 60 SIFT features.",
            [beats("SIFT", 0), beats("SIFT", 1)],
        ),
        Claim(f"Along {axis}, learned scales do better without RANSAC than with it.", [beats("learned", 1)]),
    ]


def _table(estimates: TranslationEstimates, axis: str) -> ReportTable:
    rows = []
    for method in METHODS:
        for fit, errors in enumerate(estimates.errors(method).T):
            directions, ours, in_paper = estimates.directions[method][:, fit], ["", "", "", ""], ["", ""]
            if len(errors):
                median = errors.argsort()[len(errors) // 2]
                ours = [
                    mean_interval(errors).text(),
                    f"{np.median(errors):.2f}",
                    f"{np.isnan(directions[:, 0]).sum()} of {len(errors)}",
                    ""
                    if np.isnan(directions[median, 0])
                    else " ".join(f"{abs(directions[median, i]):.2f}" for i in (0, 2, 1)),
                ]
            if method in published.POSES[axis]:
                direction, error = published.POSES[axis][method][fit]
                in_paper = [f"{error:.4f}", " ".join(f"{part:.4f}" for part in direction)]
            rows.append([f"{method}, {_FITS[fit]}", *ours, *in_paper])
    return ReportTable(
        ["Method", "Mean error (rad)", "Median", "Failed", "T", "Paper's error", "Paper's T"], rows
    )


def _data(estimates: TranslationEstimates) -> ReportTable:
    rows = [
        [
            method,
            fit,
            number,
            float(estimates.baselines[number]),
            *estimates.directions[method][number, fit].tolist(),
            float(error),
        ]
        for method in METHODS
        for (number, fit), error in np.ndenumerate(estimates.errors(method))
    ]
    return ReportTable(["method", "ransac", "trial", "baseline", "x", "y", "z", "error_rad"], rows)


def _figure(estimates: TranslationEstimates, axis: str) -> Figure:
    offsets, colour = np.linspace(-0.22, 0.22, len(estimates.ground_truth)), RHO_COLOURS[RHO]
    with new_figure(3.5) as figure:
        for fit, axes in enumerate(figure.subplots(1, 2, sharey=True)):
            marks = {"random direction": axes.axhline(_CHANCE_ERROR, color=GREY, linestyle=":", linewidth=1)}
            for column, method in enumerate(METHODS):
                errors = estimates.errors(method)[:, fit]
                (marks["image pairs, by baseline"],) = axes.plot(
                    column + offsets, errors, ".", color=colour, alpha=0.55, clip_on=False
                )
                (marks["mean"],) = axes.plot([column - 0.3, column + 0.3], [errors.mean()] * 2, color=colour)
                if method in published.POSES[axis]:
                    error = published.POSES[axis][method][fit][1]
                    (marks["paper"],) = axes.plot(column, error, "D", color=BLACK, markerfacecolor="none")
            axes.set_xticks(range(len(METHODS)), METHODS)
            axes.set(title=_FITS[fit], ylim=(0, 1.65))
            axes.xaxis.grid(False)
        figure.axes[0].set_ylabel("Error in radians")
        figure.legend(marks.values(), marks, loc="outside lower center", ncols=len(marks))
    return figure
