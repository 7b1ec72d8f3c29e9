"""A real `clumpd serve` on loopback."""

import os
import re
import subprocess
import sys
import time

import httpx
import psutil

SERVE = [sys.executable, "-m", "clumpd", "serve"]


def environment(folder, **settings):
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("CLUMPD_")}
    settings = {"port": 0, "backend": "numpy", "data_dir": folder / "data", **settings}
    return inherited | {f"CLUMPD_{name.upper()}": str(value) for name, value in settings.items()}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return outcome


class Server:
    def __init__(self, folder, **settings):
        self.folder, self._log = folder, folder / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                SERVE, env=environment(folder, **settings), stderr=log, cwd=folder
            )

    def __enter__(self):
        wait_for(lambda: "Serving on" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"Serving on (\S+),", self.log)[1]
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.wait(30)

    @property
    def log(self):
        return self._log.read_text()

    def children(self, role):
        """The processes that have become ready in a role."""
        numbers = re.findall(rf"The {role} in process (\d+) is", self.log)
        return [psutil.Process(int(number)) for number in numbers]

    def child(self, role):
        return self.children(role)[0]

    def post(self, algorithm, **request):
        return self.client.post(f"/v1/{algorithm}", **request)

    def curl(self, path, *arguments):
        command = ["curl", "-sS", "--noproxy", "*", *arguments, self.url + path]
        return subprocess.run(command, capture_output=True, check=True, cwd=self.folder).stdout


def problem(response, status, code):
    """The detail of a response, once it is known to be this well-formed error."""
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
    assert response.headers["content-type"] == "application/problem+json"
    assert body["title"]
    assert len(response.content) < 2048
    assert "Traceback" not in response.text
    return body["detail"]
