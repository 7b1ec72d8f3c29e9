"""Bytes on their way between processes.

Small ones travel in the message. Large ones lie in a file with no name, whose descriptor travels
and is memory-mapped: they are not copied, need no /dev/shm, and leave nothing behind after a crash.
"""

import io
import mmap
import os
import pickle
import tempfile
import weakref
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Any, Generic, Self, TypeVar

T = TypeVar("T")

INLINE_BYTES = 2**20


class _Descriptor:
    def __init__(self, number: int) -> None:
        self.number = number
        weakref.finalize(self, os.close, number)


class Blob:
    def __init__(self, content: bytes | _Descriptor) -> None:
        self._content = content

    @classmethod
    def of(cls, content: bytes | memoryview) -> Self:
        if len(content) <= INLINE_BYTES:
            return cls(bytes(content))
        with tempfile.TemporaryFile() as file:
            file.write(content)
            return cls.of_file(file)

    @classmethod
    def of_file(cls, file: IO[bytes]) -> Self:
        """The file's content, which outlives its closing."""
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        file.flush()
        return cls(file.read() if size <= INLINE_BYTES else _Descriptor(os.dup(file.fileno())))

    def view(self) -> memoryview:
        if isinstance(self._content, bytes):
            return memoryview(self._content)
        return memoryview(mmap.mmap(self._content.number, 0, access=mmap.ACCESS_READ))


class Parcel(Generic[T]):
    """An object that passes through the API process unopened, with its arrays as blobs."""

    def __init__(self, value: T) -> None:
        buffers: list[pickle.PickleBuffer] = []
        self._pickled = Blob.of(pickle.dumps(value, protocol=5, buffer_callback=buffers.append))
        self._buffers = [Blob.of(buffer.raw()) for buffer in buffers]

    def open(self) -> T:
        value: T = pickle.loads(self._pickled.view(), buffers=[b.view() for b in self._buffers])
        return value


class _Packer(pickle.Pickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, protocol=5)
        self.descriptors: list[int] = []

    def persistent_id(self, obj: Any) -> str | None:
        if not isinstance(obj, _Descriptor):
            return None
        self.descriptors.append(obj.number)
        return "follows"


class _Unpacker(pickle.Unpickler):
    def __init__(self, connection: Connection) -> None:
        super().__init__(io.BytesIO(connection.recv_bytes()))
        self._connection = connection

    def persistent_load(self, pid: Any) -> _Descriptor:
        return _Descriptor(recv_handle(self._connection))


def send(connection: Connection, message: object) -> None:
    packer = _Packer(pickled := io.BytesIO())
    packer.dump(message)
    connection.send_bytes(pickled.getbuffer())
    for descriptor in packer.descriptors:
        send_handle(connection, descriptor, None)


def receive(connection: Connection) -> Any:
    return _Unpacker(connection).load()
