"""Receiving a request's bytes. Nothing here looks inside the table."""

import asyncio
from tempfile import SpooledTemporaryFile

from fastapi import Request
from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.types import Message

from clumpd.api.problems import Refusal
from clumpd.errors import InvalidInput, TooLarge, quoted
from clumpd.jobs.blobs import INLINE_BYTES, Blob
from clumpd.jobs.stages import Submission

_SILENCE_S = 60
"""An upload that sends nothing for this long gives up its place in the queue."""

_TAIL_BYTES = 1024

_HOW_TO_SEND = 'Send it as "data" in a JSON body, as the form part "file", or as the whole body.'


async def receive_submission(request: Request, algorithm: str, max_bytes: int) -> Submission:
    """curl calls a raw body a form, so only a multipart body is taken for one."""
    body = _Body(request, max_bytes)
    limited = Request(request.scope, body.receive)
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() == b"multipart/form-data":
        upload, form = await _receive_form(limited)
        if b"--%b--" % options[b"boundary"] not in body.tail:  # The parser drops an open part.
            raise Refusal(400, "bad_request", "The form is cut short: it has no closing boundary.")
    else:
        upload, form = await _receive_body(limited), []
    if not upload.view():
        raise InvalidInput("no_table", f"The table is empty or missing. {_HOW_TO_SEND}")
    return Submission(algorithm, upload, request.query_params.multi_items(), form)


class _Body:
    """A request's messages, held to the limits."""

    def __init__(self, request: Request, max_bytes: int) -> None:
        self._request, self._max_bytes = request, max_bytes
        self._received = 0
        self.tail = b""
        self._check(int(request.headers.get("content-length", 0)))

    async def receive(self) -> Message:
        try:
            async with asyncio.timeout(_SILENCE_S):
                message = await self._request.receive()
        except TimeoutError:
            raise Refusal(408, "upload_stalled", f"Nothing came for {_SILENCE_S} s.") from None
        piece = message.get("body", b"")
        self._received += len(piece)
        self._check(self._received)
        self.tail = (self.tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return message

    def _check(self, n_bytes: int) -> None:
        if n_bytes > self._max_bytes:
            detail = f"The upload is over the limit, {self._max_bytes:,} bytes."
            raise TooLarge("upload_too_large", detail)


async def _receive_body(request: Request) -> Blob:
    with SpooledTemporaryFile(INLINE_BYTES) as file:
        async for piece in request.stream():
            file.write(piece)
        return Blob.of_file(file)


async def _receive_form(request: Request) -> tuple[Blob, list[tuple[str, str]]]:
    tables, fields = [], []
    async with request.form() as form:
        for name, part in form.multi_items():
            if name == "file" and isinstance(part, UploadFile):
                tables.append(Blob.of_file(part.file))
            elif name == "file" or isinstance(part, UploadFile):
                raise InvalidInput(
                    "no_table",
                    f"The form part {quoted(name)} is {'not ' if name == 'file' else ''}a file. "
                    'The table goes in a file part named "file", like -F file=@table.parquet.',
                )
            else:
                fields.append((name, part))
    if len(tables) > 1:
        raise InvalidInput("conflicting_parameter", 'There are two parts "file". Send one table.')
    return tables[0] if tables else Blob(b""), fields
