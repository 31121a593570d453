"""Measuring dictionaries: independent pursuits in same-centre patches, then d_A of all pairs of atoms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import PAPER_PITCH, Dictionary
from stereoviz.atoms.epipolar_distance import distance_in_frames
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.executor import Executor, LocalExecutor
from stereoviz.geometry.rays import dot, random_rays
from stereoviz.learning.evaluation.curves import CORRECT_WITHIN_PIXELS, THRESHOLDS, Curves, CurveSettings
from stereoviz.matching.placement import same_centre
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit.mp import matching_pursuit
from stereoviz.records import Array
from stereoviz.sphere.ground_truth import ground_truth_error, has_ground_truth
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs, cut_patches

_MAX_TABLE_BYTES = 2**32
_TRIES_AT_ONCE = 32
_MAX_TRIES_PER_PATCH = 2000


def curves_steps(
    pairs: Sequence[StereoPair],
    dictionaries: Mapping[str, Dictionary],
    settings: CurveSettings | None = None,
    executor: Executor | None = None,
) -> Job[Curves]:
    """The curves of all dictionaries on the same patches. The pairs have poses, and may load lazily."""
    settings = settings or CurveSettings()
    if not dictionaries:
        raise InputError("There is no dictionary to measure; give at least one.")
    for name, dictionary in dictionaries.items():
        _require_small(name, dictionary, settings.patch_size)
    patches = yield from as_part(patches_steps(pairs, settings), 0, 0.1)
    measured = []
    for result in (executor or LocalExecutor()).map(
        partial(_measure, patches, settings.atoms), dictionaries.values()
    ):
        measured.append(result)
        yield Progress(0.1 + 0.8 * len(measured) / len(dictionaries), "Running matching pursuit")
    left, right, distances, energy = (np.array(column) for column in zip(*measured, strict=True))
    true = np.zeros(distances.shape, bool)
    for number in np.unique(patches.source):
        pair, rows = pairs[int(number)], patches.source == number
        if not (known := has_ground_truth(pair)):
            break
        errors = ground_truth_error(pair, left[:, rows, :, None], right[:, rows, None, :])
        true[:, rows] = errors <= CORRECT_WITHIN_PIXELS * settings.pitch
        yield Progress(0.9, "Checking the correspondences")
    true_counts = _cumulative(np.where(true, distances, np.inf)) if known else None
    curves = Curves(tuple(dictionaries), _cumulative(distances), true_counts, energy, settings)
    yield Progress(1.0, "Checking the correspondences", curves)


def random_patches(
    pair: StereoPair, count: int, settings: CurveSettings, rng: np.random.Generator
) -> PatchPairs:
    """Same-centre patch pairs at `count` positions, drawn uniformly from where both views have texture."""
    if pair.known_pose.rotation_only:
        raise NoAnswerError(f"The cameras of {pair.names} have the same position, so there is no d_A.")
    parts: list[PatchPairs] = []
    while len(parts) * _TRIES_AT_ONCE < (1 + sum(map(len, parts))) * _MAX_TRIES_PER_PATCH:
        places = same_centre(pair.known_pose, random_rays(rng, _TRIES_AT_ONCE), settings.pitch)
        with parallel.serial_blas():
            cut = cut_patches(
                pair, places.left_frames, places.right_frames, places.pitch, settings.patch_size
            )
        parts.append(cut[0])
        if sum(map(len, parts)) >= count:
            return PatchPairs.concatenate(parts)[:count]
    raise NoAnswerError(
        f"Hardly any patch of {settings.patch_size} pixels in {pair.names} is unmasked and has texture in "
        "both views. Use smaller patches or more rows."
    )


def independent_atoms(patches: PatchPairs, count: int, dictionary: Dictionary) -> tuple[Atom, Atom]:
    """The atoms of a pursuit in each left patch and of another in each right one, in the cameras' axes."""
    scaled = dictionary.at_pitch(patches.pitch)
    left, right = parallel.imap(
        lambda side: matching_pursuit(*side, patches.pitch, scaled.orientations, scaled.function, count),
        [(patches.left, scaled.left), (patches.right, scaled.right)],
    )
    return left.rotated(patches.left_frames[:, None]), right.rotated(patches.right_frames[:, None])


def _require_small(name: str, dictionary: Dictionary, size: int) -> None:
    if (
        size**4 * dictionary.orientations * max(len(dictionary.left), len(dictionary.right))
        > _MAX_TABLE_BYTES
    ):
        raise InputError(f"The atoms of {name} on {size}×{size} patches need over 4 GB; use smaller patches.")


def patches_steps(pairs: Sequence[StereoPair], settings: CurveSettings) -> Job[PatchPairs]:
    """Draw equally many patches from each usable image pair, in a random order."""
    rng = np.random.default_rng(settings.seed)
    waiting, reason = rng.permutation(len(pairs)).tolist(), "There are no image pairs."
    parts: list[PatchPairs] = []
    usable: list[int] = []
    while (lacking := settings.patches - sum(map(len, parts))) > 0:
        if not (waiting or usable):
            raise NoAnswerError(reason)
        if not waiting:
            waiting, usable = usable, []
        count, number = -(-lacking // len(waiting)), waiting.pop()
        try:
            patches = random_patches(pairs[number], count, settings, rng)
        except NoAnswerError as error:
            reason = str(error)
            if waiting or usable:
                warning = f"An image pair is left out. {reason}"
                yield Progress(1 - lacking / settings.patches, "Cutting patches", warning=warning)
            continue
        usable.append(number)
        parts.append(replace(patches, source=np.full(count, number)))
        yield Progress(1 - lacking / settings.patches, "Cutting patches")
    yield Progress(1.0, "Cutting patches", PatchPairs.concatenate(parts))


def _measure(patches: PatchPairs, count: int, dictionary: Dictionary) -> tuple[Array, Array, Array, Array]:
    """Both sides' rays, d_A at the paper's pitch (patches, left atoms, right atoms), and the energy left."""
    left, right = independent_atoms(patches, count, dictionary)
    essential, rotation = (
        (patches.right_frames @ matrix @ np.swapaxes(patches.left_frames, -1, -2))[:, None, None]
        for matrix in (patches.essential, patches.rotation)
    )
    distances = distance_in_frames(left[:, :, None], right[:, None, :], essential, rotation) / 2
    # Each step of a pursuit takes its coefficient's square from the energy.
    taken = np.cumsum(left.coefficient**2 + right.coefficient**2, axis=1)
    whole = dot(patches.left, patches.left) + dot(patches.right, patches.right)
    energy = 1 - np.pad(taken, ((0, 0), (1, 0))) / whole[:, None]
    return left.ray, right.ray, distances * (PAPER_PITCH / patches.pitch) ** 2, energy


def _cumulative(distances: Array) -> Array:
    return np.stack([(distances <= threshold).sum(axis=(2, 3)) for threshold in THRESHOLDS], axis=-1)
