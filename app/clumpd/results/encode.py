"""Results as bytes."""

import numpy as np
import orjson

from clumpd.results.models import Result


def to_json(result: Result) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    return orjson.dumps(result.with_arrays(np.ascontiguousarray), default=dict, option=options)
