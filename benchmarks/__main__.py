"""Prints one Markdown table, row by row, and fails if any of clumpd's answers is wrong."""

import argparse
import sys
from itertools import chain
from pathlib import Path

from benchmarks import density, hdbscan, hierarchy, kmeans, optima, service, shapes
from benchmarks.method import HEADER, Options, markdown
from clumpd_kernels import choose_backend

SUITES = {
    "kmeans": kmeans,
    "optima": optima,
    "dbscan": density,
    "hdbscan": hdbscan,
    "shapes": shapes,
    "linkage": hierarchy,
    "http": service,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--backend", choices=["auto", "cuda", "numpy"], default="auto")
    parser.add_argument("--seed", type=int, default=0, help="of the data")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows of each table")
    parser.add_argument("--rounds", type=int, default=3, help="the least, after a warm-up")
    parser.add_argument("--sets", type=Path, help="the folder of sets for `optima` and `shapes`")
    arguments = parser.parse_args()
    if set(arguments.suites) <= {"optima", "shapes"} and not arguments.sets:
        parser.error(f"{arguments.suites[0]} needs --sets")
    backend = choose_backend(arguments.backend)
    options = Options(backend, arguments.seed, arguments.scale, arguments.rounds, arguments.sets)

    print(f"{backend.device}; seed {options.seed}, scale {options.scale:g}\n")
    print(markdown(HEADER), markdown(["---"] * len(HEADER)), sep="\n", flush=True)
    right = True
    for row in chain.from_iterable(SUITES[name].rows(options) for name in arguments.suites):
        print(markdown(row.cells()), flush=True)
        right &= bool(row.right)
    sys.exit(0 if right else 1)


if __name__ == "__main__":
    main()
