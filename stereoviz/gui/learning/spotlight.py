"""A step's patch pair, written out under the spheres as a sum of atoms. The spheres zoom in on it."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from stereoviz.geometry.rays import upright_frame
from stereoviz.gui.canvas.camera import ZOOM_RANGE
from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.canvas.view import SpheresView
from stereoviz.gui.learning.batch import SHOWN_ATOMS, shown_spotlight
from stereoviz.gui.learning.run_selection import scale_colour
from stereoviz.gui.widgets.controls import qimage_from, tooltip
from stereoviz.gui.widgets.panel import watch
from stereoviz.gui.widgets.theme import theme_of
from stereoviz.records import Array
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.spotlight import Spotlight
from stereoviz.workspace.learning.state import LearningState

_HEIGHT, _LINE_HEIGHT, _MARGIN = 88, 13, 14
# In radians: zoomed by this over its width, a patch fills about half of a globe's pane.
_PATCH_ON_SCREEN = 1.0
# In standard deviations of the patch.
_WHITE_AT = 2.2
_TIP = (
    "The whitened patch is the sum of its atoms and a residual. The left and the right atom with the same "
    "number form a pair. An atom's colour is that of its scale in the gallery and the plots."
)


class Term(NamedTuple):
    """One image of the sum, the two lines under it, and for an atom its row of the dictionary."""

    pixels: Array
    name: str
    detail: str = ""
    row: int | None = None


def terms_of(lit: Spotlight, side: int) -> list[Term]:
    """The patch, and then what adds up to it. After an M step, the details say what has changed."""
    assert lit.phase.step.batch is not None
    chosen, now, changed = lit.chosen[side], lit.now[side], lit.phase.name == "M"
    # The plots give the scales at the dictionary's pitch.
    unit = lit.phase.step.batch.patches.pitch / lit.phase.step.dictionary.pitch

    def scale(letter: str, before: float, after: float) -> str:
        return f"{letter} {unit * before:.1f}" + (f"→{unit * after:.1f}" if changed else "")

    terms = [Term(now.pixels, "patch")]
    for index, row in enumerate(now.rows[:SHOWN_ATOMS]):
        old, new = chosen.atoms[index], now.atoms[index]
        alpha, beta = (
            scale("α", float(old.alpha), float(new.alpha)),
            scale("β", float(old.beta), float(new.beta)),
        )
        words = (
            (alpha, beta)
            if changed
            else (f"atom {index + 1}", f"α {unit * old.alpha:.0f}, β {unit * old.beta:.0f}")
        )
        terms.append(Term(now.parts[index], *words, row))
    if len(rest := now.parts[SHOWN_ATOMS:]):
        terms.append(Term(rest.sum(axis=0), f"{len(rest)} more"))
    before = f"{100 * chosen.residual_share:.1f}→" if changed else ""
    share = f"{before}{now.residual_share:.1%}"
    return [*terms, Term(now.residual, "residual", share)]


class SpotlightStrip(QWidget):
    def __init__(self, workspace: Workspace, spheres: SpheresView) -> None:
        super().__init__(toolTip=tooltip(_TIP))
        self._workspace, self._spheres = workspace, spheres
        self._view_before: Navigation | None = None
        self._facing: object = None
        watch(
            self, workspace, lambda state: (shown_spotlight(state), theme_of(state)), lambda _: self._show()
        )

    def _show(self) -> None:
        state = self._workspace.state
        lit = shown_spotlight(state)
        self.setFixedHeight(round(_HEIGHT * theme_of(state).emphasis))
        self.setVisible(lit is not None)
        self.update()
        self._follow(lit if lit and lit.on_spheres and not state[LearningState].show_batch else None)

    def _follow(self, lit: Spotlight | None) -> None:
        """Face each new patch pair, and return to the user's view afterwards."""
        batch, spheres = lit and lit.phase.step.batch, self._spheres
        if lit and batch and batch is not self._facing:
            self._view_before = self._view_before or spheres.navigation
            zoom = np.clip(_PATCH_ON_SCREEN / (batch.patches.size * batch.patches.pitch), *ZOOM_RANGE)
            spheres.look_at(lit.now[0].frame[:, 2], lit.now[1].frame[:, 2], float(zoom))
        elif batch is None and self._view_before is not None:
            before, now, self._view_before = self._view_before, spheres.navigation, None
            # The pose, and so the right camera's axes, may have changed meanwhile.
            if np.array_equal(before.right.base, now.right.base):
                spheres.navigation = before
            else:
                spheres.reset_view()
        self._facing = batch

    def paintEvent(self, event: QPaintEvent) -> None:
        if (lit := shown_spotlight(self._workspace.state)) is None:
            return
        # Rotated to be nearly upright, as on the spheres.
        across, down, _ = lit.now[0].frame[:, 0] @ upright_frame(lit.now[0].frame[:, 2])
        quarter_turns = round(np.arctan2(down, across) / (np.pi / 2))
        half = self.width() / 2
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme_of(self._workspace.state).canvas))
            for side in range(2):
                area = QRectF(side * half + _MARGIN, 0, half - 2 * _MARGIN, self.height())
                self._paint_sum(painter, terms_of(lit, side), area, quarter_turns)

    def _paint_sum(self, painter: QPainter, terms: list[Term], area: QRectF, quarter_turns: int) -> None:
        theme, font, centred = theme_of(self._workspace.state), painter.font(), Qt.AlignmentFlag.AlignCenter
        pitch = area.width() / len(terms)
        emphasis = min(theme.emphasis, pitch / 72)
        line, limit = _LINE_HEIGHT * emphasis, _WHITE_AT * terms[0].pixels.std()
        size = min(area.height() - 2 * line - 10, pitch - 16)
        font.setPixelSize(round(10 * emphasis))
        painter.setFont(font)
        for index, term in enumerate(terms):
            left = area.left() + index * pitch
            tile = QRectF(left + (pitch - size) / 2, 0, size, size)
            grey = (127.5 * (1 + term.pixels / limit)).clip(0, 255).astype(np.uint8)
            painter.drawImage(
                tile, qimage_from(np.rot90(grey.reshape(round(len(grey) ** 0.5), -1), -quarter_turns))
            )
            if term.row is not None:
                painter.fillRect(QRectF(tile.left(), size, size, 3), QColor(scale_colour(theme, term.row)))
            painter.setPen(QColor(theme.text))
            painter.drawText(QRectF(left, size + 5, pitch, line), centred, term.name)
            painter.drawText(QRectF(left, size + 5 + line, pitch, line), centred, term.detail)
            if index:
                painter.drawText(QRectF(left - 10, 0, 20, size), centred, "=" if index == 1 else "+")
