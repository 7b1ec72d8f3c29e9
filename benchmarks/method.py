"""How every row is measured: in turn, after a warm-up, with the answers checked."""

import statistics
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import Table
from clumpd_kernels import Array, Backend

Runs = Mapping[str, Callable[[], Any]]

OURS = "clumpd"

_LEAST_SECONDS = 1
_QUICK_SECONDS = 0.2


@dataclass(frozen=True)
class Options:
    backend: Backend
    seed: int
    scale: float
    rounds: int
    sets: Path | None = None
    """A folder of published sets."""

    def load(self, table: Table) -> Array:
        return table.load(self.seed, self.scale)

    @property
    def on_gpu(self) -> bool:
        return self.backend.name == "cuda"


@dataclass
class Row:
    work: str
    seconds: dict[str, list[float]]
    """By contestant, one time for each round."""
    check: str
    right: bool
    notes: list[str] = field(default_factory=list)

    def cells(self) -> list[str]:
        ours = self.seconds[OURS]
        peers = [
            f"{name} {statistics.median(times):.3g} s "
            f"({statistics.median(t / o for t, o in zip(times, ours, strict=True)):.1f}×)"
            for name, times in self.seconds.items()
            if name != OURS
        ]
        check = self.check if self.right else f"WRONG: {self.check}"
        time_cell = f"{statistics.median(ours):.3g} s"
        return [self.work, time_cell, "; ".join(peers), "; ".join([check, *self.notes])]


HEADER = ["Work", "clumpd", "Peers (their time ÷ ours)", "Answers"]


def markdown(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def installed(module: str) -> bool:
    return find_spec(module) is not None


def shape_of(table: Table, points: Array) -> str:
    return f"{table.kind} {len(points):,}×{points.shape[1]}"


def race(runs: Runs, options: Options) -> tuple[dict[str, list[float]], dict[str, Any], list[str]]:
    """Times, answers and notes. A peer that fails is noted and left out. Quick rows run longer."""

    def finished(name: str) -> Any:
        answer = runs[name]()
        if options.on_gpu:
            options.backend.xp.cuda.runtime.deviceSynchronize()
        return answer

    started = time.perf_counter()
    answers, notes = {OURS: finished(OURS)}, []
    for name in runs.keys() - {OURS}:
        try:
            answers[name] = finished(name)
        except Exception as error:
            notes.append(f"{name} failed with {type(error).__name__}")
    seconds: dict[str, list[float]] = {name: [] for name in runs if name in answers}
    seconds_of_a_round = time.perf_counter() - started
    while len(seconds[OURS]) < options.rounds or (
        sum(map(sum, seconds.values())) < _LEAST_SECONDS * options.scale
    ):
        for name, times in seconds.items():
            if seconds_of_a_round > _QUICK_SECONDS and not options.on_gpu:
                _settle(options.scale)
            started = time.perf_counter()
            finished(name)
            times.append(time.perf_counter() - started)
    return seconds, answers, notes


def _settle(scale: float) -> None:
    """Give each contestant the same start, whoever ran before it.

    BLAS and OpenMP threads spin for a while after a run. And a virtual machine's host may take
    back pages that have been free for a few seconds, so that whoever next needs them pays.
    """
    time.sleep(0.2 * scale)
    np.ones(round(2**27 * scale))


def peak_bytes(run: Callable[[], Any]) -> int:
    """The most that NumPy and Python held at once during a run, beyond its input."""
    tracemalloc.start()
    run()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak
