import os
import socket
import sys
import threading
import time
from functools import partial

import dask
import pytest
from distributed import Client, LocalCluster

import stereoviz as sv
from stereoviz import executor
from stereoviz.cli.app import run
from stereoviz.executor import ClusterError, LocalExecutor, open_executor
from stereoviz.io.results.dictionary import read_run_or_start, run_fields
from stereoviz.io.results.pairs import read_pairs
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings
from stereoviz.learning.sweep import sweep_steps
from stereoviz.progress import finish
from tests.mishaps import contents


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


@pytest.fixture
def cluster(monkeypatch):
    """A scheduler and one worker in this process, reached over the loopback interface."""
    monkeypatch.setattr(executor, "WORKER_SECONDS", 0.2)
    monkeypatch.setattr(executor, "POLL_SECONDS", 0.05)
    started = LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    )
    yield started
    # A worker that closes first calls its scheduler, which a test may have stopped.
    with dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        started.close()


@pytest.mark.parametrize(("lost", "message"), [("worker", "lost its last worker"), ("scheduler", "was lost")])
def test_a_loss_during_a_task_ends_with_a_clear_error(cluster, lost, message):
    with open_executor(cluster.scheduler_address) as remote:
        results = remote.map(time.sleep, [0, *[0.2] * 20])
        next(results)
        cluster.sync(cluster.scheduler.close if lost == "scheduler" else cluster.workers[0].close)
        with pytest.raises(ClusterError, match=message):
            list(results)


def test_a_task_keeps_its_own_error_even_if_it_is_a_timeout(cluster):
    with open_executor(cluster.scheduler_address) as remote, pytest.raises(TimeoutError, match="the disk"):
        list(remote.map(exec, ["raise TimeoutError('the disk')"]))


class ChangingQuery:
    """Has the scheduler, and then the worker, import another name in place of stereoviz's version."""

    def __init__(self, names):
        (self.function, self.name), self.names = executor._VERSION_QUERY, iter(names)

    def __iter__(self):
        return iter((self.function, next(self.names) or self.name))


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (["absent_package:x"], r"scheduler at \S+ cannot import stereoviz \(No module named"),
        ([None, "absent_package:x"], r"worker at \S+ cannot import stereoviz \(No module named"),
        ([None, "pytest:__version__"], rf"worker at \S+ has stereoviz {pytest.__version__}\. Install"),
    ],
)
def test_the_cluster_is_checked_before_any_work(cluster, monkeypatch, answers, message):
    monkeypatch.setattr(executor, "_VERSION_QUERY", ChangingQuery(answers))
    with pytest.raises(ClusterError, match=message), open_executor(cluster.scheduler_address):
        pass


@pytest.fixture
def lost_after_one_task(monkeypatch):
    def one_then_lost(self, function, items):
        yield function(next(iter(items)))
        raise ClusterError("The last worker is lost.")

    return partial(monkeypatch.setattr, LocalExecutor, "map", one_then_lost)


def test_a_lost_cluster_leaves_the_finished_pairs_and_the_earlier_result(
    dataset_file, tmp_path, lost_after_one_task, capsys
):
    line = ["match", str(dataset_file), "--rows", "64", "-o", str(tmp_path)]
    assert run(line) == 0
    earlier = contents(tmp_path)
    lost_after_one_task()
    assert run(line) == 2
    assert (
        f"is lost. The finished image pairs (1) are in {tmp_path / 'unfinished'}" in capsys.readouterr().err
    )
    assert earlier.items() <= contents(tmp_path).items()
    (kept,) = (tmp_path / "unfinished").iterdir()
    assert kept.read_bytes() == (tmp_path / "pairs" / kept.name).read_bytes()
    assert all(image.is_file() for image in read_pairs(kept).images)


def test_a_lost_cluster_leaves_the_finished_runs_of_a_sweep(
    dataset_file, tmp_path, lost_after_one_task, capsys
):
    lost_after_one_task()
    options = "--sweep 0 --sweep 1 --iterations 1 --patches 5 --rows 64"
    assert run(["learn", str(dataset_file), *options.split(), "-o", str(tmp_path / "d.json")]) == 2
    (kept,) = tmp_path.iterdir()
    assert f"The finished runs are in {kept}" in capsys.readouterr().err
    assert read_run_or_start(kept).finished
