"""Why a request is refused. Each has a stable code and a message that says what to do next."""

import difflib
from collections.abc import Iterable, Sequence


class ClumpdError(ValueError):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail

    def __str__(self) -> str:
        return self.detail


class Unreadable(ClumpdError):
    """The bytes are not a whole document of their format."""


class UnsupportedFormat(ClumpdError):
    """The bytes are in no format that clumpd reads."""


class InvalidInput(ClumpdError):
    """A parameter or a value cannot be clustered."""


class TooLarge(ClumpdError):
    """The request is past a limit, or past the memory at hand."""


def shortened(text: object, length: int = 60) -> str:
    text = str(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def quoted(text: object) -> str:
    return f'"{shortened(text)}"'


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, led by a space, or nothing."""
    by_lower_case = {option.lower(): option for option in known}
    near = difflib.get_close_matches(shortened(name).lower(), by_lower_case, n=1)
    return f" Did you mean {quoted(by_lower_case[near[0]])}?" if near else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
