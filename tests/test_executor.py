import os
import socket
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

import stereoviz as sv
from stereoviz import executor
from stereoviz.executor import LocalExecutor, open_executor
from stereoviz.io.results.dictionary import run_fields
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings
from stereoviz.learning.sweep import sweep_steps
from stereoviz.progress import finish


def test_a_sweep_on_a_cluster_gives_the_local_result_though_a_worker_is_killed(dataset_file):
    pairs = sv.open_dataset(dataset_file).pairs[:1]
    runs = [
        Run(LearnSettings(rho, 2, patches=10, held_out=10), sv.Dictionary.paper()) for rho in (0, 1, 3, 5)
    ]
    local = finish(sweep_steps(pairs, runs, LocalExecutor()))
    killed = []
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as watcher,
    ):

        def kill_a_busy_worker():
            pids, deadline = watcher.run(os.getpid), time.monotonic() + 60
            while not killed and time.monotonic() < deadline:
                time.sleep(0.02)
                if busy := [address for address, tasks in watcher.processing().items() if tasks]:
                    killed.append(busy[0])
                    os.kill(pids[busy[0]], 9)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        with open_executor(cluster.scheduler_address) as remote:
            found = finish(sweep_steps(pairs, runs, remote))
        killer.join()
        assert killed and killed[0] not in watcher.nthreads()
    assert [run_fields(run) for run in found] == [run_fields(run) for run in local]


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(sv.InputError, match="No Dask scheduler answers"), open_executor(address):
            pass
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(sv.InputError, match=r"pip install 'dask\[distributed\]'"), open_executor(address):
            pass
