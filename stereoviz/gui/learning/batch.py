"""The present batch on the spheres, with a caption that says what its step does."""

from typing import Any

import numpy as np
from PySide6.QtGui import QColor

from stereoviz.atoms.atom import Atom
from stereoviz.gui.spheres.scene import Batch, Legend
from stereoviz.workspace.learning import shown_phase
from stereoviz.workspace.learning_cursor import Replay
from stereoviz.workspace.learning_dataset import shown_pair_number
from stereoviz.workspace.learning_state import Learning, Phase
from stereoviz.workspace.state import State, derived

# They lie on photographs, so they do not follow the theme.
_BY_ORDER = {"first": "#ffffff", "second": "#ffc94d", "later": "#7fd0ff"}


def _phase(state: State) -> Phase | None:
    return shown_phase(state) if state[Learning].cursor is None else state[Replay].phase


def _source_on_spheres(state: State) -> int | None:
    """Which of the run's stereo pairs is the open one."""
    phase, runs = _phase(state), state[Learning].runs
    from_dataset = phase and any(kept.from_dataset for kept in runs if kept.number == phase.number)
    return shown_pair_number(state) if from_dataset else 0


@derived(_phase, _source_on_spheres)
def batch_fields(phase: Phase | None, source: int | None) -> dict[str, Any]:
    if phase is None:
        return {}
    if (batch := phase.step.batch) is None:
        return {"caption": f"Run {phase.number} learned from other images, so its batches cannot be shown"}
    coded, rows = batch.coded, np.flatnonzero(batch.patches.source == source)
    caption = _caption(phase, *coded.W.shape)
    if len(rows) < len(coded):
        caption += f" ({len(rows)} patches from this pair)"
    if not len(rows):
        return {"caption": caption}
    patches = batch.patches[rows]
    left, right = (coded.left, coded.right) if phase.name == "E" else (batch.left_after, batch.right_after)
    palette = np.array([QColor(colour).getRgbF() for colour in _BY_ORDER.values()])
    order = np.minimum(np.indices(coded.W[rows].shape)[1].ravel(), len(palette) - 1)
    return {
        "batch": Batch(
            Atom.concatenate([left[row] for row in rows]),
            Atom.concatenate([right[row] for row in rows]),
            palette[order],
            patches.left_frames,
            patches.right_frames,
            patches.size * patches.pitch,
        ),
        "legend": Legend("Chosen in its patch", tuple(_BY_ORDER.values()), tuple(_BY_ORDER), swatches=True),
        "caption": caption,
    }


def _caption(phase: Phase, patches: int, atoms: int) -> str:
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
