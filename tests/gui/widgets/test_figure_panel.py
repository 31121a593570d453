import numpy as np
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QLabel

from stereoviz.gui.widgets.figure_panel import FigurePanel
from stereoviz.io.exports.figures import Figure, LegendEntry, PlotSpec, Series
from stereoviz.workspace.core.workspace import Workspace


def test_a_legend_shows_markup_literally(qtbot):
    qtbot.addWidget(panel := FigurePanel(Workspace(), "", ""))
    plot = PlotSpec("x", "y", (Series(np.arange(2), np.arange(2), "#000000"),), "<u>title</u>")
    panel.show_figure(Figure((plot,), (LegendEntry("<b>key</b>", "#000000"),)))
    shown = "".join(
        QTextDocumentFragment.fromHtml(each.text()).toPlainText() for each in panel.findChildren(QLabel)
    )
    assert "<u>title</u>" in shown and "<b>key</b>" in shown
