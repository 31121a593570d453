from functools import partial

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from stereoviz.gui.widgets.redraw import RedrawQueue


@pytest.fixture
def redraws(qtbot):
    qtbot.addWidget(window := QWidget())
    yield RedrawQueue(window, lambda: False)


def test_redraws_run_once_each_in_order_and_events_are_handled_between_them(qtbot, redraws):
    done = []

    def first():
        done.append("first")
        QTimer.singleShot(0, lambda: done.append("event"))

    second = partial(done.append, "second")
    for redraw in (first, second, first, second):
        redraws.request(redraw)
    assert not done
    qtbot.waitUntil(lambda: redraws.is_empty)
    assert done == ["first", "event", "second"]


def test_a_delayed_redraw_waits_from_its_latest_request(qtbot, redraws):
    done = []
    postponed = partial(done.append, "postponed")
    redraws.request_after(0, postponed)
    redraws.request_after(1, partial(done.append, "other"))
    redraws.request_after(60_000, postponed)
    qtbot.waitUntil(lambda: bool(done))
    assert done == ["other"] and postponed in redraws
