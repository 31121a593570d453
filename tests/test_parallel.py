import threading

import numpy as np  # noqa: F401 (it loads the BLAS)

from stereoviz import parallel


def blas_threads():
    return {library["num_threads"] for library in parallel._blas().info()}


def test_blas_gets_its_threads_back_whichever_thread_leaves_last():
    entered, leave = threading.Event(), threading.Event()

    def other():
        with parallel.serial_blas():
            entered.set()
            leave.wait()

    before, thread = blas_threads(), threading.Thread(target=other)
    with parallel.serial_blas():
        thread.start()
        entered.wait()
    assert blas_threads() <= {1}
    leave.set()
    thread.join()
    assert blas_threads() == before
