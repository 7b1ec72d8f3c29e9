"""The OpenAPI description of routes that read their own bodies."""

from http import HTTPStatus
from typing import Any

from clumpd.algorithms.base import Algorithm
from clumpd.api.problems import MEDIA_TYPE, Problem

_NUMBERS = {"type": "array", "items": {"type": "number"}}
_ROW = {"type": "array", "items": {"type": ["number", "null", "boolean", "string"]}}
_DATA = {
    "description": "The rows. Features must be numbers. A flat array is one column.",
    "anyOf": [{"type": "array", "items": _ROW}, _NUMBERS],
}
_FILE = {"type": "string", "format": "binary", "description": "A Parquet or JSON file."}


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        status: {"description": HTTPStatus(status).phrase, "content": content}
        for status in statuses
    }


def operation(algorithm: Algorithm[Any, Any]) -> dict[str, Any]:
    """The keyword arguments of an algorithm's route."""
    schema = algorithm.params.model_json_schema()
    request = {
        **schema,
        "properties": {"data": _DATA, **schema["properties"]},
        "required": ["data", *schema.get("required", [])],
    }
    form = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
    content = {
        "application/json": {"schema": request, "example": algorithm.example},
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": _FILE},
    }
    return {
        "operation_id": algorithm.name,
        "summary": algorithm.summary,
        "description": "Each parameter may be in the query, in the JSON body, or a form field.",
        "response_model": algorithm.result,
        "responses": problem_responses(400, 401, 403, 408, 413, 415, 422, 429, 504),
        "openapi_extra": {
            "parameters": [_in_query(*item) for item in schema["properties"].items()],
            "requestBody": {"required": True, "content": content},
        },
    }


def _in_query(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """With no default: the pages would send it, and it would clash with a value in the body."""
    forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
    plain = forms[0] if len(forms) == 1 else {"anyOf": forms}
    kept = {key: plain[key] for key in plain.keys() - {"default", "description", "title", "const"}}
    shown = str(schema.get("default")).lower()
    default = "" if schema.get("default") is None else f" Default: `{shown}`."
    description = schema["description"] + default
    return {
        "name": name,
        "in": "query",
        "description": description,
        "schema": dict(sorted(kept.items())),
    }
