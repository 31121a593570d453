"""Learning's patches on the spheres: the one patch pair of a step or, as a layer, the whole batch."""

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.gui.canvas.scene import BatchOverlay, SceneFields
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.gui.learning.run_selection import scale_colour
from stereoviz.gui.widgets.theme import DARK
from stereoviz.learning.records import Batch
from stereoviz.records import Array
from stereoviz.workspace.approximation.state import shown_mode
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.learning.spotlight import (
    Spotlight,
    displayed_phase,
    scale_rows,
    source_on_spheres,
    spotlight,
)
from stereoviz.workspace.learning.state import EmPhase, LearningState, is_stepping

# A patch's later atoms are weak, and would only make a tangle.
SHOWN_ATOMS = 3
_SPOTLIGHT_DIMMING = 0.6


def shown_spotlight(state: State) -> Spotlight | None:
    return spotlight(state) if shown_mode(state) == "run" else None


def learning_scene(state: State) -> SceneFields:
    if shown_mode(state) != "run":
        return {}
    if state[LearningState].show_batch and displayed_phase(state):
        return _batch_scene(state)
    return _spotlight_scene(state) if is_stepping(state) else {}


@derived(spotlight)
def _spotlight_scene(lit: Spotlight | None) -> SceneFields:
    if lit is None or (batch := lit.phase.step.batch) is None:
        return {"caption": "Cutting patch pairs from the photographs…"}
    if not lit.on_spheres:
        return {"caption": f"{_caption(lit.phase, batch)} The one below is from another image pair."}
    left, right = lit.now
    overlay = BatchOverlay(
        left.atoms[:SHOWN_ATOMS],
        right.atoms[:SHOWN_ATOMS],
        _colours(left.rows[:SHOWN_ATOMS]),
        left.frame[None],
        right.frame[None],
        batch.patches.size * batch.patches.pitch,
        _SPOTLIGHT_DIMMING,
        lines=True,
        right_colour=_colours(right.rows[:SHOWN_ATOMS]),
    )
    return {"batch": overlay, "caption": _caption(lit.phase, batch)}


@derived(displayed_phase, source_on_spheres)
def _batch_scene(phase: EmPhase, source: int | None) -> SceneFields:
    if (batch := phase.step.batch) is None:
        return {"caption": f"Run {phase.number} learned from other patches, so its batches cannot be shown."}
    coded, rows = batch.coded, np.flatnonzero(batch.patches.source == source)
    caption = _caption(phase, batch)
    if len(rows) < len(coded):
        caption += f" Of those, {len(rows)} are from this image pair."
    if not len(rows):
        return {"caption": caption}
    patches = batch.patches[rows]
    sides = (coded.left, coded.right) if phase.name == "E" else (batch.left_after, batch.right_after)
    left, right = (Atom.concatenate([atoms[row][:SHOWN_ATOMS] for row in rows]) for atoms in sides)
    colours = [_colours(each[rows, :SHOWN_ATOMS].ravel()) for each in scale_rows(phase, batch)]
    width = patches.size * patches.pitch
    overlay = BatchOverlay(
        left, right, colours[0], patches.left_frames, patches.right_frames, width, right_colour=colours[1]
    )
    return {"batch": overlay, "caption": caption}


def _colours(rows: Array) -> Array:
    """Those of the gallery and the Scales plot. On photographs, they do not follow the theme."""
    return np.array([rgba(scale_colour(DARK, row)) for row in rows])


def _caption(phase: EmPhase, batch: Batch) -> str:
    step, (patches, atoms) = phase.step, batch.coded.W.shape
    if phase.name == "E":
        return (
            f"Iteration {step.iteration}, E step: with the scales fixed, MVMP chooses {atoms} atom pairs in "
            f"each of {patches} new patch pairs."
        )
    return (
        f"Iteration {step.iteration}, M step: the atoms stay in place, and their scales change to fit all "
        f"{patches} patch pairs. The mean energy goes from {step.energy_before.total:.1f} to "
        f"{step.energy.total:.1f}."
    )
