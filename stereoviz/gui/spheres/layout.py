"""Divides the widget into two panes, each under its title, and a footer."""

from dataclasses import dataclass

from stereoviz.gui.spheres.gaze import unzoomed_scale
from stereoviz.gui.spheres.lenses import Box
from stereoviz.gui.spheres.scene import Projection, SphereScene

TITLE_HEIGHT = 32
_FOOTER_HEIGHT = 46
_MARGIN = 12
_SMALLEST_PANE = 8
_PRESENTING_EMPHASIS = 1.7


@dataclass(frozen=True)
class Layout:
    """`emphasis` multiplies the size of type and the width of lines; `ratio` is device pixels to a pixel."""

    whole: Box
    stage: Box
    panes: tuple[Box, Box]
    footer: Box
    emphasis: float
    ratio: float

    @classmethod
    def of(cls, scene: SphereScene, width: float, height: float, ratio: float) -> "Layout":
        emphasis = _PRESENTING_EMPHASIS if scene.presenting else 1.0
        title = TITLE_HEIGHT * emphasis
        left, top = _MARGIN, title + _MARGIN / 3
        right = max(width - _MARGIN, left + _MARGIN + 2 * _SMALLEST_PANE)
        bottom = max(height - _FOOTER_HEIGHT * emphasis, top + title + 2 * _SMALLEST_PANE)
        across, down = (right - left - _MARGIN) / 2, (bottom - top - title) / 2
        beside = Box(left, top, left + across, bottom), Box(right - across, top, right, bottom)
        stacked = Box(left, top, right, top + down), Box(left, bottom - down, right, bottom)
        fit: Projection = "flat" if scene.projection == "flat" else "globe"
        panes = max(beside, stacked, key=lambda option: unzoomed_scale(fit, option[0]))
        stage, footer = Box(left, top, right, bottom), Box(left, bottom, right, height)
        return cls(Box(0, 0, width, height), stage, panes, footer, emphasis, ratio)

    def in_device_pixels(self, box: Box) -> list[int]:
        return [round(edge * self.ratio) for edge in box]
