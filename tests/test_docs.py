"""The manual's examples run, and give the answers that it shows."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])


@pytest.mark.parametrize(("command", "shown"), re.findall(r"^\$ curl (.*)\n(.*)", MANUAL, re.M))
def test_a_curl_example_gives_the_answer_shown(server, command, shown):
    _, body, address = shlex.split(command)  # Older curls lack --json.
    answer = server.curl(address.removeprefix("localhost:8000"), "-d", body).decode()
    assert answer.replace('"cuda"', '"numpy"') == f"{shown}\n"


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", MANUAL, re.S))
def test_a_python_example_holds(code):
    assert "assert" in code
    exec(code, {})


def test_every_error_code_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    raised = r'(?:Unreadable|Format|InvalidInput|TooLarge|Refusal)\(\s*(?:\d+,\s*)?"(\w+)"'
    codes = set(re.findall(raised, source)) - {"disconnected"}  # Nobody is left to read that one.
    assert len(codes) > 25
    assert {code for code in codes if f"`{code}`" not in MANUAL} == set()
