"""Window tests need a display with OpenGL. pytest-qt fails a test on any exception in a callback."""

import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from stereoviz import parallel
from stereoviz.gui.features import new_window
from stereoviz.workspace.features import new_workspace
from stereoviz.workspace.matching import change_settings
from stereoviz.workspace.opening import show_pair
from tests.gui.hands import Hands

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
    window = new_window(new_workspace())
    window.resize(1280, 720)
    with qtbot.waitExposed(window):
        window.show()
    window.fit_panels()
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
    return lambda: qtbot.waitUntil(lambda: not window.workspace.busy, timeout=200_000)


@pytest.fixture
def hands(window, qtbot):
    change_settings(window.workspace, rows=128)
    return Hands(window, qtbot)


@pytest.fixture
def matched(hands, settle, room):
    """The hands, once the window has matched the room at a small working size."""
    show_pair(hands.window.workspace, room)
    settle()
    return hands
