"""Results as bytes."""

import numpy as np
import orjson

from clumpd.results.models import Part, Result


def to_json(result: Result) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    contiguous = result.with_arrays(np.ascontiguousarray)
    return orjson.dumps(contiguous, default=Part.given, option=options)
