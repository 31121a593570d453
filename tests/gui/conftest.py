"""Window tests need a display with OpenGL. pytest-qt fails a test on any exception in a callback."""

import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from stereoviz import parallel
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.shell.preferences import Preferences
from tests.gui.hands import Hands, open_window
from tests.workspace.helpers import copy_small_workspace, show_image_pair

QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)


@pytest.fixture(autouse=True)
def nothing_leaks(qapp):
    """Fails a test that leaves a window on screen or a thread running."""
    threads = set(threading.enumerate())
    # A collection on a job's thread would destroy widgets there.
    gc.disable()
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    parallel.shut_down()
    gc.collect(1)
    gc.enable()
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    assert not set(threading.enumerate()) - threads


@pytest.fixture
def window(qtbot):
    """The real main window at 1280×720, with nothing open."""
    window = open_window(qtbot, Preferences(size=(1280, 720), hints=False))
    yield window
    window.close_guards.clear()
    window.close()
    assert window.workspace.close(60)
    window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not isValid(window)


@pytest.fixture
def settle(qtbot, window):
    """Call it to wait until the window's jobs are done."""
    return lambda: qtbot.waitUntil(lambda: not window.workspace.busy, timeout=120_000)


@pytest.fixture
def hands(window, qtbot):
    change_match_settings(window.workspace, rows=128)
    return Hands(window, qtbot)


@pytest.fixture
def matched(hands, settle, room):
    """The hands, once the window has matched the room at a low resolution."""
    show_image_pair(hands.window.workspace, room)
    settle()
    return hands


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of a released workspace file, for a user whose data folder is empty."""
    monkeypatch.setenv("STEREOVIZ_HOME", str(tmp_path / "user"))
    return copy_small_workspace(tmp_path)
