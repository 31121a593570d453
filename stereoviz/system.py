"""What the window needs of the machine, checked without Qt, which would abort with a misleading message.

This file uses the standard library alone: run as a script, before anything is installed, it prints
the Debian packages that are missing.
"""

import ctypes
import os
import shutil
import sys
from pathlib import Path

# Each library that Qt loads, with the Debian or Ubuntu package that holds it.
_LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}
_VIRTUAL_DISPLAY_PROGRAMS = {"Xvfb": "xvfb", "xauth": "xauth"}


def display_problem() -> str | None:
    """Why the window cannot open, with the remedy."""
    return library_problem() or screen_problem()


def library_problem() -> str | None:
    if not (missing := _missing_libraries()):
        return None
    return (
        "The window needs system libraries that are missing. On Debian or Ubuntu: "
        f"sudo apt-get install {' '.join(missing)}"
    )


def screen_problem() -> str | None:
    """Call this only once the libraries are known to be there."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if platform.startswith(("offscreen", "minimal")):
        return f"QT_QPA_PLATFORM={platform} has no OpenGL. Unset it; with no screen, run under xvfb-run."
    if sys.platform != "linux":
        return None
    display = os.environ.get("DISPLAY")
    if not display and os.environ.get("WAYLAND_DISPLAY"):
        return None
    remedy = (
        "Start stereoviz from a desktop, or for a picture run: xvfb-run -a stereoviz --screenshot out.png"
    )
    if not display:
        return f"There is no display. {remedy}"
    return None if _x_server_answers() else f"The display {display} does not answer. {remedy}"


def missing_packages(virtual_display: bool) -> list[str]:
    """The Debian packages that the window lacks, on a real screen or under Xvfb."""
    missing = _missing_libraries()
    if not any(Path("/usr/lib").glob("*/dri/*_dri.so")):
        missing.append("libgl1-mesa-dri")
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    if virtual_display:
        missing += [package for name, package in _VIRTUAL_DISPLAY_PROGRAMS.items() if not shutil.which(name)]
    return missing


def _missing_libraries() -> list[str]:
    if sys.platform != "linux":
        return []
    return [package for name, package in _LIBRARIES.items() if not _loads(name)]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # Left open: an X server resets when its last client leaves, and refuses Qt meanwhile.
    return not xcb.xcb_connection_has_error(connection)


if __name__ == "__main__":
    print(*missing_packages(virtual_display="--virtual-display" in sys.argv))
