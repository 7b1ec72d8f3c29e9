"""The life of a child process: run each call that comes down the pipe, and answer it."""

import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from multiprocessing.connection import Connection

from clumpd.errors import ClumpdError, TooLarge
from clumpd.jobs.blobs import receive, send
from clumpd.logs import configure_logging
from clumpd_kernels import BackendUnavailable

_log = logging.getLogger("clumpd")


def serve_calls(connection: Connection, temporary_folder: str) -> None:
    """An unforeseen error ends the process: it may have poisoned a CUDA context."""
    configure_logging()
    tempfile.tempdir = temporary_folder
    for stop in signal.SIGINT, signal.SIGTERM:  # The server decides, once it has answered.
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        while True:
            send(connection, _outcome(connection))
    except (EOFError, ConnectionError):
        pass
    except Exception:
        _log.exception("A job failed.")


def _outcome(connection: Connection) -> object:
    call = receive(connection)
    try:
        return call()
    except (ClumpdError, BackendUnavailable, OSError) as error:
        return error
    except MemoryError:
        return TooLarge("not_enough_memory", "Memory ran out. Send fewer rows or columns.")


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
