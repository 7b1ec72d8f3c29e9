"""Receiving a request's bytes. Nothing here looks inside the table."""

import asyncio
from tempfile import SpooledTemporaryFile

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.types import Message

from clumpd.api.problems import Refusal
from clumpd.errors import InvalidInput, TooLarge, quoted
from clumpd.jobs.blobs import INLINE_BYTES, Blob
from clumpd.jobs.stages import Submission

_SILENCE_S = 60
"""An upload that sends nothing for this long gives up its place in the queue."""

_HOW_TO_SEND = 'Send it as "data" in a JSON body, as the form part "file", or as the whole body.'


async def receive_submission(request: Request, algorithm: str, max_bytes: int) -> Submission:
    """curl calls a raw body a form, so only a multipart body is taken for one."""
    limited = _limited(request, max_bytes)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        upload, form = await _receive_form(limited)
    else:
        upload, form = await _receive_body(limited), []
    if not upload.view():
        raise InvalidInput("no_table", f"The table is empty or missing. {_HOW_TO_SEND}")
    return Submission(algorithm, upload, request.query_params.multi_items(), form)


def _limited(request: Request, max_bytes: int) -> Request:
    def check(n_bytes: int) -> None:
        if n_bytes > max_bytes:
            raise TooLarge(
                "upload_too_large", f"The upload is over the limit, {max_bytes:,} bytes."
            )

    check(int(request.headers.get("content-length", 0)))
    received = 0

    async def receive() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(_SILENCE_S):
                message = await request.receive()
        except TimeoutError:
            raise Refusal(408, "upload_stalled", f"Nothing came for {_SILENCE_S} s.") from None
        received += len(message.get("body", b""))
        check(received)
        return message

    return Request(request.scope, receive)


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
