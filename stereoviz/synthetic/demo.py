"""Where the pre-rendered demo pair is. scripts/render_demo.py makes it."""

from stereoviz.assets import RESOURCES

_FOLDER = RESOURCES / "demo"

DEMO_FILES = (_FOLDER / "left.jpg", _FOLDER / "right.jpg", _FOLDER / "pose.json")
