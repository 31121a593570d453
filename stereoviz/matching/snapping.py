"""Making a correspondence from a click on either view. The estimated surface gives its match."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.functions import function_named
from stereoviz.depth.surface import SurfacePoints
from stereoviz.geometry.epipolar import along_circle, epipolar_error, parallax
from stereoviz.geometry.rays import angle_between, upright_frame
from stereoviz.matching.edits import Addition
from stereoviz.matching.placement import guiding_surface
from stereoviz.matching.profile import circle_profile
from stereoviz.matching.settings import PARALLAX_RANGE_DEG, MatchSettings
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.alignment import align, window_frames
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

# In working pixels: how far a second click may be moved, and the standard deviation of one that stays.
_REACH = 4.0
_CLICK_SIGMA = 1.0
_MIN_NCC = 0.6


@dataclass(frozen=True, eq=False)
class Snap:
    """The correspondence, if there is one, and a remark for the user."""

    addition: Addition | None
    remark: str = ""


def snap_steps(
    pair: StereoPair,
    dictionary: Dictionary,
    settings: MatchSettings,
    ray: Array,
    on_right: bool = False,
    click: Array | None = None,
) -> Job[Snap]:
    """The match of `ray` that the photographs suggest, or else the one at a `click` on the other view."""
    point = None
    if pair.pose is not None:
        surface = yield from guiding_surface(pair, replace(settings, placement="guided"))
        point = None if surface is None else surface.at(ray[None], int(on_right))
    if on_right:
        pair, dictionary = pair.swapped(), replace(dictionary, left=dictionary.right, right=dictionary.left)
    if click is None:
        found = _suggested(pair, dictionary, settings, ray, point)
    else:
        found = _near_click(pair, dictionary, settings.rows, ray, point, click)
    if found.addition and on_right:
        found = replace(found, addition=found.addition.swapped())
    yield Progress(1.0, "Finding the match", found)


def _suggested(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, ray: Array, point: SurfacePoints | None
) -> Snap:
    rows = settings.rows
    if pair.pose is None:
        return Snap(None, "With no pose there is no circle to search.")
    if point is None:
        return Snap(_aligned(pair, dictionary, rows, ray, pair.pose.R @ ray))
    profile = circle_profile(pair, ray, rows, settings.max_parallax_deg, point.plane[0])
    if profile is None:
        return Snap(None, "Beside an epipole there is no circle to search.")
    if (best := profile.best) is None:
        return Snap(None, "This place is masked, or has too little detail to be matched.")
    if point.reliable[0]:
        return Snap(_aligned(pair, dictionary, rows, ray, point.partner[0], point.plane))
    if profile.ncc[best] < _MIN_NCC:
        return Snap(None, "Nothing along the circle looks alike; the other camera may not see this point.")
    addition = _aligned(pair, dictionary, rows, ray, profile.rays[best], profile.planes[[best]])
    return Snap(addition, "The surface is not reliable here, so check it.")


def _near_click(
    pair: StereoPair, dictionary: Dictionary, rows: int, ray: Array, point: SurfacePoints | None, click: Array
) -> Snap:
    """A click that is far from the circle stays put: the pose may be wrong."""
    pose, reach = pair.pose, _REACH * np.pi / rows
    if pose is None:
        return Snap(_as_clicked(pair, dictionary, rows, ray, click))
    if (error := float(epipolar_error(pose, ray, click))) > reach:
        remark = f"It is {np.degrees(error):.1f}° from where the pose allows, so it stays where you clicked."
        return Snap(_as_clicked(pair, dictionary, rows, ray, click), remark)
    if point is None:
        return Snap(_aligned(pair, dictionary, rows, ray, click))
    click = along_circle(pose, ray, parallax(pose, ray, click))
    # Where the click contradicts the surface, the surface's slant is not to be trusted either.
    plane = point.plane[0] if angle_between(point.partner[0], click) < reach else None
    if profile := circle_profile(pair, ray, rows, PARALLAX_RANGE_DEG[1], plane):
        scores = np.where(angle_between(profile.rays, click) < reach, np.nan_to_num(profile.ncc), 0)
        if scores[best := scores.argmax()] > _MIN_NCC:
            return Snap(_aligned(pair, dictionary, rows, ray, profile.rays[best], profile.planes[[best]]))
    return Snap(_aligned(pair, dictionary, rows, ray, click))


def _aligned(
    pair: StereoPair,
    dictionary: Dictionary,
    rows: int,
    left: Array,
    right: Array,
    planes: Array | None = None,
) -> Addition:
    aligned = align(pair, rows, left[None], right[None], planes)
    if aligned.ncc[0] <= _MIN_NCC:
        return _as_clicked(pair, dictionary, rows, left, right)
    # As in a match, the right atom is chosen through the warp, and so shows the foreshortening.
    window, frame = (
        window_frames(pair.known_pose, left[None], right[None], np.pi / rows)[0][0],
        upright_frame(left),
    )
    atoms = _atoms_in(pair, dictionary, rows, frame, aligned.warp[0] @ np.linalg.solve(window, frame))
    return Addition(
        *atoms, float(aligned.ncc[0]), min(float(aligned.right_sigma[0]), _CLICK_SIGMA * np.pi / rows)
    )


def _as_clicked(pair: StereoPair, dictionary: Dictionary, rows: int, left: Array, right: Array) -> Addition:
    atoms = _atoms_in(pair, dictionary, rows, upright_frame(left), upright_frame(right))
    return Addition(*atoms, np.nan, _CLICK_SIGMA * np.pi / rows)


def _atoms_in(
    pair: StereoPair, dictionary: Dictionary, rows: int, left: Array, right: Array
) -> tuple[Atom, Atom]:
    """The best atom at the centre of each patch. `left` and `right` take a patch's rays to its camera's."""
    dictionary = dictionary.at_pitch(np.pi / rows)
    atoms = []
    for view, frame, scales in ((pair.left, left, dictionary.left), (pair.right, right, dictionary.right)):
        window = sample_windows(view.image.level(rows), frame[None], PATCH_SIZE + 2 * MARGIN)
        patch = whiten(window)[0] if contrast(window)[0] > FLAT_BELOW else np.zeros(PATCH_SIZE**2)
        atoms.append(_best_centred_atom(patch, scales, dictionary))
    return atoms[0].rotated(left), atoms[1].warped(right)


def _best_centred_atom(patch: Array, scales: Array, dictionary: Dictionary) -> Atom:
    angles = np.arange(dictionary.orientations) * np.pi / dictionary.orientations
    atoms = Atom.at(0, 0, np.tile(angles, len(scales)), *np.repeat(scales, len(angles), axis=0).T)
    points = atoms.coordinates_of(patch_rays(PATCH_SIZE, dictionary.pitch))
    waveforms = function_named(dictionary.function)(*points)
    products = waveforms @ patch / np.linalg.norm(waveforms, axis=1)
    return replace(atoms, coefficient=products)[[np.argmax(np.abs(products))]]
