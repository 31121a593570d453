"""Matching an image pair: estimate its surface, place patches, run MVMP on them, and verify its pairs."""

import time
from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.depth.auto_mask import auto_mask_steps
from stereoviz.depth.surface import no_shared_texture
from stereoviz.matching.candidates import Candidates, cut_for_pursuit
from stereoviz.matching.pairs import Origin, Pairs
from stereoviz.matching.placement import SPACING, Places, guiding_surface, place, spacing_on
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PATCH_SIZE, PatchPairs

ATOMS_PER_PATCH = 3
_STAGE = "Matching"
_SNAPSHOT_SECONDS = 0.4
_SURFACE_SHARE = 0.2
_PLACES_PER_TASK = 768


def match_steps(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, *, snapshots: bool = True
) -> Job[Pairs]:
    """All of MVMP's pairs, each with its verdict. With `snapshots`, some records hold those found so far."""
    yield Progress(0.0, _STAGE)
    levels = (settings.rows // 2, settings.rows)
    # The longest pieces go first, so that the threads end together.
    set_up: list[Callable[[], Any]] = [partial(_pursuit, dictionary, rows) for rows in levels[::-1]]
    set_up += [partial(view.image.level, rows) for rows in levels[::-1] for view in (pair.left, pair.right)]
    fine, coarse, *_ = parallel.imap(call, set_up)
    surface = yield from guiding_surface(pair, settings, _SURFACE_SHARE)
    start = 0.0 if surface is None else _SURFACE_SHARE
    yield from as_part(auto_mask_steps(pair), start, start)
    yield Progress(start, _STAGE)
    work = [
        (places[part], pursuit)
        for places, pursuit in zip(
            parallel.imap(partial(place, pair, surface, spacing=spacing_on(pair, surface)), levels),
            (coarse, fine),
            strict=True,
        )
        for part in parallel.chunks(len(places), _PLACES_PER_TASK)
    ]
    found: list[Candidates] = []
    started, due = time.monotonic(), _SNAPSHOT_SECONDS
    for part in parallel.imap(lambda item: Candidates.at(pair, item[0], item[1], settings.rho), work):
        found.append(part)
        so_far = None
        if snapshots and time.monotonic() - started > due and len(found) < len(work):
            so_far, _ = Candidates.concatenate(found).verified(pair.known_pose, settings)
            # Ever rarer, so that snapshots stay a small share of a long job.
            due = 1.5 * (time.monotonic() - started) + _SNAPSHOT_SECONDS
        yield Progress(start + (1 - start) * len(found) / (len(work) + 1), _STAGE, so_far)
    candidates = Candidates.concatenate(found)
    if not len(candidates):
        raise no_shared_texture(pair)
    pairs, warning = candidates.verified(pair.known_pose, settings)
    yield Progress(1.0, _STAGE, pairs, warning=warning)


def _pursuit(dictionary: Dictionary, rows: int) -> Pursuit:
    # About half of the centres, of which there are 4 rows²/π spacing², get as far as the pursuit.
    expected = round(2 * (rows / SPACING) ** 2 / np.pi)
    return Pursuit(dictionary, PATCH_SIZE, np.pi / rows, ATOMS_PER_PATCH, expected)


def patches_of(pair: StereoPair, origin: Origin) -> PatchPairs:
    """The whitened patches in which MVMP chose some pairs, all of one pitch."""
    places = Places(origin.left_frame, origin.right_frame, float(origin.pitch[0]), origin.plane)
    return cut_for_pursuit(pair, places)[0]
