"""The live plots of the run on show: every scale, and the energy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QVBoxLayout

from stereoviz.formats.figures import Figure, Key, Plot
from stereoviz.gui.learning.curve import Curve, scale_colour
from stereoviz.gui.panel import Panel, empty_hint, label
from stereoviz.gui.theme import LIGHT, Theme, theme_of
from stereoviz.learning.records import Run
from stereoviz.workspace.learning import is_running, learning_task, run_on_show, shown_run
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

if TYPE_CHECKING:
    from stereoviz.gui.learning.chart import Chart

_REDRAW_MS = 150
_BEGUN_HINT = "The curves begin with the first M step."
_OUT_OF_DATE = "Out of date: the images, masks or pose have changed since this run."
_ZOOM_TIP = " Scroll to zoom, drag to pan, and double-click to see all."


def _horizon(run: Run) -> int:
    """Where the axis ends. It doubles as the run grows, so that the first few steps are not cramped."""
    return min(10 * 2 ** (len(run.steps) // 10).bit_length(), run.settings.iterations)


class _PlotPanel(Panel):
    """A key over a chart, or a hint. While learning runs it redraws from a timer, not for every record."""

    quantity: str
    titles: tuple[str, str]
    logarithmic: bool
    hint: str
    tip: str
    usual_width: int
    figure_keys: tuple[Key, ...] = ()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.chart: Chart | None = None
        self.setMinimumSize(230, 130)
        self._key = label(tip=self.tip + _ZOOM_TIP, wrap=True)
        self._key.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.hide()
        self._hint = empty_hint(self.hint)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(4, 4, 2, 2)
        self._column.setSpacing(0)
        self._column.addWidget(self._key)
        self._column.addWidget(self._hint, 1)
        self._timer = QTimer(self, interval=_REDRAW_MS, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        self.watch(
            lambda state: (run_on_show(state), theme_of(state), learning_task(state)), self._redraw_soon
        )

    def sizeHint(self) -> QSize:
        return QSize(self.usual_width, 160)

    def curves(self, run: Run, theme: Theme) -> Sequence[Sequence[Curve]]:
        raise NotImplementedError

    def key(self, theme: Theme) -> list[tuple[str, str]]:
        """The colour and the text of each entry."""
        raise NotImplementedError

    def figure(self, state: State) -> Figure | None:
        kept = shown_run(state)
        if kept is None or not kept.run.steps:
            return None
        scale: Literal["linear", "log"] = "log" if self.logarithmic else "linear"
        plots = tuple(
            Plot(title, self.quantity, tuple(curve.series for curve in curves), y_scale=scale)
            for title, curves in zip(self.titles, self.curves(kept.run, LIGHT), strict=True)
        )
        return Figure(plots, self.figure_keys, caveat=_OUT_OF_DATE if kept.out_of_date else "")

    def _redraw_soon(self, _: object) -> None:
        if not is_running(self.workspace.state):
            self._redraw()
        elif not self._timer.isActive():
            self._timer.start()

    def _redraw(self) -> None:
        run, theme = run_on_show(self.workspace.state), theme_of(self.workspace.state)
        self._hint.setText(_BEGUN_HINT if learning_task(self.workspace.state) else self.hint)
        self._hint.setVisible(not run.steps)
        self._key.setVisible(bool(run.steps))
        if run.steps:
            self.chart = self.chart or self._add_chart()
            self.chart.set_theme(theme)
            self.chart.show_curves(self.curves(run, theme), _horizon(run))
            self._show_key()
        elif self.chart:
            self.chart.reset_zoom()
        if self.chart:
            self.chart.setVisible(bool(run.steps))

    def _add_chart(self) -> "Chart":
        # Loading pyqtgraph would delay the first spheres.
        from stereoviz.gui.learning.chart import Chart

        chart = Chart(self.quantity, self.titles, self.logarithmic)
        chart.zoomed_changed.connect(self._show_key)
        self._key.linkActivated.connect(chart.reset_zoom)
        self._column.addWidget(chart, 1)
        return chart

    def _show_key(self) -> None:
        entries = [
            f'<span style="color:{colour}">{text.replace(" ", "&nbsp;")}</span>'
            for colour, text in self.key(theme_of(self.workspace.state))
        ]
        link = ['<a href="all">see&nbsp;all</a>'] if self.chart and self.chart.zoomed else []
        size = round(11 * theme_of(self.workspace.state).emphasis)
        self._key.setText(f'<span style="font-size:{size}px">{"&nbsp; ".join(entries + link)}</span>')


class ScalesPanel(_PlotPanel):
    quantity = "scale (1/rad)"
    titles = ("iteration, left", "iteration, right")
    logarithmic = True
    hint = "Press Learn to watch the atoms' scales α and β adapt to this pair."
    tip = (
        "α is an atom's sharpness across its ridge, and β along it: the higher, the smaller the atom. "
        "Each colour is one atom of the dictionary."
    )
    usual_width = 320
    figure_keys = (Key("α, across the ridge", LIGHT.text), Key("β, along it", LIGHT.text, dashed=True))

    def curves(self, run: Run, theme: Theme) -> list[list[Curve]]:
        history = [run.start, *(step.dictionary for step in run.steps)]
        return [
            [
                Curve(
                    scales[:, row, axis],
                    scale_colour(theme, row),
                    dashed=axis == 1,
                    label="" if axis else f"atom {row + 1}",
                )
                for row, axis in np.ndindex(scales.shape[1:])
            ]
            for scales in (
                np.array([each.left for each in history]),
                np.array([each.right for each in history]),
            )
        ]

    def key(self, theme: Theme) -> list[tuple[str, str]]:
        return [(theme.text, "── α, across the ridge "), (theme.text, "···· β, along it")]


class EnergyPanel(_PlotPanel):
    """Fidelity dwarfs the other terms, which therefore have a plot of their own."""

    quantity = "energy / patch pair"
    titles = ("iteration", "iteration")
    logarithmic = False
    hint = "The energy falls as the atoms learn. Press Step to take one E step or M step at a time."
    tip = (
        "The energy has no unit, and lower is better. Held-out: the total on fixed patches that learning "
        "does not use. Total: on each iteration's own patches, so it jumps about. Its terms are fidelity "
        "(what the atoms leave unexplained), epipolar (how far partners are from their circles), "
        "coefficient (how unlike their strengths are) and sparsity (the number of atoms)."
    )
    usual_width = 370

    def curves(self, run: Run, theme: Theme) -> list[list[Curve]]:
        if not run.steps:
            return [[], []]
        colours = self._colours(theme)

        def term(name: str, dashed: bool = False) -> Curve:
            values = np.array([getattr(step.energy, name) for step in run.steps])
            return Curve(values, colours[name], first=1, width=1.2, dashed=dashed, label=name)

        held_out = np.array(
            [run.steps[0].held_out_before.total, *(step.held_out.total for step in run.steps)]
        )
        return [
            [
                term("fidelity"),
                term("total"),
                Curve(held_out, colours["held-out"], width=2.2, label="held-out"),
            ],
            [term("sparsity", dashed=True), term("coefficient"), term("epipolar")],
        ]

    def key(self, theme: Theme) -> list[tuple[str, str]]:
        return [
            (colour, f"<b>{name}</b>" if name == "held-out" else name)
            for name, colour in self._colours(theme).items()
        ]

    @staticmethod
    def _colours(theme: Theme) -> dict[str, str]:
        # Green beside pink would be hard for some readers.
        blue, orange, _, pink, yellow = theme.series[:5]
        return {
            "held-out": theme.text,
            "total": orange,
            "fidelity": blue,
            "epipolar": yellow,
            "coefficient": pink,
            "sparsity": theme.muted,
        }
