import pickle
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest
from distributed import LocalCluster

from autograder.course.master import load_master
from autograder.engine.pools import DaskPool, LocalPool
from autograder.engine.worker import Worker, WorkerLost
from autograder.errors import KitError
from tests.autograder.engine.jobs import (
    die,
    die_halfway_through_the_result,
    nap,
    order_of_a_set,
    refuse,
)
from tests.helpers import ROOT


@pytest.fixture(scope="module")
def master(nim):
    return load_master(nim, "nim")


@pytest.mark.parametrize("end", [die, die_halfway_through_the_result])
def test_a_lost_worker_costs_only_its_own_job(master, end):
    with LocalPool(master, 2) as pool:
        other, lost = pool.submit(nap, 1), pool.submit(end, None)
        assert isinstance(lost.exception(timeout=60), WorkerLost)
        assert psutil.pid_exists(other.result())
        assert len(workers := set(pool.map(nap, [0.3, 0.3]))) == 2
    assert not any(map(psutil.pid_exists, workers))


def test_a_worker_killed_as_it_starts_is_replaced(master):
    before = set(psutil.Process().children())
    more_than_a_pipe_holds = replace(master, data={"large": bytes(2**21)})
    with LocalPool(more_than_a_pipe_holds, 1) as pool:
        first = pool.submit(nap, 0)
        while not first.done():
            for child in set(psutil.Process().children()) - before:
                if "spawn_main" in " ".join(child.as_dict(["cmdline"])["cmdline"] or []):
                    child.kill()
                    first.exception(timeout=60)
        assert isinstance(first.exception(), WorkerLost)
        assert pool.submit(nap, 0).result()


def test_an_error_arrives_with_its_place_and_the_worker_lives_on(master):
    with LocalPool(master, 2) as pool:
        worker = pool.submit(nap, 0).result()
        error = pool.submit(refuse, "No.").exception()
        assert (type(error), str(error)) == (KitError, "No.")
        assert "in refuse" in error.__notes__[0]
        assert pool.submit(nap, 0).result() == worker


def test_an_interrupted_command_waits_for_no_job(master):
    with pytest.raises(KeyboardInterrupt), LocalPool(master, 1) as pool:
        worker = pool.submit(nap, 0).result()
        running, waiting = pool.submit(nap, 90), pool.submit(nap, 90)
        while not running.running():
            time.sleep(0.01)
        raise KeyboardInterrupt
    assert isinstance(running.exception(), WorkerLost) and waiting.cancelled()
    assert not psutil.pid_exists(worker)


def test_a_pool_left_open_lets_python_end(master):
    program = f"""if True:
        import pickle, sys
        from autograder.engine.pools import LocalPool
        from {nap.__module__} import nap
        pool = LocalPool(pickle.load(sys.stdin.buffer), 1)
        print(pool.submit(nap, 0).result())
    """
    command = [sys.executable, "-c", program]
    worker = subprocess.check_output(command, input=pickle.dumps(master), cwd=ROOT, timeout=120)
    assert not psutil.pid_exists(int(worker))


def test_a_worker_killed_between_jobs_costs_none(master):
    with LocalPool(master, 1) as pool:
        worker = psutil.Process(pool.submit(nap, 0).result())
        worker.kill()
        while worker.status() != psutil.STATUS_ZOMBIE or worker.num_threads() > 1:
            time.sleep(0.01)
        assert pool.submit(nap, 0).result() != worker.pid


def test_an_abandoned_worker_takes_no_job(master):
    worker = Worker(master, 0)
    worker.abandon()
    with pytest.raises(WorkerLost):
        worker.run(nap, 0)


def test_a_set_has_one_order_in_every_worker(nim, monkeypatch):
    orders = []
    for _ in range(2):
        monkeypatch.delenv("PYTHONHASHSEED", raising=False)
        with LocalPool(load_master(nim, "nim"), 1) as pool:
            orders += pool.map(order_of_a_set, [None])
    assert orders[0] == orders[1]


@pytest.mark.slow
def test_a_cluster_does_its_jobs_in_workers_like_ours_and_keeps_none(master):
    with LocalPool(master, 1) as pool:
        here = pool.submit(order_of_a_set, None).result()
    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", n_workers=2, **options) as cluster:
        with DaskPool(master, cluster.scheduler_address) as pool:
            assert list(pool.map(order_of_a_set, [None] * 6)) == [here] * 6
            assert isinstance(pool.submit(die, None).exception(), WorkerLost)
            workers = [psutil.Process(pid) for pid in set(pool.map(nap, [0.3] * 6))]
        assert not psutil.wait_procs(workers, timeout=20)[1]
