"""Ctrl-C, also where Python loses it: in a callback of numba's compiler, a finaliser or an import."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_pressed = threading.Event()


@contextmanager
def handling_ctrl_c() -> Iterator[None]:
    """Whatever error follows a Ctrl-C in the block is taken for that Ctrl-C."""
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def interrupt(*_: object) -> None:
        _pressed.set()
        raise KeyboardInterrupt

    def unless_ctrl_c(lost: Any) -> None:
        if not isinstance(lost.exc_value, KeyboardInterrupt):
            usual_hook(lost)

    usual_hook, sys.unraisablehook = sys.unraisablehook, unless_ctrl_c
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        stop_if_interrupted()
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = usual_hook
        _pressed.clear()


def stop_if_interrupted() -> None:
    if _pressed.is_set():
        raise KeyboardInterrupt
