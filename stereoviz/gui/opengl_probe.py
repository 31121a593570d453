"""A program that draws the spheres as the window does, and prints OpenGL's version and renderer.

`doctor` runs it in a separate process, because a driver can abort it. Asking Qt would not do: vispy loads
OpenGL by itself, and on Windows without a graphics driver the two get different libraries.
"""

import re
import sys

import numpy as np
from PySide6.QtWidgets import QWidget
from vispy.gloo import gl

from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.scene import SphereScene
from stereoviz.gui.canvas.view import SpheresView
from stereoviz.gui.shell.app import application
from stereoviz.gui.widgets.redraw import RedrawQueue
from stereoviz.sphere.image import SphereImage

_MIN_OPENGL = (2, 1)
_EXTENSION = "GL_ARB_shader_texture_lod"
_SIZE = (320, 200)


def main() -> None:
    application()
    owner = QWidget()
    view = SpheresView(RedrawQueue(owner, lambda: False))
    found = _describe_opengl()
    green = SphereImage(np.full((8, 16, 3), (0, 255, 0), np.uint8))
    view.resize(*_SIZE)
    view.show_scene(SphereScene(green, green))
    image = view.render_image(*_SIZE)
    for pane in PaneLayout.of(view.scene, *_SIZE, 1.0).panes:
        colour = image.pixelColor(*map(int, pane.centre))
        if colour.green() - max(colour.red(), colour.blue()) < 128:
            sys.exit(f"{found} draws a green sphere as {colour.name()}")
    print(found)


def _describe_opengl() -> str:
    version = re.search(r"(\d+)\.(\d+)", gl.glGetParameter(gl.GL_VERSION))
    if version is None:
        sys.exit("the OpenGL library that vispy loads has no context")
    found = f"{version[0]} on {gl.glGetParameter(gl.GL_RENDERER)}"
    if (int(version[1]), int(version[2])) < _MIN_OPENGL:
        sys.exit(f"it is {found}, but {'.'.join(map(str, _MIN_OPENGL))} is needed")
    if _EXTENSION not in gl.glGetParameter(gl.GL_EXTENSIONS).split():
        sys.exit(f"{found} lacks {_EXTENSION}")
    return found


if __name__ == "__main__":
    main()
