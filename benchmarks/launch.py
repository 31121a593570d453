"""Seconds from starting a process to its first drawn frame: stereoviz's demo, and an empty window."""

import os
import subprocess
import sys
import tempfile
import time

_EMPTY = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
from vispy import scene

app = QApplication([])
window = QMainWindow()
canvas = scene.SceneCanvas(app="pyside6", parent=window)
window.setCentralWidget(canvas.native)
window.resize(1440, 900)
canvas.native.frameSwapped.connect(lambda: (print(flush=True), os._exit(0)))
window.show()
app.exec()
"""
# The hook waits for the renderer to be loaded, as importing it here would change the order of the launch.
_OURS = """
import os, sys
from stereoviz.cli.app import run

class Hook:
    def find_spec(self, name, *_):
        if name != "vispy.app.backends._pyside6":
            return None
        from PySide6.QtOpenGLWidgets import QOpenGLWidget
        from PySide6.QtWidgets import QApplication
        from stereoviz.gui.canvas.opengl.renderer import Renderer

        def draw(renderer, scene, *rest, plain=Renderer.draw):
            plain(renderer, scene, *rest)
            if scene.left is not None:
                surface = next(each for each in QApplication.allWidgets() if isinstance(each, QOpenGLWidget))
                surface.frameSwapped.connect(lambda: (print(flush=True), os._exit(0)))

        Renderer.draw = draw

sys.meta_path.insert(0, Hook())
run([])
"""


def launch_times(rounds: int = 10) -> tuple[float, float]:
    """The shortest of ours and of the empty window's. It needs a display."""
    turns = [(_until_drawn(_OURS), _until_drawn(_EMPTY)) for _ in range(rounds + 1)]
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)


def _until_drawn(program: str) -> float:
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        command, settings = [sys.executable, "-c", program], os.environ | {"STEREOVIZ_HOME": home}
        # A warm start has its bytecode.
        settings.pop("PYTHONDONTWRITEBYTECODE", None)
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=settings) as process:
            assert process.stdout is not None
            if not process.stdout.readline():
                sys.exit("The window closed before it drew. Is there a display?")
            return time.perf_counter() - started
