"""A stopped worker stands in for a long job."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

from tests.server import Server, problem, wait_for

LARGE = np.arange(300_000.5).tolist()


def post(server, data=(1, 3), **request):
    return server.post("kmeans?n_clusters=1", json=data, **request)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def spooled_files(process):
    """By descriptor, since `open_files` leaves out those that have no name."""
    targets = (os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir())
    return [target for target in targets if "/data/" in target]


@pytest.fixture
def own_server(tmp_path):
    with Server(tmp_path, max_queue=1) as server:
        yield server


@pytest.mark.parametrize("role", ["worker", "reader"])
def test_a_process_that_dies_idle_is_replaced(own_server, role):
    own_server.child(role).kill()
    wait_for(lambda: "Replacing" in own_server.log)
    assert [post(own_server).json()["centroids"] for _ in range(3)] == [[[2]]] * 3


def test_a_worker_that_dies_fails_its_own_job_only_and_a_full_queue_refuses(own_server):
    worker = own_server.child("worker")
    worker.suspend()
    with ThreadPoolExecutor(3) as threads:
        requests = [threads.submit(post, own_server) for _ in range(3)]
        refused = wait_for(lambda: [request for request in requests if request.done()])[0].result()
        problem(refused, 429, "queue_full")
        assert refused.headers["retry-after"] == "1"
        assert own_server.client.get("/health/live").status_code == 200
        time.sleep(1)  # For the readers to pass both jobs on.
        worker.kill()
        responses = sorted((request.result() for request in requests), key=lambda r: r.status_code)
    assert responses[0].json()["centroids"] == [[2]]
    problem(responses[2], 500, "worker_lost")


def test_a_file_that_aborts_its_reader_is_called_damaged(own_server):
    wait_for(lambda: own_server.log.count("The reader in") == 2)
    readers = own_server.children("reader")
    for reader in readers:
        reader.suspend()
    with ThreadPoolExecutor(1) as thread:
        request = thread.submit(own_server.post, "dbscan?eps=1", content=b"PAR1")
        time.sleep(1)  # For the request to reach one.
        for reader in readers:
            reader.send_signal(signal.SIGABRT)
            reader.resume()
        assert "gave up" in problem(request.result(), 400, "invalid_parquet")
    wait_for(lambda: all(map(has_ended, readers)))
    assert post(own_server).status_code == 200


def test_a_request_that_outlasts_a_shutdown_is_told_so(own_server):
    worker = own_server.child("worker")
    worker.suspend()
    with ThreadPoolExecutor(1) as thread:
        request = thread.submit(post, own_server)
        time.sleep(1)  # For the request to arrive.
        own_server.process.terminate()
        problem(request.result(), 503, "shutting_down")
    wait_for(lambda: has_ended(worker))
    assert "Traceback" not in own_server.log


def test_a_job_past_its_time_is_stopped_and_readiness_shows_the_restart(tmp_path):
    with Server(tmp_path, job_timeout_s=1) as server:
        worker = server.child("worker")
        worker.suspend()
        problem(post(server), 504, "timeout")
        problem(server.client.get("/health/ready"), 503, "not_ready")
        wait_for(lambda: has_ended(worker) and server.client.get("/health/ready").is_success)
        assert wait_for(lambda: post(server).is_success)


def test_a_client_that_hangs_up_frees_the_worker(own_server):
    worker = own_server.child("worker")
    worker.suspend()
    with pytest.raises(httpx.ReadTimeout):
        post(own_server, timeout=1)
    wait_for(lambda: has_ended(worker))
    assert post(own_server).status_code == 200
    assert "Traceback" not in own_server.log


def test_nothing_of_a_request_is_kept(own_server):
    assert post(own_server, LARGE).status_code == 200
    problem(post(own_server, [*LARGE, None]), 422, "missing_value")
    problem(post(own_server, [*LARGE, "x"]), 422, "not_a_number")
    server = psutil.Process(own_server.process.pid)
    wait_for(lambda: not any(map(spooled_files, [server, *server.children()])), 20)
    assert list((own_server.folder / "data").iterdir()) == []


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_no_process_outlives_the_server(own_server, stop):
    children = psutil.Process(own_server.process.pid).children()
    getattr(own_server.process, stop)()
    assert wait_for(lambda: len(children) >= 3 and all(map(has_ended, children)), 30)
