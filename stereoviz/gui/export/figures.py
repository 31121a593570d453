"""The views and plots that can be exported at this moment, and writing them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from stereoviz.errors import InputError
from stereoviz.gui.canvas.scene import Colours
from stereoviz.gui.export.flat_view import flat_figure
from stereoviz.gui.shell.window import MainWindow
from stereoviz.gui.widgets.theme import LIGHT
from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.figures import SUFFIXES, Figure
from stereoviz.workspace.export.figures import export, require_suffix, view_caveat, write_sized
from stereoviz.workspace.export.writing import WRITE

VIEW, FLAT = "This view", "Flat view"
_ON_WHITE = Colours("#ffffff", LIGHT.text, LIGHT.muted)
_PLOT_SHAPE = 0.42


@dataclass(frozen=True)
class Exportable:
    """`shape` is the default ratio of height to width.

    With no `figure` it is the view, which OpenGL renders.
    """

    shape: float
    caveat: str
    figure: Callable[[], Figure] | None = None

    @property
    def suffixes(self) -> tuple[str, ...]:
        return SUFFIXES if self.figure else (".png",)


@dataclass(frozen=True)
class ExportRequest:
    name: str
    suffix: str
    width: int
    height: int
    on_white: bool


def exportables(window: MainWindow) -> dict[str, Exportable]:
    state, spheres, found = window.workspace.state, window.canvas.spheres, {}
    if spheres.scene.left is not None and spheres.scene.right is not None:
        size, caveat = (spheres.width(), spheres.height()), view_caveat(state)
        found[VIEW] = Exportable(size[1] / size[0], caveat)
        shape = 0.5 if spheres.scene.view_mode == "flat" and spheres.navigation.left.zoom > 1.5 else 1.0
        found[FLAT] = Exportable(
            shape, caveat, partial(flat_figure, spheres.scene, spheres.navigation, size, caveat)
        )
    for name, select in window.figures.items():
        if figure := select(state):
            found[name] = Exportable(_PLOT_SHAPE, figure.caveat, partial(replace, figure))
    return found


def export_figure(window: MainWindow, request: ExportRequest, path: Path) -> None:
    """The content is captured only now, because jobs have continued behind the dialogs."""
    try:
        require_suffix(path, request.suffix)
        if (exportable := exportables(window).get(request.name)) is None:
            raise InputError(f"{request.name} has nothing to show any more, so {path.name} was not written.")
        if exportable.figure:
            write = partial(write_sized, path, exportable.figure, request.width, request.height)
        else:
            write = partial(write_png, path, _view_image(window, request, exportable.caveat))
    except InputError as error:
        window.workspace.post_error(WRITE, error)
    else:
        export(window.workspace, path, write, exportable.caveat)


def write_png(path: Path, image: QImage) -> None:
    # Encoded in memory, because Qt does not say why a file could not be written.
    encoded = QBuffer()
    with atomic_write(path) as temporary:
        if not image.save(encoded, "PNG"):  # type: ignore[call-overload]
            raise OSError("the image could not be encoded")
        temporary.write_bytes(encoded.data().data())


def _view_image(window: MainWindow, request: ExportRequest, caveat: str) -> QImage:
    spheres = window.canvas.spheres
    scene = spheres.scene
    colours = _ON_WHITE if request.on_white else scene.colours
    spheres.show_scene(replace(scene, colours=colours, caption=caveat or scene.caption))
    try:
        return spheres.render_image(request.width, request.height)
    finally:
        spheres.show_scene(scene)
