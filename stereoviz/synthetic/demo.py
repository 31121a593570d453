"""The files of the demo image pair, which scripts/render_demo.py renders. This module loads no numba."""

from stereoviz.assets import RESOURCES

_FOLDER = RESOURCES / "demo"

DEMO_FILES = (_FOLDER / "left.jpg", _FOLDER / "right.jpg", _FOLDER / "pose.json")
