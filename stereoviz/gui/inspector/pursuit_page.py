"""The pursuit, atom by atom: the residues, the winner and its rivals, at any ρ."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPen
from PySide6.QtWidgets import QSlider, QWidget

from stereoviz.gui.controls import row
from stereoviz.gui.inspector.atoms_page import STEPS
from stereoviz.gui.inspector.facts import TERMS, signed
from stereoviz.gui.inspector.pictures import Outlines, Tile, TileGrid, caption, square, tight_grid
from stereoviz.gui.inspector.widgets import Choice, column_of
from stereoviz.gui.panel import Panel, label, set_role, tooltip
from stereoviz.gui.spheres.scene import Colours
from stereoviz.workspace.close_ups import circle_on_picture, on_picture
from stereoviz.workspace.inspection import (
    Inspecting,
    Inspection,
    own_step_and_rho,
    show_step,
    shown_step_and_rho,
)
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.pursuit.explain import Candidate, Step
    from stereoviz.sphere.patches import PatchPairs

_MAX_CONTENDERS = 5
_THUMBNAIL = 34
_RHO_TIP = (
    "ρ weighs the epipolar and the coefficient term. At 0 each side takes its own best atom; the greater it "
    "is, the more the two must agree. This slider only previews: it changes no result."
)
_COLUMNS = (
    ("residue", "What the earlier atoms left of the patch; at step 1, the patch itself."),
    (
        "− atom",
        "The atom times its coefficient. The dot is its centre, and the line is the left atom's epipolar "
        "circle: the farther the right atom is from it, the greater the epipolar term.",
    ),
    ("= new residue", "What this atom leaves for the next step, with its share of the patch's energy."),
)
_LESSON = (
    "The lowest total wins. Fidelity falls by as much as the atoms explain. The other two terms, times ρ, "
    "are the price of a right atom that is off the blue circle, or of another strength."
)
_ROLES = {
    "winner": ("Winner", "Of all pairs of atoms, this one lowers the energy most."),
    "best alone": ("Best alone", "Each side's best single atom: what two separate pursuits would take."),
    "other partner": ("Other partner", "The winner's left atom, with the best right one of another look."),
    "elsewhere": ("Next best", "The best pair whose atoms look unlike all those above."),
}
_SHOWN_TERMS = {"fidelity": "fidelity", "epipolar": "epipolar", "coefficient": "coeff.", "total": "total"}


class _Line(QWidget):
    """One contender: its atoms, and what it would do to each term."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.tiles, self.title = (Tile(), Tile()), caption()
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

    def show_contender(self, step: Step, contender: Candidate) -> None:
        name, meaning = _ROLES[contender.role]
        lost = "" if contender is step.winner else step.lost_on(contender)
        unrivalled = all(rival.role != "best alone" for rival in step.rivals)
        self.title.setText(f"{name}: lost on {lost}" if lost else name + ", and best alone" * unrivalled)
        set_role(self.title, "caption" if lost else "good")
        self.setToolTip(tooltip(f"{meaning} Click to see it above."))
        for term, cell in self.terms.items():
            # All contenders add the same to the sparsity term.
            value = getattr(contender.change, term) - (contender.change.sparsity if term == "total" else 0)
            cell.setText(signed(value))
            set_role(cell, "warning" if term == lost else "")


class PursuitPage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        tip = "Each step takes one pair of atoms out of both patches. Keys: [ and ]."
        self._steps = Choice([(f"Step {n + 1}", tip) for n in range(STEPS)], partial(show_step, workspace))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setToolTip(tooltip(_RHO_TIP))
        self.slider.setAccessibleName("Preview rho")
        self.slider.valueChanged.connect(lambda notch: workspace.update(Inspecting, rho=self._notches[notch]))
        self._rho, self._note = label(tip=_RHO_TIP), label(role="caption", wrap=True)
        self._rho.setMinimumWidth(self._rho.fontMetrics().horizontalAdvance("Try ρ = 0.25"))
        self.grid, self.lines = TileGrid(_COLUMNS), [_Line() for _ in range(_MAX_CONTENDERS)]
        for place, line in enumerate(self.lines):
            line.clicked.connect(partial(self._show_contender, place))
        slider_row = QWidget()
        slider_row.setLayout(row(self._rho, self.slider, stretch={1: 1}))
        lesson = label(_LESSON, "caption", wrap=True)
        self._contest = column_of(QWidget(), self.grid, _headings(), *self.lines, lesson)
        self._controls = column_of(QWidget(), self._steps, slider_row)
        column_of(self, self._controls, self._note, self._contest)
        self._notches: list[float] = []
        self._shown: tuple[Inspection, Step, float] | None = None
        self.watch(
            lambda state: (state[Inspection], shown_step_and_rho(state), own_step_and_rho(state)),
            lambda now: self._show(*now),
        )

    def _show(
        self, inspection: Inspection, shown: tuple[int, float] | None, own: tuple[int, float] | None
    ) -> None:
        self._notches = sorted(inspection.pursuits)
        self.slider.setEnabled(len(self._notches) > 1)
        self._controls.setVisible(own is not None or not inspection.close_ups)
        self._contest.setVisible(own is not None)
        if shown is None or own is None:
            self._shown = None
            self._note.setText("No pursuit chose this pair." if inspection.close_ups else " ")
            return
        number, rho = shown
        steps = inspection.pursuits[rho]
        step, reach = steps[number], float(np.abs(steps[0].before).max())
        self._shown = inspection, step, reach
        self._steps.show_choice(number)
        self._rho.setText(f"Try ρ = {rho:g}")
        if len(self._notches) > 1:
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(len(self._notches) - 1)
                self.slider.setValue(self._notches.index(rho))
        self._note.setText(
            _note(shown, own, step.winner.index == inspection.pursuits[own[1]][number].winner.index)
        )
        contenders = (step.winner, *step.rivals)
        for place, line in enumerate(self.lines):
            line.setVisible(place < len(contenders))
        for line, contender in zip(self.lines, contenders, strict=False):
            line.show_contender(step, contender)
            for tile, part in zip(line.tiles, contender.parts, strict=True):
                tile.show_patch(part, max(np.abs(part).max(), 1e-9), inspection.turns)
        self._show_contender(0)

    def _show_contender(self, place: int) -> None:
        if self._shown is None:
            return
        inspection, step, reach = self._shown
        contender = (step.winner, *step.rivals)[place]
        assert inspection.patches is not None
        for side, (before, atom, after) in enumerate(self.grid.tiles):
            part, residue = contender.parts[side], step.before[side]
            before.show_patch(residue, reach, inspection.turns)
            atom.show_patch(part, reach, inspection.turns, _geometry(inspection.patches, contender, side))
            after.show_patch(residue - part, reach, inspection.turns)
            for tile, values in ((before, residue), (after, residue - part)):
                whole = (inspection.patches.left, inspection.patches.right)[side][0]
                tile.tag = f"{values @ values / (whole @ whole):.0%}"
        for index, line in enumerate(self.lines):
            for tile in line.tiles:
                tile.marked = index == place
                tile.update()


def _headings() -> QWidget:
    widget = QWidget()
    grid = tight_grid(widget)
    grid.setSpacing(1)
    grid.setColumnMinimumWidth(0, 2 * _THUMBNAIL + 1)
    grid.addWidget(
        caption("Change of", "What each pair would add to the energy. The lowest total wins."), 0, 0
    )
    for column, (term, name) in enumerate(_SHOWN_TERMS.items(), 1):
        grid.addWidget(caption(name, TERMS.get(term, "The sum of the three. The lowest wins.")), 0, column)
        grid.setColumnStretch(column, 1)
    return widget


def _note(shown: tuple[int, float], own: tuple[int, float], same_winner: bool) -> str:
    if shown[1] != own[1]:
        return f"Preview: {'same winner as' if same_winner else 'not the winner'} at ρ = {own[1]:g}."
    return (
        "This step chose your pair." if shown[0] == own[0] else f"Your pair was chosen at step {own[0] + 1}."
    )


def _geometry(patches: PatchPairs, contender: Candidate, side: int) -> Outlines:
    """An atom's centre, and the epipolar circle of the left one."""
    width = patches.size * patches.pitch
    centre = on_picture((contender.left, contender.right)[side].ray, width)
    dot = square(0.02, centre)[0], QPen(QColor(Colours.selection), 3)
    normal = patches.essential[0] @ contender.left.ray
    if not normal.any():
        return [dot]
    circle = circle_on_picture(normal if side else normal @ patches.rotation[0], width)
    return [(circle, QPen(QColor(Colours.epipolar), 1)), dot]
