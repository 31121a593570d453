"""Animates MVMP: each atom pair is found in the residuals, and lifted out of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from stereoviz.gui.inspector.atoms_page import STEPS
from stereoviz.gui.inspector.drawing import (
    NOT_CHOSEN,
    PATCH,
    SELECTED,
    Overlays,
    candidate_overlays,
    draw_image,
    draw_overlays,
    draw_tag,
)
from stereoviz.gui.inspector.large.animated_page import HEIGHT, WIDTH, AnimatedPage, between, eased
from stereoviz.gui.widgets.controls import qimage_from
from stereoviz.records import Array
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inspector.inspection import Inspection, InspectorOptions, own_step_and_rho
from stereoviz.workspace.inspector.strip import energy_shares, grey_limit

if TYPE_CHECKING:
    from stereoviz.pursuit.explain import Step

_TITLE = "MVMP takes two patches apart, one pair of atoms at a time"
_EXPLANATION = (
    "Multi-view matching pursuit finds the two atoms, one for each view, that best fit what is left of the "
    "patches (the residuals), have similar coefficients, and lie on one epipolar circle (blue). It subtracts "
    "them, and repeats."
)
_SECONDS_A_STEP = 4.0
# Fractions of a step: other candidates are shown, then the winner, which leaves the residual for its place.
_FIRST_CANDIDATE, _WINNER, _LIFT, _SUBTRACTED, _LANDED = 0.08, 0.4, 0.55, 0.72, 0.9
_PHOTO, _PATCH, _FIRST_ATOM, _RESIDUAL = 0, 1, 2, 2 + STEPS
_HEADINGS = ("Photograph", "Whitened patch", *(f"Atom pair {n + 1}" for n in range(STEPS)), "Residual")
_SIGNS = ("→", "=", *"+" * STEPS)
_TILE, _TOP, _ROW_GAP = 180, 38, 8
_GAP = (WIDTH - len(_HEADINGS) * _TILE) / len(_SIGNS)
_PIXELS = 256


class PursuitAnimation(AnimatedPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, _TITLE, _EXPLANATION, STEPS * _SECONDS_A_STEP)
        self._inspection, self._own_step = Inspection(), 0
        self._steps: tuple[Step, ...] = ()
        self._photos: list[QImage] = []
        self._parts: list[list[QImage]] = []
        self.watch(_pursuit, lambda now: self._show(*now[1:]))
        self.watch(lambda state: state[InspectorOptions].step, self._play_step)

    def caption_text(self) -> str:
        if not self._steps:
            return "MVMP did not choose this correspondence." if self._inspection.close_ups else ""
        shares, (number, phase) = energy_shares(self._steps).mean(axis=1), self._step_and_phase()
        if self.position == 1:
            return (
                f"Three atom pairs capture {1 - shares[-1]:.0%} of the patches' energy. Each pair is a "
                f"possible correspondence, which the checks then verify. You selected pair "
                f"{self._own_step + 1}."
            )
        if phase < _WINNER:
            return f"Step {number + 1}: comparing pairs of atoms with the two residuals…"
        return f"Step {number + 1}: the best pair is subtracted. It takes {shares[number]:.0%} of the energy."

    def draw(self, painter: QPainter) -> None:
        if not self._steps:
            return
        number, phase = self._step_and_phase()
        self._draw_headings(painter, number, phase)
        for side, close_up in enumerate(filter(None, self._inspection.close_ups)):
            assert close_up.patch is not None
            draw_image(painter, _box(side, _PHOTO), self._photos[side], [(close_up.patch, PATCH)])
            draw_tag(painter, _box(side, _PHOTO), ("Left", "Right")[side], 15)
            draw_image(painter, _box(side, _PATCH), self._parts[side][0])
            for column, sign in enumerate(_SIGNS):
                gap = _box(side, column).translated(_TILE, 0)
                gap.setWidth(_GAP)
                self.text(painter, gap, sign, 24, self.theme.muted)
            self._draw_pursuit(painter, side, number, phase)

    def _draw_pursuit(self, painter: QPainter, side: int, number: int, phase: float) -> None:
        step, residual, view = self._steps[number], _box(side, _RESIDUAL), self._inspection.patch_views[side]
        empty = (
            view.outline,
            QPen(QColor(self.theme.muted), 0.8, Qt.PenStyle.DashLine),
        )
        for each in range(STEPS):
            place = _box(side, _FIRST_ATOM + each)
            if each < number:
                draw_image(painter, place, self._parts[side][1 + each], self._winner(each, side))
            elif each > number or phase < _LANDED:
                draw_overlays(painter, place, [empty])
        taken = eased(phase, _LIFT, _SUBTRACTED)
        overlays: Overlays = ()
        if _FIRST_CANDIDATE <= phase < _WINNER and step.alternatives:
            rank = int((_WINNER - phase) / (_WINNER - _FIRST_CANDIDATE) * len(step.alternatives))
            alternative = step.alternatives[min(rank, len(step.alternatives) - 1)]
            overlays = candidate_overlays(self._inspection.patch_views, alternative, side, NOT_CHOSEN)
        draw_image(painter, residual, self._image(side, step.before - taken * step.winner.parts), overlays)
        if phase >= _WINNER:
            moving = between(residual, _box(side, _FIRST_ATOM + number), eased(phase, _LIFT, _LANDED))
            painter.setOpacity(eased(phase, _WINNER + 0.05, _LIFT + 0.05))
            draw_image(painter, moving, self._parts[side][1 + number])
            painter.setOpacity(1)
            draw_image(painter, moving, QImage(), self._winner(number, side))

    def _draw_headings(self, painter: QPainter, number: int, phase: float) -> None:
        """Under each column is its share of both patches' energy."""
        captured = energy_shares(self._steps).mean(axis=1)[:STEPS] * (np.arange(STEPS) <= number)
        captured[number] *= eased(phase, _LIFT, _SUBTRACTED)
        shares = ["", "100% of the energy", *(f"{each:.0%}" if each else "" for each in captured)]
        for column, (heading, share) in enumerate(
            zip(_HEADINGS, [*shares, f"{1 - captured.sum():.0%}"], strict=True)
        ):
            top, bottom = _box(0, column), _box(1, column)
            own = column == _FIRST_ATOM + self._own_step
            colour = self.theme.warning if own else self.theme.text
            self.text(painter, QRectF(top.left(), 6, _TILE, _TOP - 10), heading, 17, colour, bold=True)
            below = QRectF(bottom.left(), bottom.bottom(), _TILE, HEIGHT - bottom.bottom())
            self.text(painter, below, share, 17, self.theme.muted if column == _PATCH else colour)

    def _winner(self, number: int, side: int) -> Overlays:
        pen = SELECTED if number == self._own_step else PATCH
        return candidate_overlays(self._inspection.patch_views, self._steps[number].winner, side, pen)

    def _image(self, side: int, values: Array) -> QImage:
        view = self._inspection.patch_views[side]
        return qimage_from(view.image(values[side], grey_limit(self._steps), _PIXELS))

    def _step_and_phase(self) -> tuple[int, float]:
        """The moment between two steps belongs to the earlier one."""
        number = int(np.clip(np.ceil(self.position * STEPS - 1e-6) - 1, 0, STEPS - 1))
        return number, self.position * STEPS - number

    def _show(self, steps: tuple[Step, ...], own_step: int) -> None:
        self._inspection, self._steps, self._own_step = self.workspace.state[Inspection], steps, own_step
        if not steps:
            self.seek(0)
            return
        parts = [steps[0].before, *(step.winner.parts for step in steps)]
        self._parts = [[self._image(side, part) for part in parts] for side in range(2)]
        self._photos = [qimage_from(each.photo) for each in filter(None, self._inspection.close_ups)]
        self.play()

    def _play_step(self, number: int | None) -> None:
        if number is not None:
            self.play(number / STEPS + 1e-3, (number + 1) / STEPS)


def _pursuit(state: State) -> tuple[object, tuple[Step, ...], int]:
    """Unchanged while the rest of the inspection arrives, so that the animation plays on."""
    inspection, own = state[Inspection], own_step_and_rho(state)
    return inspection.close_ups, inspection.pursuits[own[1]] if own else (), own[0] if own else 0


def _box(side: int, column: int) -> QRectF:
    return QRectF(column * (_TILE + _GAP), _TOP + side * (_TILE + _ROW_GAP), _TILE, _TILE)
