"""The present batch on the spheres, with a caption that says what its step does."""

from typing import Any

import numpy as np
from PySide6.QtGui import QColor

from stereoviz.atoms.atom import Atom
from stereoviz.gui.spheres.scene import Batch, Legend
from stereoviz.workspace.learning import Phase, shown_phase
from stereoviz.workspace.state import derived

# They lie on photographs, so they do not follow the theme.
_BY_ORDER = {"first": "#ffffff", "second": "#ffc94d", "later": "#7fd0ff"}


@derived(shown_phase)
def batch_fields(phase: Phase | None) -> dict[str, Any]:
    if phase is None or phase.step.batch is None:
        return {}
    batch = phase.step.batch
    patches, coded = batch.patches, batch.coded
    left, right = (coded.left, coded.right) if phase.name == "E" else (batch.left_after, batch.right_after)
    palette = np.array([QColor(colour).getRgbF() for colour in _BY_ORDER.values()])
    order = np.minimum(np.indices(coded.W.shape)[1].ravel(), len(palette) - 1)
    return {
        "batch": Batch(
            Atom.concatenate([left[row] for row in range(len(left))]),
            Atom.concatenate([right[row] for row in range(len(right))]),
            palette[order],
            patches.left_frames,
            patches.right_frames,
            patches.size * patches.pitch,
        ),
        "legend": Legend("Chosen in its patch", tuple(_BY_ORDER.values()), tuple(_BY_ORDER), swatches=True),
        "caption": _caption(phase, *coded.W.shape),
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
