"""Text and the legend as sprites, so that an exported image has them at its own resolution."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QLinearGradient, QPainter

from stereoviz.gui.canvas.draw_list import Sprite
from stereoviz.gui.canvas.layout import TITLE_HEIGHT, PaneLayout
from stereoviz.gui.canvas.projections import Box
from stereoviz.gui.canvas.scene import Colours, Legend, SphereScene
from stereoviz.records import Array

_TITLE_SIZE, _SMALL_SIZE, _EMPTY_SIZE = 13, 11, 16
_LEGEND_HEIGHT, _RAMP_WIDTH = 36, 170
_MAX_CHARACTERS = 400
_ON_DARK = "#ffffff"
_CENTRED = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def title(text: str, over: Box, layout: PaneLayout, colours: Colours) -> Sprite:
    """One line above a box, elided in the middle to fit."""
    size = round(_TITLE_SIZE * layout.emphasis)
    line = QFontMetricsF(_font(size, True)).elidedText(
        " ".join(text.split()), Qt.TextElideMode.ElideMiddle, over.width - 4
    )
    if layout.titles_covered and over.top < layout.area.top + TITLE_HEIGHT * layout.emphasis:
        left = max((pane.left for pane in layout.panes if pane.left <= over.left), default=over.left)
        pixels = _text(line, size, _ON_DARK, int(over.width), layout.ratio, bold=True, boxed=True)
        return _placed(pixels, (left, layout.area.top + pixels.shape[0] / layout.ratio / 2), layout, anchor=0)
    pixels = _text(line, size, colours.text, int(over.width), layout.ratio, bold=True)
    return _placed(pixels, (over.centre[0], over.top - 0.62 * TITLE_HEIGHT * layout.emphasis), layout)


def message(text: str, layout: PaneLayout, colours: Colours, box: Box) -> Sprite:
    size = round(_EMPTY_SIZE * layout.emphasis)
    return _placed(_text(text, size, colours.muted, int(0.8 * box.width), layout.ratio), box.centre, layout)


def tag(text: str, point: Array, inside: Box, layout: PaneLayout, colour: str, below: bool = True) -> Sprite:
    """A label on a dark background, below or above a point, and kept inside a box."""
    size = round(_SMALL_SIZE * layout.emphasis)
    pixels = _text(text, size, colour, int(inside.width), layout.ratio, boxed=True)
    half = np.array(pixels.shape[1::-1]) / layout.ratio / 2
    drop = half[1] + 13 * layout.emphasis
    if not inside.top < point[1] + (drop + half[1]) * (1 if below else -1) < inside.bottom:
        below = not below
    x = np.clip(point[0], inside.left + half[0], inside.right - half[0])
    return _placed(pixels, (x, point[1] + (drop if below else -drop)), layout)


def beside(text: str, point: Array, layout: PaneLayout, colour: str, anchor: float) -> Sprite:
    """A label on a dark background, which starts at a point (`anchor` 0) or ends there (1)."""
    size = round(_TITLE_SIZE * layout.emphasis)
    pixels = _text(text, size, colour, int(layout.whole.width), layout.ratio, boxed=True)
    return _placed(pixels, point, layout, anchor)


def footer(scene: SphereScene, layout: PaneLayout, legend: Legend | None, hint: str) -> list[Sprite]:
    """The legend on the left, and on the right the scene's caption or else the hint."""
    box, sprites = layout.footer, []
    remaining = box.width
    if legend is not None:
        pixels = _legend(legend, scene.colours, layout.ratio * layout.emphasis)
        sprites.append(_placed(pixels, (box.left, box.centre[1]), layout, anchor=0))
        remaining -= pixels.shape[1] / layout.ratio + 16
    size, colour = (_TITLE_SIZE, scene.colours.text) if scene.caption else (_SMALL_SIZE, scene.colours.muted)
    if (scene.caption or hint) and remaining > 100:
        size = round(size * layout.emphasis)
        pixels = _text(scene.caption or hint, size, colour, int(remaining), layout.ratio, align=_RIGHT)
        if scene.caption or pixels.shape[0] <= box.height * layout.ratio:
            middle = min(box.centre[1], box.bottom - pixels.shape[0] / layout.ratio / 2)
            sprites.append(_placed(pixels, (box.right, middle), layout, anchor=1))
    return sprites


def _placed(
    pixels: Array, point: Array | tuple[float, float], layout: PaneLayout, anchor: float = 0.5
) -> Sprite:
    # Whole device pixels keep the text sharp.
    corner = np.round(np.multiply(point, layout.ratio) - np.multiply(pixels.shape[1::-1], (anchor, 0.5)))
    return Sprite(pixels, corner)


def _font(size: int, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


@contextmanager
def _painting(width: float, height: float, ratio: float) -> Iterator[tuple[QPainter, Array]]:
    columns, rows = max(int(np.ceil(width * ratio)), 1), max(int(np.ceil(height * ratio)), 1)
    pixels = np.zeros((rows, columns, 4), np.uint8)
    image = QImage(pixels.data, columns, rows, QImage.Format.Format_RGBA8888_Premultiplied)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ratio, ratio)
        yield painter, pixels


@lru_cache(maxsize=64)
def _text(
    text: str,
    size: int,
    colour: str,
    max_width: int,
    ratio: float,
    *,
    bold: bool = False,
    boxed: bool = False,
    align: Qt.AlignmentFlag = _CENTRED,
) -> Array:
    text, font, flags = text[:_MAX_CHARACTERS], _font(size, bold), align | Qt.TextFlag.TextWordWrap
    bounds = QFontMetricsF(font).boundingRect(QRectF(0, 0, max_width, 0), flags, text)
    area = QRectF(0, 0, min(bounds.width(), max_width) + (size if boxed else 4), bounds.height() + 4)
    with _painting(area.width(), area.height(), ratio) as (painter, pixels):
        if boxed:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(10, 12, 16, 185))
            painter.drawRoundedRect(area, 4, 4)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(area, flags, text)
    return pixels


@lru_cache(maxsize=8)
def _legend(legend: Legend, colours: Colours, ratio: float) -> Array:
    font = _font(_SMALL_SIZE)
    measure = QFontMetricsF(font).horizontalAdvance
    widths = [measure(label) + 26 for label in legend.labels]
    key_width = sum(widths) if legend.swatches else max(_RAMP_WIDTH, sum(widths))
    width = max(measure(legend.title) + 4, key_width)
    with _painting(width, _LEGEND_HEIGHT, ratio) as (painter, pixels):
        painter.setFont(font)
        painter.setPen(QColor(colours.text))
        painter.drawText(QRectF(0, 0, width, 14), _LEFT, legend.title)
        painter.setPen(QColor(colours.muted))
        if legend.swatches:
            starts = np.cumsum([0, *widths])
            for start, colour, label in zip(starts, legend.colours, legend.labels, strict=False):
                painter.fillRect(QRectF(start, 20, 10, 10), QColor(colour))
                painter.drawText(QRectF(start + 14, 17, width, 16), _LEFT, label)
        else:
            _paint_ramp(painter, legend, key_width)
    return pixels


def _paint_ramp(painter: QPainter, legend: Legend, width: float) -> None:
    ramp = QLinearGradient(0, 0, width, 0)
    for stop, colour in zip(np.linspace(0, 1, len(legend.colours)), legend.colours, strict=True):
        ramp.setColorAt(stop, QColor(colour))
    painter.fillRect(QRectF(0, 16, width, 6), ramp)
    for fraction, label in zip(np.linspace(0, 1, len(legend.labels)), legend.labels, strict=True):
        start = fraction * (width - painter.fontMetrics().horizontalAdvance(label) - 1)
        painter.drawText(QRectF(start, 22, width, 14), _LEFT, label)
