"""A program that prints OpenGL's version, renderer and extensions.

`doctor` runs it in a separate process, because a driver can abort it.
"""

import json
import sys

from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext

_GL_RENDERER = 0x1F01


def main() -> None:
    application = QGuiApplication([])
    surface, context = QOffscreenSurface(), QOpenGLContext(application)
    surface.create()
    if not (context.create() and context.makeCurrent(surface)):
        sys.exit("no OpenGL context could be made")
    granted = context.format()
    renderer = context.functions().glGetString(_GL_RENDERER)
    extensions = [name.toStdString() for name in context.extensions()]
    print(json.dumps([granted.majorVersion(), granted.minorVersion(), renderer, extensions]))
    context.doneCurrent()


if __name__ == "__main__":
    main()
