"""Making a pair from a click on the left view: its partner snaps to where the surface puts it."""

from dataclasses import dataclass, replace

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.atoms.functions import function_named
from stereoviz.geometry.epipolar import along_circle, epipolar_error, parallax
from stereoviz.geometry.rays import angle_between, upright_frame
from stereoviz.matching.edits import Addition
from stereoviz.matching.placement import surface_for
from stereoviz.matching.profile import circle_profile
from stereoviz.matching.settings import PARALLAX_RANGE_DEG, MatchSettings
from stereoviz.records import Array
from stereoviz.sphere.alignment import align
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

# In working pixels: how far a second click may be moved, and how sure a click that stays is.
_REACH = 4.0
_CLICK_SIGMA = 1.0
_MIN_NCC = 0.6


@dataclass(frozen=True, eq=False)
class Snap:
    """The pair, if there is one, and what its maker should know of it."""

    addition: Addition | None
    remark: str = ""


def snap(pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, ray: Array) -> Snap:
    """The partner that the photographs suggest."""
    if pair.pose is None:
        return Snap(None, "With no pose there is no circle to search.")
    if pair.pose.rotation_only:
        return Snap(_aligned(pair, dictionary, settings.rows, ray, pair.pose.R @ ray))
    surface = surface_for(pair, replace(settings, placement="guided"))
    assert surface is not None, "a pose with a translation has a surface"
    point, rows = surface.at(ray[None]), settings.rows
    profile = circle_profile(pair, ray, rows, settings.max_parallax_deg, point.plane[0])
    if profile is None:
        return Snap(None, "Beside an epipole there is no circle to search.")
    if (best := profile.best) is None:
        return Snap(None, "This place is masked, or has too little detail to find its partner.")
    if point.reliable[0]:
        return Snap(_aligned(pair, dictionary, rows, ray, point.partner[0], point.plane))
    if profile.ncc[best] < _MIN_NCC:
        return Snap(None, "Nothing along the circle looks alike; the other camera may not see this point.")
    addition = _aligned(pair, dictionary, rows, ray, profile.rays[best], profile.planes[[best]])
    return Snap(addition, "The surface is not reliable here, so check it.")


def snap_near(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, ray: Array, click: Array
) -> Snap:
    """The partner at a second click. One that is far from the circle stays put: the pose may be wrong."""
    pose, rows = pair.pose, settings.rows
    reach = _REACH * np.pi / rows
    if pose is None:
        return Snap(_as_clicked(pair, dictionary, rows, ray, click))
    if (miss := float(epipolar_error(pose, ray, click))) > reach:
        remark = f"It is {np.degrees(miss):.1f}° from where the pose allows, so it stays where you clicked."
        return Snap(_as_clicked(pair, dictionary, rows, ray, click), remark)
    if (surface := surface_for(pair, replace(settings, placement="guided"))) is None:
        return Snap(_aligned(pair, dictionary, rows, ray, click))
    click, point = along_circle(pose, ray, parallax(pose, ray, click)), surface.at(ray[None])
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
    addition = _as_clicked(pair, dictionary, rows, left, aligned.ray[0])
    return replace(
        addition, ncc=float(aligned.ncc[0]), sigma=min(float(aligned.right_sigma[0]), addition.sigma)
    )


def _as_clicked(pair: StereoPair, dictionary: Dictionary, rows: int, left: Array, right: Array) -> Addition:
    dictionary = dictionary.at_pitch(np.pi / rows)
    atoms = []
    for view, ray, scales in ((pair.left, left, dictionary.left), (pair.right, right, dictionary.right)):
        frame = upright_frame(ray)
        window = sample_windows(view.image.level(rows), frame[None], PATCH_SIZE + 2 * MARGIN)
        patch = whiten(window)[0] if contrast(window)[0] > FLAT_BELOW else np.zeros(PATCH_SIZE**2)
        atoms.append(_best_centred_atom(patch, scales, dictionary).rotated(frame))
    return Addition(atoms[0], atoms[1], np.nan, _CLICK_SIGMA * dictionary.pitch)


def _best_centred_atom(patch: Array, scales: Array, dictionary: Dictionary) -> Atom:
    angles = np.arange(dictionary.orientations) * np.pi / dictionary.orientations
    atoms = Atom.at(0, 0, np.tile(angles, len(scales)), *np.repeat(scales, len(angles), axis=0).T)
    points = atoms.coordinates_of(patch_rays(PATCH_SIZE, dictionary.pitch))
    waveforms = function_named(dictionary.function)(*points)
    products = waveforms @ patch / np.linalg.norm(waveforms, axis=1)
    return replace(atoms, coefficient=products)[[np.argmax(np.abs(products))]]
