"""Jobs on this host: readers decode uploads while the worker, which owns the device, computes."""

import asyncio
import os
import signal
import time
from functools import partial
from typing import NamedTuple, Self

from clumpd.jobs import stages
from clumpd.jobs.blobs import Blob
from clumpd.jobs.pool import Pool, WorkerLost
from clumpd.jobs.stages import Device, Submission
from clumpd.tables import parquet
from clumpd_kernels import BackendName

_READERS = 2


class Outcome(NamedTuple):
    body: Blob
    seconds: dict[str, float]
    """By stage."""


class LocalJobs:
    """Entering starts the processes, and raises BackendUnavailable if the backend does not work."""

    def __init__(self, backend: BackendName, max_cells: int) -> None:
        self._backend, self._max_cells = backend, max_cells
        self._readers = Pool("reader", _READERS, os.getpid)
        self._workers = Pool("worker", 1, partial(stages.start_backend, backend))

    async def __aenter__(self) -> Self:
        try:
            await asyncio.gather(self._readers.start(), self._workers.start())
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self._readers.stop(), self._workers.stop())

    @property
    def device(self) -> Device | None:
        """None while no worker has passed its self-check."""
        return self._workers.status

    async def run(self, submission: Submission) -> Outcome:
        started = time.perf_counter()
        try:
            job = await self._readers.call(partial(stages.read, submission, self._max_cells))
        except WorkerLost as lost:
            # Arrow aborts on some damaged footers.
            if lost.status == -signal.SIGABRT and parquet.starts(submission.upload.view()):
                raise parquet.damaged("it gave up") from None
            raise
        read = time.perf_counter()
        body, compute, write = await self._workers.call(partial(stages.compute, job, self._backend))
        queue = time.perf_counter() - read - compute - write
        seconds = {"read": read - started, "queue": queue, "compute": compute, "write": write}
        return Outcome(body, seconds)
