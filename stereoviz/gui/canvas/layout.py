"""Divides the widget into two panes, each under its title, and a footer."""

from dataclasses import dataclass

from stereoviz.gui.canvas.camera import unzoomed_scale
from stereoviz.gui.canvas.projections import Box
from stereoviz.gui.canvas.scene import SphereScene
from stereoviz.gui.widgets.theme import PRESENTING_EMPHASIS
from stereoviz.workspace.views.options import ViewMode

TITLE_HEIGHT = 32
_FOOTER_HEIGHT = 46
_MARGIN = 12
_MIN_PANE = 8


@dataclass(frozen=True)
class PaneLayout:
    """`emphasis` multiplies font sizes and line widths. `ratio` is the number of device pixels per pixel.

    While something covers the row of titles, they are drawn inside the panes.
    """

    whole: Box
    area: Box
    panes: tuple[Box, Box]
    footer: Box
    emphasis: float
    ratio: float
    titles_covered: bool = False

    @classmethod
    def of(cls, scene: SphereScene, width: float, height: float, ratio: float) -> "PaneLayout":
        emphasis = PRESENTING_EMPHASIS if scene.presenting else 1.0
        title = TITLE_HEIGHT * emphasis
        left, top = _MARGIN, title + _MARGIN / 3
        right = max(width - _MARGIN, left + _MARGIN + 2 * _MIN_PANE)
        bottom = max(height - _FOOTER_HEIGHT * emphasis, top + title + 2 * _MIN_PANE)
        across, down = (right - left - _MARGIN) / 2, (bottom - top - title) / 2
        beside = Box(left, top, left + across, bottom), Box(right - across, top, right, bottom)
        stacked = Box(left, top, right, top + down), Box(left, bottom - down, right, bottom)
        fit: ViewMode = "flat" if scene.view_mode == "flat" else "globe"
        bounds = scene.initial_views[0].bounds if scene.initial_views else None
        panes = max(beside, stacked, key=lambda option: unzoomed_scale(fit, option[0], bounds))
        area, footer = Box(left, top, right, bottom), Box(left, bottom, right, height)
        return cls(Box(0, 0, width, height), area, panes, footer, emphasis, ratio)

    def in_device_pixels(self, box: Box) -> list[int]:
        return [round(edge * self.ratio) for edge in box]
