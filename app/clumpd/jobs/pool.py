"""Supervised child processes. To kill and replace one is the one answer to every fault."""

import asyncio
import logging
import math
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from clumpd.jobs.blobs import receive, send
from clumpd.jobs.child import serve_calls

T = TypeVar("T")
Status = TypeVar("Status")

_RETRY_S = 1
_EXIT_S = 2
_POLL_S = 0.005

_log = logging.getLogger("clumpd")


class WorkerLost(Exception):
    """The process ended before it answered. A negative status is the signal that ended it."""

    def __init__(self, status: int | None) -> None:
        self.status = status


class _Child:
    def __init__(self, name: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        arguments = theirs, tempfile.gettempdir()
        self.process = context.Process(target=serve_calls, args=arguments, name=name)
        self.process.start()
        theirs.close()
        self.usable = True
        self._thread = ThreadPoolExecutor(1)

    async def call(self, call: Callable[[], T]) -> T:
        try:
            try:
                outcome = await asyncio.wrap_future(self._thread.submit(self._exchange, call))
            except (EOFError, ConnectionError):
                raise WorkerLost(await self._exit_status(_EXIT_S)) from None
        except BaseException:  # It is dead, or busy with a call that nobody waits for.
            self.kill()
            raise
        if isinstance(outcome, Exception):
            try:
                raise outcome
            finally:
                del outcome  # Its traceback holds this frame, and with it the call's files.
        return outcome

    def _exchange(self, call: Callable[[], T]) -> T | Exception:
        send(self._connection, call)
        outcome: T | Exception = receive(self._connection)
        return outcome

    async def _exit_status(self, seconds: float) -> int | None:
        """Polled on the loop: a thread that waited would race multiprocessing's own reaping."""
        deadline = time.monotonic() + seconds
        while self.process.is_alive() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)
        return self.process.exitcode

    async def ended(self) -> None:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self.process.sentinel, ended.set)
        try:
            await ended.wait()
        finally:
            loop.remove_reader(self.process.sentinel)

    def kill(self) -> None:
        self.usable = False
        self.process.kill()

    async def close(self) -> None:
        self.kill()
        self._thread.submit(self._connection.close)
        self._thread.shutdown(wait=False)
        await self._exit_status(math.inf)


class Pool(Generic[Status]):
    """Processes that each run `prepare`, and then take calls in the order they were made."""

    def __init__(self, name: str, size: int, prepare: Callable[[], Status]) -> None:
        self._name, self._size, self._prepare = name, size, prepare
        self._idle: asyncio.Queue[_Child] = asyncio.Queue()
        self._prepared: dict[_Child, Status] = {}
        self._supervisors: list[asyncio.Task[None]] = []

    @property
    def status(self) -> Status | None:
        """What `prepare` returned in a live process, if there is one."""
        return next((status for child, status in self._prepared.items() if child.usable), None)

    async def call(self, call: Callable[[], T]) -> T:
        """Cancelling this kills the process that has the call."""
        while not ((child := await self._idle.get()).usable and child.process.is_alive()):
            pass
        try:
            return await child.call(call)
        finally:
            self._idle.put_nowait(child)

    def start(self) -> asyncio.Future[object]:
        """The result comes when a process is ready, or raises what the first to fail raised."""
        started: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        self._supervisors = [
            asyncio.create_task(self._supervise(started)) for _ in range(self._size)
        ]
        return started

    async def stop(self) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)

    async def _supervise(self, started: asyncio.Future[object]) -> None:
        while True:
            try:
                await self._live_once(started)
            except Exception as error:
                if not started.done():
                    started.set_exception(error)
                    return
                _log.error("A %s could not start: %r", self._name, error)
                await asyncio.sleep(_RETRY_S)

    async def _live_once(self, started: asyncio.Future[object]) -> None:
        child = _Child(f"clumpd {self._name}")
        try:
            self._prepared[child] = await child.call(self._prepare)
            _log.info("The %s in process %d is ready.", self._name, child.process.pid)
            self._idle.put_nowait(child)
            if not started.done():
                started.set_result(None)
            await child.ended()
            _log.warning("Replacing the %s in process %d.", self._name, child.process.pid)
        finally:
            self._prepared.pop(child, None)
            await child.close()
