"""JSON: rows alone, or a request with the rows as `data`."""

import json
import re
from collections.abc import Iterable, Sized
from typing import Any, cast

import numpy as np
import simdjson

from clumpd.errors import InvalidInput, Unreadable, listed
from clumpd_kernels import Array

OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")

_COUNT_BYTES = 2**20


class _NotPlain(ValueError):
    pass


class _Object(dict[str, Any]):
    """A JSON object that remembers repeated keys."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def read(content: memoryview) -> tuple[Any, list[tuple[str, Any]]]:
    """Plain rows of numbers go straight into an array.

    simdjson does not say where anything else goes wrong, so that is read as Python lists.
    """
    try:
        return _read_plain(content)
    except (ValueError, TypeError, KeyError, RuntimeError):
        pass
    return _read_any(content)


def _read_plain(content: memoryview) -> tuple[Array, list[tuple[str, Any]]]:
    rows: Any = simdjson.Parser().parse(content)
    parameters = []
    if isinstance(rows, simdjson.Object):
        names = list(rows.keys())
        if len(set(names)) < len(names):
            raise _NotPlain
        parameters = [(name, _python(rows[name])) for name in names if name != "data"]
        rows = rows["data"]
    if not isinstance(rows, simdjson.Array):
        raise _NotPlain
    values: Array = np.frombuffer(rows.as_buffer(of_type="d"))
    # `as_buffer` flattens whatever it is given, so lengths and brackets must confirm the shape.
    n_lists = _count_brackets(content) - sum(_count_lists(value) for _, value in parameters)
    if n_lists > 1:
        lengths = np.fromiter(map(len, cast(Iterable[Sized], rows)), np.int64)
        if n_lists != len(lengths) + 1 or lengths.min() != lengths.max():
            raise _NotPlain
        values = values.reshape(len(lengths), lengths[0])
    return values, parameters


def _python(value: Any) -> Any:
    if isinstance(value, simdjson.Object):
        return value.as_dict()
    return value.as_list() if isinstance(value, simdjson.Array) else value


def _count_lists(value: Any) -> int:
    if not isinstance(value, list):
        return 0
    return 1 + (sum(map(_count_lists, value)) if list in map(type, value) else 0)


def _count_brackets(content: memoryview) -> int:
    octets = np.frombuffer(content, np.uint8)
    blocks = (octets[start : start + _COUNT_BYTES] for start in range(0, len(octets), _COUNT_BYTES))
    return sum(int(np.count_nonzero(block == ord("["))) for block in blocks)


def _read_any(content: memoryview) -> tuple[Any, list[tuple[str, Any]]]:
    try:
        document = json.loads(bytes(content), object_pairs_hook=_Object)
    except ValueError as error:
        raise Unreadable("invalid_json", f"The JSON is not valid. {error}.") from None
    except RecursionError:
        raise Unreadable("invalid_json", "The JSON is nested too deeply for a table.") from None
    if not isinstance(document, _Object):
        return document, []
    tables = [value for name, value in document.pairs if name == "data"]
    if not tables:
        keys = f" Its keys are {listed(list(document))}." if document else ""
        raise InvalidInput("no_table", f'The JSON object has no "data" with the rows.{keys}')
    if any(table != tables[0] for table in tables[1:]):
        raise InvalidInput("conflicting_parameter", '"data" is given twice. Give it once.')
    if not isinstance(tables[0], list):
        raise InvalidInput(
            "not_a_table", '"data" should be an array of rows, like [[1, 2], [3, 4]].'
        )
    return tables[0], [(name, value) for name, value in document.pairs if name != "data"]
