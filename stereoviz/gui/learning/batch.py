"""The current learning batch on the spheres, with a caption that says what its step does."""

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.gui.canvas.scene import BatchOverlay, Legend, SceneFields
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.dataset.browser import shown_image_pair_index
from stereoviz.workspace.learning.control import shown_phase
from stereoviz.workspace.learning.cursor import ReplayedBatch
from stereoviz.workspace.learning.state import EmPhase, LearningState

# They are drawn on photographs, so they do not follow the theme.
_BY_ORDER = {"first": "#ffffff", "second": "#ffc94d", "later": "#7fd0ff"}


def _phase(state: State) -> EmPhase | None:
    return shown_phase(state) if state[LearningState].cursor is None else state[ReplayedBatch].phase


def _source_on_spheres(state: State) -> int | None:
    """The index of the open image pair among those that the run learns from."""
    phase, runs = _phase(state), state[LearningState].runs
    from_dataset = phase and any(entry.from_dataset for entry in runs if entry.number == phase.number)
    return shown_image_pair_index(state) if from_dataset else 0


@derived(_phase, _source_on_spheres)
def batch_scene(phase: EmPhase | None, source: int | None) -> SceneFields:
    if phase is None:
        return {}
    if (batch := phase.step.batch) is None:
        return {"caption": f"Run {phase.number} learned from other patches, so its batches cannot be shown"}
    coded, rows = batch.coded, np.flatnonzero(batch.patches.source == source)
    caption = _caption(phase, *coded.W.shape)
    if len(rows) < len(coded):
        caption += f" ({len(rows)} patches from this image pair)"
    if not len(rows):
        return {"caption": caption}
    patches = batch.patches[rows]
    left, right = (coded.left, coded.right) if phase.name == "E" else (batch.left_after, batch.right_after)
    palette = np.array([rgba(colour) for colour in _BY_ORDER.values()])
    order = np.minimum(np.indices(coded.W[rows].shape)[1].ravel(), len(palette) - 1)
    return {
        "batch": BatchOverlay(
            Atom.concatenate([left[row] for row in rows]),
            Atom.concatenate([right[row] for row in rows]),
            palette[order],
            patches.left_frames,
            patches.right_frames,
            patches.size * patches.pitch,
        ),
        "legend": Legend(
            "Order within the patch", tuple(_BY_ORDER.values()), tuple(_BY_ORDER), swatches=True
        ),
        "caption": caption,
    }


def _caption(phase: EmPhase, patches: int, atoms: int) -> str:
    step = phase.step
    if phase.name == "E":
        return (
            f"Iteration {step.iteration}, E step: MVMP chooses {atoms} atom pairs "
            f"in each of {patches} new patch pairs"
        )
    return (
        f"Iteration {step.iteration}, M step: the atoms change shape to fit; "
        f"energy {step.energy_before.total:.1f} → {step.energy.total:.1f}"
    )
