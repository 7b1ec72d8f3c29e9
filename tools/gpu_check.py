"""Checks clumpd on a real GPU, with no network and in under ten minutes, and prints one table.

It runs the checkout on the Python that runs it; clumpd need not be installed, only what it imports.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]

SECONDS = 570
SHARES = {"tests": 3, "memcheck": 1, "racecheck": 1, "benchmarks": 4}
"""Of the time. What one part does not use goes to those after it."""

NEEDED = """
    cupy fastapi httpx numpy orjson pandas psutil pyarrow pydantic_settings pytest python_multipart
    scipy simdjson sklearn threadpoolctl uvicorn
"""
PYTEST = [sys.executable, "-m", "pytest", "--quiet", "--gpu", "-p", "no:cacheprovider"]
DEVICE = "import cupy; print(cupy.cuda.runtime.getDeviceProperties(0)['name'].decode())"


class Outcome(NamedTuple):
    verdict: str
    seconds: float
    lines: list[str]


def kernels_in(source: str) -> list[str]:
    return re.findall(r"__global__ void\s+(?:__launch_bounds__\(.*?\)\s+)?(\w+)", source)


def command_of(part: str) -> list[str]:
    if part == "tests":
        return [*PYTEST, *(["--numprocesses", "4"] if find_spec("xdist") else [])]
    if part == "benchmarks":
        return [sys.executable, "-m", "benchmarks", "--backend", "cuda", "--rounds", "2"]
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    # Only our kernels: CuPy's own would take most of the time.
    sources = "".join(path.read_text() for path in sorted(ROOT.glob("kernels/**/*.cu")))
    filters = [f"--kernel-name=kns={kernel}" for kernel in kernels_in(sources)]
    # The CUDA bindings probe for features by calls that may fail.
    options = f"--tool={part}", "--error-exitcode=1", "--report-api-errors=no"
    return [sanitizer, *options, *filters, *PYTEST, "-m", "sanitize"]


def run(command: list[str], seconds: float) -> Outcome:
    """Show a command's output as it comes, and stop it and its children when the time is up."""
    paths = [str(ROOT / "app"), str(ROOT / "kernels"), os.environ.get("PYTHONPATH", "")]
    extra = {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "PYTHONUNBUFFERED": "1"}
    started, lines = time.monotonic(), []
    try:
        process = subprocess.Popen(
            command,
            cwd=ROOT,
            env=os.environ | extra,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
    except FileNotFoundError:
        return Outcome("FAILED", 0, [f"{Path(command[0]).name} is not installed"])

    def stop() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, stop)
    timer.start()
    try:
        for line in process.stdout or []:
            print(line, end="", flush=True)
            lines.append(line.strip())
        status = process.wait()
    finally:
        timer.cancel()
        stop()
    taken = time.monotonic() - started
    verdict = "passed" if status == 0 else "OUT OF TIME" if taken >= seconds else "FAILED"
    return Outcome(verdict, taken, [line for line in lines if line])


def table(outcomes: dict[str, Outcome]) -> list[str]:
    rows = ["| Check | clumpd | Peers (their time ÷ ours) | Outcome |", "|---|---|---|---|"]
    for part, (verdict, seconds, lines) in outcomes.items():
        measured = [line for line in lines if line.startswith("| ")][2:]
        totals = [line for line in lines if re.search(r"\d+ (passed|failed)|SUMMARY", line)]
        said = totals or (lines[-1:] if verdict != "passed" and lines[-1:] != measured[-1:] else [])
        summary = "; ".join([verdict, *(line.strip("= ") for line in said[-2:])])
        rows += [f"| {part} | {seconds:.0f} s | | {summary} |", *measured]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(SHARES)}; all by default")
    parts = parser.parse_args().parts or list(SHARES)
    if unknown := set(parts) - set(SHARES):
        parser.error(f"no part {', '.join(unknown)}; the parts are {', '.join(SHARES)}")
    if missing := [module for module in NEEDED.split() if not find_spec(module)]:
        sys.exit(f"{sys.executable} lacks {', '.join(missing)}. `make test` fills .venv.")
    deadline = time.monotonic() + SECONDS
    device = subprocess.run([sys.executable, "-c", DEVICE], capture_output=True, text=True)
    if device.returncode:
        sys.exit(f"There is no usable GPU. {device.stderr.strip().splitlines()[-1]}")

    outcomes = {}
    for place, part in enumerate(parts):
        share = SHARES[part] / sum(SHARES[later] for later in parts[place:])
        outcomes[part] = run(command_of(part), (deadline - time.monotonic()) * share)
    print(f"\n{device.stdout}", *table(outcomes), sep="\n")
    sys.exit(any(outcome.verdict != "passed" for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
