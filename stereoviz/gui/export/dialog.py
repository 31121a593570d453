"""The dialog for exporting a figure: its content, format and size."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLayout

from stereoviz.gui.export.figures import FLAT, VIEW, ExportRequest, export_figure, exportables
from stereoviz.gui.learning.gallery import GALLERY
from stereoviz.gui.matching.filter_panel import is_filtered
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.controls import NumberBox, label, row
from stereoviz.gui.widgets.dialogs import ask_where_to_save
from stereoviz.gui.widgets.panel import watch
from stereoviz.workspace.export.figures import PAGE_WIDTH_MM, view_caveat
from stereoviz.workspace.inputs.images import working_folder
from stereoviz.workspace.inspector.inspection import is_enlarged
from stereoviz.workspace.inspector.strip import STRIP

_PIXELS, _USUAL_PIXELS = (256, 8192), 2400
_MILLIMETRES = (40, 1200)
_NOTES = {
    VIEW: "The spheres as they are now. For PDF or SVG, choose the flat view or a plot.",
    FLAT: "Ellipses, lines and text are vector graphics. To export a region, zoom in the flat view first.",
    GALLERY: "Each atom of the dictionary, one patch wide, with its scales. A run also shows its start.",
    STRIP: "Both patches of the inspected correspondence, each as its three atoms and a residual.",
}
_PLOT_NOTE = "Black on white, with labelled axes and a legend."


class ExportDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Export a figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window, self._exportables = window, exportables(window)
        self.content, self.format = QComboBox(), QComboBox()
        self.across, self.down = NumberBox(0, 1, 0, 10), NumberBox(0, 1, 0, 10)
        self.on_white = QCheckBox("White background")
        self.on_white.setChecked(True)
        self._note, self.caveat = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self._note.setFixedSize(400, 2 * self.fontMetrics().lineSpacing() + 4)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole).setObjectName("Export")
        form = QFormLayout(self)
        form.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        form.addRow("&What", self.content)
        form.addRow("&Format", self.format)
        form.addRow("Size", row(self.across, label("×"), self.down, stretch={0: 1, 2: 1}))
        form.addRow("", self.on_white)
        for widget in (self._note, self.caveat, buttons):
            form.addRow(widget)
        self.across.setAccessibleName("Width")
        self.down.setAccessibleName("Height")
        self.content.currentTextChanged.connect(self._offer_formats)
        self.format.activated.connect(self._offer_size)
        self.across.valueChanged.connect(self._keep_shape)
        buttons.accepted.connect(self._ask_for_file)
        buttons.rejected.connect(self.reject)
        self.content.addItems(list(self._exportables))
        if window.canvas.spheres.scene.view_mode == "flat":
            self.content.setCurrentText(FLAT)
        if is_enlarged(window.workspace.state):
            self.content.setCurrentText(STRIP)
        # Matching continues behind the dialog.
        watch(self, window.workspace, view_caveat, lambda _: self._warn())

    def _offer_formats(self, name: str) -> None:
        exportable = self._exportables[name]
        self.format.clear()
        for suffix in exportable.suffixes:
            self.format.addItem(suffix[1:].upper(), suffix)
        self.on_white.setVisible(exportable.figure is None)
        self._note.setText(_NOTES.get(name, _PLOT_NOTE))
        self._warn()
        self._offer_size()

    def _warn(self) -> None:
        name, state = self.content.currentText(), self._window.workspace.state
        caveat = view_caveat(state) if name in (VIEW, FLAT) else self._exportables[name].caveat
        warnings = [f"{caveat} The figure will say so."] if caveat else []
        if name in (VIEW, FLAT) and is_filtered(state):
            warnings.append("A filter is active: the correspondences that it hides are left out.")
        self.caveat.setText(" ".join(warnings))
        self.caveat.setVisible(bool(warnings))

    def _offer_size(self) -> None:
        in_pixels = self.format.currentData() == ".png"
        for box in (self.across, self.down):
            box.setRange(*(_PIXELS if in_pixels else _MILLIMETRES))
            box.setSuffix(" pixels" if in_pixels else " mm")
        self.across.show_value(_USUAL_PIXELS if in_pixels else PAGE_WIDTH_MM)
        self._keep_shape()

    def _keep_shape(self) -> None:
        self.down.setValue(self.across.value() * self._exportables[self.content.currentText()].shape)

    def _ask_for_file(self) -> None:
        window, name, suffix = self._window, self.content.currentText(), self.format.currentData()
        for box in (self.across, self.down):
            box.interpretText()
        request = ExportRequest(
            name, suffix, round(self.across.value()), round(self.down.value()), self.on_white.isChecked()
        )
        stem = window.canvas.spheres.scene.view_mode if name == VIEW else name.lower().replace(" ", "-")
        start = working_folder(window.workspace.state) / f"{stem}{suffix}"
        write = partial(export_figure, window, request)
        self.accept()
        kind = f"{suffix[1:].upper()} files (*{suffix})"
        ask_where_to_save(window, "Export a figure", start, kind, write)
