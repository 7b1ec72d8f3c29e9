"""`POST /v1/<algorithm>`, for each algorithm in the registry."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from clumpd.algorithms import ALGORITHMS
from clumpd.api import access, openapi
from clumpd.api.problems import Refusal
from clumpd.api.settings import Settings
from clumpd.api.uploads import receive_submission
from clumpd.jobs.blobs import INLINE_BYTES
from clumpd.jobs.local import LocalJobs, Outcome
from clumpd.jobs.stages import Submission


def clustering_routes(settings: Settings, jobs: LocalJobs) -> APIRouter:
    router = APIRouter(
        prefix="/v1", tags=["clustering"], dependencies=[Depends(access.guard(settings))]
    )
    clustering = _Clustering(settings, jobs)
    for name, algorithm in ALGORITHMS.items():
        router.post(f"/{name}", **openapi.operation(algorithm))(clustering.endpoint(name))
    return router


class _Clustering:
    def __init__(self, settings: Settings, jobs: LocalJobs) -> None:
        self._settings, self._jobs = settings, jobs
        self._in_flight = 0

    def endpoint(self, algorithm: str) -> Callable[[Request], Awaitable[Response]]:
        async def cluster(request: Request) -> Response:
            with self._admitted():
                started, limit = time.perf_counter(), self._settings.max_upload_bytes
                submission = await receive_submission(request, algorithm, limit)
                upload_s = time.perf_counter() - started
                outcome = await self._run(submission, request)
            outcome.seconds["read"] += upload_s
            return _response(outcome)

        return cluster

    @contextmanager
    def _admitted(self) -> Iterator[None]:
        if self._in_flight > self._settings.max_queue:
            raise Refusal(429, "queue_full", "The queue is full. Try again.", retry_after_s=1)
        self._in_flight += 1
        try:
            yield
        except asyncio.CancelledError:  # uvicorn's time for a graceful shutdown is up.
            detail = "The server is stopping. Send the request again."
            raise Refusal(503, "shutting_down", detail, retry_after_s=1) from None
        finally:
            self._in_flight -= 1

    async def _run(self, submission: Submission, request: Request) -> Outcome:
        """The job's outcome, unless the time runs out or the client hangs up first."""
        seconds = self._settings.job_timeout_s
        job = asyncio.create_task(self._jobs.run(submission))
        hang_up = asyncio.ensure_future(request.receive())
        try:
            done, _ = await asyncio.wait(
                [job, hang_up], timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
            if job in done:
                return job.result()
            if done:
                raise ClientDisconnect
            raise Refusal(504, "timeout", f"The job was stopped after {seconds:g} s, the limit.")
        finally:
            job.cancel()
            hang_up.cancel()
            del job  # Its error's traceback holds this frame, and with it the upload.
            done = set()


def _response(outcome: Outcome) -> Response:
    body = outcome.body.view()
    timings = (f"{stage};dur={seconds * 1000:.1f}" for stage, seconds in outcome.seconds.items())
    headers = {"Server-Timing": ", ".join(timings), "Content-Length": str(len(body))}
    if len(body) <= INLINE_BYTES:
        return Response(body, headers=headers, media_type="application/json")

    async def pieces() -> AsyncIterator[memoryview]:
        for start in range(0, len(body), INLINE_BYTES):
            yield body[start : start + INLINE_BYTES]

    return StreamingResponse(pieces(), headers=headers, media_type="application/json")
