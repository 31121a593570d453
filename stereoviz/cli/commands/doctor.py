"""`stereoviz doctor`."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from stereoviz import __version__
from stereoviz.cli.reporting import summarise
from stereoviz.errors import InputError
from stereoviz.system import library_problem, screen_problem

_PROBE_SECONDS = 60
_IMPORTS = "import cv2, numba, numpy, PIL.Image, pydantic, scipy.optimize"


class Finding(NamedTuple):
    """`passed` is None for a check that an earlier failure rules out."""

    subject: str
    passed: bool | None
    text: str


def doctor() -> None:
    """Check Python, the system libraries, the display and OpenGL, and give a fix for each problem."""
    summarise(f"stereoviz {__version__} on {platform.platform()}")
    failed = []
    for subject, passed, text in _findings():
        summarise(f"{'skipped' if passed is None else 'ok' if passed else 'PROBLEM':<9}{subject:<18}{text}")
        if passed is False:
            failed.append(subject)
    if failed:
        still = "" if "Python" in failed else " Commands other than the window work all the same."
        raise InputError(f"Fix these as described above: {', '.join(failed)}.{still}")


def _findings() -> Iterator[Finding]:
    yield _python()
    libraries = library_problem()
    yield Finding("System libraries", not libraries, libraries or "All are there.")
    if libraries:
        yield Finding("Display", None, "It needs the system libraries.")
    else:
        screen = screen_problem()
        yield Finding("Display", not screen, screen or "There is one.")
    yield Finding("OpenGL", None, "It needs a display.") if libraries or screen else _opengl()


def _python() -> Finding:
    worked, output = _in_child("-c", _IMPORTS)
    if worked:
        return Finding("Python", True, f"{platform.python_version()} at {sys.executable}")
    return Finding(
        "Python", False, f"A package does not load ({output}). Install stereoviz in a new environment."
    )


def _opengl() -> Finding:
    remedy = "Update the graphics driver."
    if sys.platform == "linux":
        remedy += " Or install Mesa (libgl1-mesa-dri on Debian or Ubuntu) and set LIBGL_ALWAYS_SOFTWARE=1."
    elif sys.platform == "win32":
        remedy += " Without one, as in a virtual machine, install Mesa's opengl32.dll."
    worked, output = _in_child("-m", "stereoviz.gui.opengl_probe")
    if not worked:
        return Finding("OpenGL", False, f"It cannot draw the spheres ({output}). {remedy}")
    return Finding("OpenGL", True, f"{output} draws the spheres.")


def _in_child(*arguments: str) -> tuple[bool, str]:
    """Whether a Python process succeeds, and its last line. A broken driver can abort or hang it."""
    command = [sys.executable, *arguments]
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer in {_PROBE_SECONDS} s"
    lines = (child.stderr if child.returncode else child.stdout).strip().splitlines()
    return child.returncode == 0, lines[-1] if lines else f"exit code {child.returncode}"
