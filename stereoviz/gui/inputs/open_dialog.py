"""The dialog that asks for two photographs and any pose and masks, or for a workspace."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from stereoviz.api.datasets import is_dataset
from stereoviz.api.inputs import PairFiles
from stereoviz.gui.widgets.controls import button, label, row
from stereoviz.gui.widgets.dialogs import ask_for_file, ask_for_files
from stereoviz.io.images.optics import Optics
from stereoviz.io.images.photograph import IMAGE_SUFFIXES, holds_two_views
from stereoviz.io.results.workspace import SUFFIX, is_workspace
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import confirm_and_open, confirm_discard
from stereoviz.workspace.inputs.drop import CALIBRATION_SUFFIXES, POSE_SUFFIXES, FileKinds, classify_then
from stereoviz.workspace.inputs.images import OPEN, working_folder
from stereoviz.workspace.inputs.lens import ask_for_lens
from stereoviz.workspace.tracks.opening import open_dataset_or_result

WORKSPACE_FILTER = f"Workspaces (*{SUFFIX})"
POSE_FILTER = f"Poses ({' '.join(f'*{suffix}' for suffix in POSE_SUFFIXES)})"
CALIBRATION_FILTER = f"Calibrations ({' '.join(f'*{suffix}' for suffix in CALIBRATION_SUFFIXES)} *.bin)"
_IMAGES = " ".join(f"*{suffix}" for suffix in IMAGE_SUFFIXES)
_CALIBRATIONS = ("calibration", "calibration_right")
_FILTERS = {
    "left": f"Images, workspaces and data sets ({_IMAGES} *{SUFFIX} *.json)",
    "pose": POSE_FILTER,
    **dict.fromkeys(_CALIBRATIONS, CALIBRATION_FILTER),
}
# Each file's label, and the placeholder text of its box.
_FIELDS = {
    "left": ("Left photograph", "One photograph or both, an MPO file, a workspace or a data set"),
    "right": ("Right photograph", ""),
    "pose": ("Pose", "Optional: estimated if you have none"),
    "calibration": ("Calibration", "For a fisheye, a mirror or an ordinary lens; a pose in it is used"),
    "calibration_right": ("Right calibration", "Only if the right camera has a file of its own"),
    "mask_left": ("Left mask", "Optional: its black parts are ignored"),
    "mask_right": ("Right mask", "Optional"),
}


class OpenDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.setWindowTitle("Open two photographs, or a workspace")
        self.setMinimumWidth(660)
        self.boxes = {name: QLineEdit(placeholderText=hint) for name, (_, hint) in _FIELDS.items()}
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._open = self.buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        self._open.setDefault(True)
        self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self._lens = button(
            "Lens…", self._ask_for_lens, "Describe the lens, or split a file that holds both views."
        )
        self.buttons.addButton(self._lens, QDialogButtonBox.ButtonRole.ResetRole)
        form = QFormLayout(self)
        form.setContentsMargins(16, 16, 16, 16)
        form.setSpacing(8)
        form.addRow(label("Two photographs of one place, taken a step or so apart.", "muted"))
        for name, box in self.boxes.items():
            browse = button("Browse…", partial(self._browse, name))
            browse.setObjectName(f"Browse {name}")
            form.addRow(_FIELDS[name][0], row(box, browse))
            box.setAccessibleName(_FIELDS[name][0])
            box.textChanged.connect(self._allow_opening)
        form.addRow(self.buttons)
        self._allow_opening()
        self.accepted.connect(self._open_files)

    def ask(self) -> None:
        """The boxes start empty, unless their files have just been refused and need correcting."""
        if not any(
            message.topic == OPEN and message.error for message in self._workspace.state[Messages].items
        ):
            for box in self.boxes.values():
                box.clear()
        self.boxes["left"].setFocus()
        self.open()

    def _paths(self) -> dict[str, Path]:
        # File managers put quotes around a copied path.
        texts = {name: box.text().strip().strip('"') for name, box in self.boxes.items()}
        return {name: Path(os.path.expanduser(text)) for name, text in texts.items() if text}  # noqa: PTH111

    def _files(self) -> PairFiles:
        paths: dict[str, Any] = self._paths()
        optics = Optics(tuple(paths.pop(name) for name in _CALIBRATIONS if name in paths))
        return PairFiles(**{"right": paths["left"], **paths}, optics=optics)

    def _ask_for_lens(self) -> None:
        self.reject()
        ask_for_lens(self._workspace, self._files())

    def _allow_opening(self) -> None:
        paths, is_document = self._paths(), bool(self._saved_workspace() or self._dataset())
        self._lens.setEnabled("left" in paths and not is_document)
        self._open.setEnabled(
            is_document or ("left" in paths and ("right" in paths or holds_two_views(paths["left"])))
        )

    def _saved_workspace(self) -> Path | None:
        return next(filter(is_workspace, self._paths().values()), None)

    def _dataset(self) -> Path | None:
        paths = self._paths()
        return paths["left"] if paths.keys() == {"left"} and is_dataset(paths["left"]) else None

    def _open_files(self) -> None:
        if saved := self._saved_workspace():
            confirm_discard(self._workspace, partial(open_workspace, path=saved))
        elif dataset := self._dataset():
            open_dataset_or_result(self._workspace, dataset)
        else:
            confirm_and_open(self._workspace, self._files())

    def _browse(self, name: str) -> None:
        folders = (path.parent for path in self._paths().values())
        title, start = _FIELDS[name][0], next(folders, working_folder(self._workspace.state))
        name_filter = _FILTERS.get(name, f"Images ({_IMAGES})")
        if name in ("left", "right", "calibration"):
            ask_for_files(self, title, start, name_filter, partial(self._fill, name))
        else:
            ask_for_file(self, title, start, name_filter, lambda path: self._fill(name, [path]))

    def _fill(self, name: str, paths: list[Path]) -> None:
        if len(paths) > 1:
            classify_then(self._workspace, paths, self._fill_by_kind)
        else:
            self.boxes[name].setText(str(paths[0]))

    def _fill_by_kind(self, kinds: FileKinds) -> None:
        for fields, paths in zip((("left", "right"), ("pose",), _CALIBRATIONS), kinds, strict=True):
            for field, path in zip(fields, paths, strict=False):
                self.boxes[field].setText(str(path))
