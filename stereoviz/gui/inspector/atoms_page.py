"""The pair as the paper's Fig. 3 shows it: both patches and their atoms. Then its numbers."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from stereoviz.gui.inspector.facts import energy_facts, facts_of
from stereoviz.gui.inspector.pictures import Photos, TileGrid
from stereoviz.gui.inspector.widgets import FactTable, column_of
from stereoviz.gui.panel import Panel
from stereoviz.workspace.inspection import Inspection, Subject, own_step_and_rho, show_step, subject_of
from stereoviz.workspace.workspace import Workspace

STEPS = 3
_PATCH_TIP = "The patch as MVMP sees it: grey, and whitened so that edges stand out."
_ATOM_TIP = (
    "MVMP describes both patches by three pairs of atoms, here times their coefficients. The pair that "
    "you are inspecting has a frame. Click to see how this one was chosen."
)


class AtomsPage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.photos = Photos()
        self.figure = TileGrid([("patch", _PATCH_TIP), *((f"atom {n + 1}", _ATOM_TIP) for n in range(STEPS))])
        for tiles in self.figure.tiles:
            for step, tile in enumerate(tiles[1:]):
                tile.setCursor(Qt.CursorShape.PointingHandCursor)
                tile.clicked.connect(partial(show_step, workspace, step))
        self._numbers, self._energy = FactTable(), FactTable()
        self._energy.setContentsMargins(0, 0, 0, 6)
        column_of(self, self.photos, self.figure, self._energy, self._numbers)
        self.watch(subject_of, self._show_numbers)
        self.watch(lambda state: (state[Inspection], own_step_and_rho(state)), lambda now: self._show(*now))

    def _show_numbers(self, subject: Subject | None) -> None:
        pair = None if subject is None else subject.pair
        self._numbers.show_facts([] if pair is None else facts_of(pair))

    def _show(self, inspection: Inspection, own: tuple[int, float] | None) -> None:
        self.photos.show_inspection(inspection)
        self.figure.clear()
        for widget in (self.figure, self._energy):
            widget.setVisible(own is not None or not inspection.close_ups)
        if own is None:
            self._energy.show_facts(energy_facts(None, None))
            return
        steps = inspection.pursuits[own[1]]
        self._energy.show_facts(energy_facts(steps[own[0]].winner.change, steps[-1].energy))
        # One grey scale for all, so that a patch is visibly near the sum of its atoms.
        reach = np.abs(steps[0].before).max()
        for side, (patch, *atoms) in enumerate(self.figure.tiles):
            patch.show_patch(steps[0].before[side], reach, inspection.turns)
            for tile, step in zip(atoms, steps, strict=True):
                tile.show_patch(step.winner.parts[side], reach, inspection.turns)
            atoms[own[0]].marked = True
