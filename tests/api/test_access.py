import subprocess

import pytest

from tests.conftest import has_device
from tests.server import SERVE, Server, environment, problem


def post(server, **headers):
    return server.post("kmeans?n_clusters=1", json=[1], headers=headers)


def refusal_to_start(folder, *arguments, **settings):
    command = [*SERVE, *arguments]
    ended = subprocess.run(
        command, env=environment(folder, **settings), capture_output=True, text=True, timeout=120
    )
    assert ended.returncode == 1
    assert "Traceback" not in ended.stderr
    return ended.stderr


def test_without_keys_other_sites_are_refused(server):
    problem(post(server, origin="https://site.example"), 403, "foreign_origin")
    problem(post(server, origin="null"), 403, "foreign_origin")
    problem(post(server, host="site.example:8000"), 403, "foreign_host")
    for headers in {"origin": server.url}, {"host": "localhost:1"}, {"host": "[::1]:8000"}:
        assert post(server, **headers).status_code == 200


def test_with_keys_only_a_key_opens_the_algorithms(tmp_path):
    with Server(tmp_path, api_keys="first-key, second-key") as server:
        for headers in {}, {"authorization": "Bearer first"}, {"authorization": b"Bearer \xff"}:
            problem(response := post(server, **headers), 401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"
        assert post(server, authorization="Bearer second-key", host="clumpd").status_code == 200
        assert server.client.get("/health/ready").status_code == 200
        assert "-key" not in server.log


def test_listening_beyond_loopback_needs_a_decision(tmp_path):
    assert "CLUMPD_AUTH=off" in refusal_to_start(tmp_path, "--host", "0.0.0.0")


def test_a_bad_setting_or_a_taken_port_is_named(tmp_path, server):
    assert "CLUMPD_MAX_QUEUE" in refusal_to_start(tmp_path, max_queue="many")
    assert "already in use" in refusal_to_start(tmp_path, port=server.url.rpartition(":")[2])


@pytest.mark.skipif(has_device(), reason="there is a device")
def test_cuda_stops_where_auto_falls_back_and_says_why(tmp_path):
    assert "--backend numpy" in refusal_to_start(tmp_path, "--backend", "cuda")
    with Server(tmp_path, backend="auto") as server:
        assert "Using the NumPy backend. CUDA" in server.log
