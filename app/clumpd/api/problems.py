"""Every error as `application/problem+json` (RFC 9457)."""

import errno
import signal
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from clumpd.algorithms import ALGORITHMS
from clumpd.errors import ClumpdError, InvalidInput, TooLarge, Unreadable, UnsupportedFormat
from clumpd.jobs.pool import WorkerLost

MEDIA_TYPE = "application/problem+json"

_MOST_BYTES = 2000
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}
"""RFC 9110's names, which Python has only from 3.13."""
_STATUS = {Unreadable: 400, TooLarge: 413, UnsupportedFormat: 415, InvalidInput: 422}


class Problem(BaseModel):
    status: int
    title: str
    code: str
    detail: str


class Refusal(Exception):
    """An error that is about HTTP or the server, not about the table."""

    def __init__(self, status: int, code: str, detail: str, retry_after_s: int = 0) -> None:
        self.status, self.code, self.detail = status, code, detail
        self.headers = {"Retry-After": str(retry_after_s)} if retry_after_s else {}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"


def answer_errors(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return _response(_as_refusal(error))

    foreseen = Refusal, ClumpdError, HTTPException, WorkerLost, ClientDisconnect
    for kind in *foreseen, Exception:
        app.add_exception_handler(kind, answer)


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case ClumpdError():
            return Refusal(_STATUS[type(error)], error.code, error.detail)
        case HTTPException(status_code=status):
            paths = ", ".join(f"/v1/{name}" for name in ALGORITHMS)
            hint = (
                f". POST a table to one of {paths}, or see /docs." if status in (404, 405) else ""
            )
            refusal = Refusal(status, HTTPStatus(status).name.lower(), f"{error.detail}{hint}")
            refusal.headers.update(error.headers or {})
            return refusal
        case ClientDisconnect():
            return Refusal(400, "disconnected", "The client hung up.")
        case WorkerLost():
            killed = error.status == -signal.SIGKILL
            how = "was killed, perhaps for want of memory" if killed else "failed; see the log"
            return Refusal(500, "worker_lost", f"The process that had this job {how}.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return Refusal(507, "disk_full", "The server's data folder is full.")
        case _:
            return Refusal(500, "internal_error", "The server failed; its log has the cause.")


def _response(refusal: Refusal) -> Response:
    title = _TITLES.get(refusal.status) or HTTPStatus(refusal.status).phrase
    detail = refusal.detail.encode(errors="replace").decode()  # JSON can carry lone surrogates.
    while True:
        problem = Problem(status=refusal.status, title=title, code=refusal.code, detail=detail)
        if len(body := f"{problem.model_dump_json()}\n".encode()) <= _MOST_BYTES:
            return Response(body, refusal.status, refusal.headers, MEDIA_TYPE)
        detail = f"{detail[: len(detail) // 2]}…"
