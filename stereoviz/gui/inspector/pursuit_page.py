"""The pursuit step by step, at any ρ: the residuals, the chosen atom pair and the other candidates."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSlider, QWidget

from stereoviz.gui.inspector.atoms_page import STEPS, TERMS, signed
from stereoviz.gui.inspector.drawing import SELECTED, candidate_overlays
from stereoviz.gui.inspector.tiles import ImageTile, TileGrid, caption, tight_grid
from stereoviz.gui.widgets.controls import SegmentedButtons, column_of, label, row, set_role, tooltip
from stereoviz.gui.widgets.panel import Panel
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inspector.inspection import (
    Inspection,
    InspectorOptions,
    own_step_and_rho,
    show_step,
    shown_step_and_rho,
)
from stereoviz.workspace.inspector.strip import grey_limit

if TYPE_CHECKING:
    from stereoviz.pursuit.explain import Candidate, Step

_MAX_CANDIDATES = 5
_THUMBNAIL = 34
_RHO_TIP = (
    "Weight of the epipolar and coefficient terms. At 0, each view is coded independently; the larger it "
    "is, the more the two atoms must agree. This slider is only a preview, and changes no result."
)
_COLUMNS = (
    ("residual", "The patch minus the earlier atoms. At step 1 it is the patch itself."),
    (
        "− atom",
        "The atom times its coefficient. The line is the left atom's epipolar circle: the farther the right "
        "atom is from it, the greater the epipolar term.",
    ),
    ("= new residual", "The residual for the next step, with its fraction of the patch's energy."),
)
_EXPLANATION = (
    "The lowest total wins. Fidelity falls by the energy that the atoms capture. The other two terms, "
    "weighted by ρ, penalise a right atom that is off the blue epipolar circle or has a different "
    "coefficient."
)
_CANDIDATE_LABELS = {
    "winner": ("Winner", "Of all atom pairs, this one lowers the energy most."),
    "best alone": (
        "Independent",
        "The best single atom in each view, which two independent pursuits would choose.",
    ),
    "other partner": (
        "Same left atom",
        "The winner's left atom, with the best right atom that differs clearly from the winner's.",
    ),
    "elsewhere": ("Next best", "The best atom pair whose atoms differ clearly from all those above."),
}
_SHOWN_TERMS = {"fidelity": "fidelity", "epipolar": "epipolar", "coefficient": "coeff.", "total": "total"}


class _CandidateRow(QWidget):
    """One candidate: its atoms, and how it would change each energy term."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.tiles, self.title = (ImageTile(), ImageTile()), caption()
        self.title.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.title.setIndent(3)
        self.terms = {term: caption() for term in _SHOWN_TERMS}
        grid = tight_grid(self)
        grid.setSpacing(1)
        for column, tile in enumerate(self.tiles):
            tile.setFixedSize(_THUMBNAIL, _THUMBNAIL)
            grid.setColumnMinimumWidth(column, _THUMBNAIL)
            grid.addWidget(tile, 0, column, 2, 1)
        grid.addWidget(self.title, 0, 2, 1, len(self.terms))
        for column, cell in enumerate(self.terms.values(), 2):
            grid.addWidget(cell, 1, column)
            grid.setColumnStretch(column, 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()

    def show_candidate(self, step: Step, candidate: Candidate) -> None:
        name, meaning = _CANDIDATE_LABELS[candidate.role]
        lost = "" if candidate is step.winner else step.lost_on(candidate)
        also_best_alone = all(alternative.role != "best alone" for alternative in step.alternatives)
        self.title.setText(f"{name}: lost on {lost}" if lost else name + ", also at ρ = 0" * also_best_alone)
        set_role(self.title, "caption" if lost else "good")
        self.setToolTip(tooltip(f"{meaning} Click to see it above."))
        for term, cell in self.terms.items():
            # All candidates add the same to the sparsity term.
            value = getattr(candidate.change, term) - (candidate.change.sparsity if term == "total" else 0)
            cell.setText(signed(value))
            set_role(cell, "warning" if term == lost else "")


class PursuitPage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        tip = "Each step subtracts one atom pair from the patches. Keys: [ and ]."
        self._steps = SegmentedButtons(
            [(f"Step {n + 1}", tip) for n in range(STEPS)], partial(show_step, workspace)
        )
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setToolTip(tooltip(_RHO_TIP))
        self.slider.setAccessibleName("Preview rho")
        self.slider.valueChanged.connect(
            lambda index: workspace.update(InspectorOptions, rho=self._rhos[index])
        )
        self._rho, self._note = label(tip=_RHO_TIP), label(role="caption", wrap=True)
        self._rho.setMinimumWidth(self._rho.fontMetrics().horizontalAdvance("Try ρ = 0.25"))
        self.grid, self.lines = TileGrid(_COLUMNS), [_CandidateRow() for _ in range(_MAX_CANDIDATES)]
        for rank, line in enumerate(self.lines):
            line.clicked.connect(partial(self._show_candidate, rank))
        slider_row = QWidget()
        slider_row.setLayout(row(self._rho, self.slider, stretch={1: 1}))
        explanation = label(_EXPLANATION, "caption", wrap=True)
        self._candidates = column_of(QWidget(), self.grid, _headings(), *self.lines, explanation)
        self._controls = column_of(QWidget(), self._steps, slider_row)
        column_of(self, self._controls, self._note, self._candidates)
        self._rhos: list[float] = []
        self._shown: tuple[Inspection, Step, float] | None = None
        self.watch(
            lambda state: (state[Inspection], shown_step_and_rho(state), own_step_and_rho(state)),
            lambda now: self._show(*now),
        )

    def _show(
        self, inspection: Inspection, shown: tuple[int, float] | None, own: tuple[int, float] | None
    ) -> None:
        self._rhos = sorted(inspection.pursuits)
        self.slider.setEnabled(len(self._rhos) > 1)
        self._controls.setVisible(own is not None or not inspection.close_ups)
        self._candidates.setVisible(own is not None)
        if shown is None or own is None:
            self._shown = None
            self._note.setText("MVMP did not choose this correspondence." if inspection.close_ups else " ")
            return
        number, rho = shown
        steps = inspection.pursuits[rho]
        step, limit = steps[number], grey_limit(steps)
        self._shown = inspection, step, limit
        self._steps.show_choice(number)
        self._rho.setText(f"Try ρ = {rho:g}")
        if len(self._rhos) > 1:
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(len(self._rhos) - 1)
                self.slider.setValue(self._rhos.index(rho))
        self._note.setText(
            _note(shown, own, step.winner.index == inspection.pursuits[own[1]][number].winner.index)
        )
        candidates = (step.winner, *step.alternatives)
        for rank, line in enumerate(self.lines):
            line.setVisible(rank < len(candidates))
        for line, candidate in zip(self.lines, candidates, strict=False):
            line.show_candidate(step, candidate)
            for tile, view, part in zip(line.tiles, inspection.patch_views, candidate.parts, strict=True):
                tile.show_patch(view, part, max(np.abs(part).max(), 1e-9))
        self._show_candidate(0)

    def _show_candidate(self, rank: int) -> None:
        if self._shown is None:
            return
        inspection, step, limit = self._shown
        candidate = (step.winner, *step.alternatives)[rank]
        assert inspection.patches is not None
        for side, (before, atom, after) in enumerate(self.grid.tiles):
            part, residual = candidate.parts[side], step.before[side]
            view = inspection.patch_views[side]
            before.show_patch(view, residual, limit)
            atom.show_patch(
                view, part, limit, candidate_overlays(inspection.patch_views, candidate, side, SELECTED)
            )
            after.show_patch(view, residual - part, limit)
            for tile, values in ((before, residual), (after, residual - part)):
                whole = (inspection.patches.left, inspection.patches.right)[side][0]
                tile.tag = f"{values @ values / (whole @ whole):.0%}"
        for index, line in enumerate(self.lines):
            for tile in line.tiles:
                tile.marked = index == rank
                tile.update()


def _headings() -> QWidget:
    widget = QWidget()
    grid = tight_grid(widget)
    grid.setSpacing(1)
    grid.setColumnMinimumWidth(0, 2 * _THUMBNAIL + 1)
    grid.addWidget(
        caption("Change in", "What each atom pair would add to the energy. The lowest total wins."), 0, 0
    )
    for column, (term, name) in enumerate(_SHOWN_TERMS.items(), 1):
        grid.addWidget(caption(name, TERMS.get(term, "The sum of the three. The lowest wins.")), 0, column)
        grid.setColumnStretch(column, 1)
    return widget


def _note(shown: tuple[int, float], own: tuple[int, float], same_winner: bool) -> str:
    if shown[1] != own[1]:
        return f"Preview: {'same winner as' if same_winner else 'not the winner'} at ρ = {own[1]:g}."
    return (
        "This step chose your correspondence."
        if shown[0] == own[0]
        else f"Your correspondence was chosen at step {own[0] + 1}."
    )
