"""What can be exported just now, frozen as it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from stereoviz.errors import InputError
from stereoviz.gui.export.flat import flat_figure
from stereoviz.gui.spheres.scene import Colours
from stereoviz.gui.theme import LIGHT
from stereoviz.gui.window import Window
from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.figures import SUFFIXES, Figure
from stereoviz.workspace.exporting import export, require_suffix, view_caveat, write_sized
from stereoviz.workspace.writing import WRITE

VIEW, FLAT = "This view", "Flat view"
_ON_WHITE = Colours("#ffffff", LIGHT.text, LIGHT.muted)
_PLOT_SHAPE = 0.42


@dataclass(frozen=True)
class Subject:
    """`shape` is the usual height over the width. With no `figure`, it is the view, which OpenGL draws."""

    shape: float
    caveat: str
    figure: Callable[[], Figure] | None = None

    @property
    def suffixes(self) -> tuple[str, ...]:
        return SUFFIXES if self.figure else (".png",)


@dataclass(frozen=True)
class Order:
    name: str
    suffix: str
    width: int
    height: int
    on_white: bool


def subjects(window: Window) -> dict[str, Subject]:
    state, spheres, found = window.workspace.state, window.stage.spheres, {}
    if spheres.scene.left is not None and spheres.scene.right is not None:
        size, caveat = (spheres.width(), spheres.height()), view_caveat(state)
        found[VIEW] = Subject(size[1] / size[0], caveat)
        shape = 0.5 if spheres.scene.projection == "flat" and spheres.navigation.left.zoom > 1.5 else 1.0
        found[FLAT] = Subject(
            shape, caveat, partial(flat_figure, spheres.scene, spheres.navigation, size, caveat)
        )
    for name, select in window.figures.items():
        if figure := select(state):
            found[name] = Subject(_PLOT_SHAPE, figure.caveat, partial(replace, figure))
    return found


def export_subject(window: Window, order: Order, path: Path) -> None:
    """The subject is taken afresh, as jobs have gone on behind the dialogs."""
    try:
        require_suffix(path, order.suffix)
        if (subject := subjects(window).get(order.name)) is None:
            raise InputError(f"{order.name} has nothing to show any more, so {path.name} was not written.")
        if subject.figure:
            write = partial(write_sized, path, subject.figure, order.width, order.height)
        else:
            write = partial(write_png, path, _view_image(window, order, subject.caveat))
    except InputError as error:
        window.workspace.refuse(WRITE, error)
    else:
        export(window.workspace, path, write, subject.caveat)


def write_png(path: Path, image: QImage) -> None:
    # Through memory, as Qt does not say why a file could not be written.
    encoded = QBuffer()
    with atomic_write(path) as draft:
        if not image.save(encoded, "PNG"):  # type: ignore[call-overload]
            raise OSError("the picture could not be stored")
        draft.write_bytes(encoded.data().data())


def _view_image(window: Window, order: Order, caveat: str) -> QImage:
    spheres = window.stage.spheres
    scene = spheres.scene
    colours = _ON_WHITE if order.on_white else scene.colours
    spheres.show_scene(replace(scene, colours=colours, caption=caveat or scene.caption))
    try:
        return spheres.render_image(order.width, order.height)
    finally:
        spheres.show_scene(scene)
