"""Starting and stopping the service."""

import asyncio
import logging
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from clumpd.api.access import is_loopback
from clumpd.api.app import create_app
from clumpd.api.settings import Settings
from clumpd.jobs.local import LocalJobs
from clumpd.jobs.pool import WorkerLost
from clumpd_kernels import BackendUnavailable

_GRACE_S = 8
"""For requests in flight at shutdown. Docker waits ten seconds before it kills."""

_log = logging.getLogger("clumpd")


class CannotStart(Exception):
    pass


def run_server(settings: Settings) -> None:
    if not (is_loopback(settings.host) or settings.keys or settings.auth == "off"):
        raise CannotStart(
            f"Other machines can reach {settings.host}. Set CLUMPD_API_KEYS to the keys that "
            "callers must send, or CLUMPD_AUTH=off to let anyone in."
        )
    _spool_in(settings)
    jobs = LocalJobs(settings.backend, settings.max_cells)
    config = uvicorn.Config(
        create_app(settings, jobs), log_config=None, timeout_graceful_shutdown=_GRACE_S
    )
    with (
        _bound(settings.host, settings.port) as listener,
        suppress(KeyboardInterrupt),
        asyncio.Runner(loop_factory=config.get_loop_factory()) as runner,
    ):
        runner.run(_serve(uvicorn.Server(config), listener, jobs))


async def _serve(server: uvicorn.Server, listener: socket.socket, jobs: LocalJobs) -> None:
    """The port opens only once a worker is ready."""
    try:
        async with jobs:
            host, port = listener.getsockname()[:2]
            address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
            with _naming_the_address(host, port):
                listener.listen()
            _log.info("Serving on %s, with the API's pages at %s/docs", address, address)
            await server.serve([listener])
    except BackendUnavailable as error:
        raise CannotStart(f"{error} To use the CPU, pass --backend numpy.") from None
    except WorkerLost:
        raise CannotStart("A worker process ended as it started; see the log above.") from None


def _spool_in(settings: Settings) -> None:
    """Every temporary file of this process and its children goes to the data folder."""
    folder = settings.data_dir.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CannotStart(f"Cannot write to {folder}: {error.strerror}. Pass --data-dir.") from None
    tempfile.tempdir = str(folder)


@contextmanager
def _bound(host: str, port: int) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with _naming_the_address(host, port):
            listener.bind((host, port))
        yield listener


@contextmanager
def _naming_the_address(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotStart(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
