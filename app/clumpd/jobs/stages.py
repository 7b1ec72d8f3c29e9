"""The two stages of a job, as the child processes run them."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from clumpd.algorithms import ALGORITHMS
from clumpd.algorithms.parameters import Params
from clumpd.algorithms.validation import from_text, validated
from clumpd.jobs.blobs import Blob, Parcel
from clumpd.jobs.run import run
from clumpd.results.encode import to_json
from clumpd.tables import Features, Selection, features_of, read_table
from clumpd_kernels import BackendName, choose_backend


@dataclass(frozen=True)
class Submission:
    algorithm: str
    upload: Blob
    query: list[tuple[str, str]]
    form: list[tuple[str, str]]


class Job(NamedTuple):
    algorithm: str
    features: Features
    params: Params


class Answer(NamedTuple):
    body: Blob
    compute_s: float
    write_s: float


class Device(NamedTuple):
    backend: str
    device: str


def read(submission: Submission, max_cells: int) -> Parcel[Job]:
    model = ALGORITHMS[submission.algorithm].params
    table, in_body = read_table(submission.upload.view())
    in_text = from_text(model, submission.query) + from_text(model, submission.form)
    params = validated(model, in_text + in_body)
    features = features_of(table, params.selection(), max_cells)
    return Parcel(Job(submission.algorithm, features, params))


def start_backend(name: BackendName) -> Device:
    """Choose and check the backend, and run each algorithm's example on it."""
    backend = choose_backend(name)
    for algorithm in ALGORITHMS.values():
        example = dict(algorithm.example)
        features = features_of(example.pop("data"), Selection())
        run(algorithm, features, validated(algorithm.params, example.items()), backend)
    return Device(backend.name, backend.device)


def compute(parcel: Parcel[Job], backend: BackendName) -> Answer:
    started = time.perf_counter()
    name, features, params = parcel.open()
    result = run(ALGORITHMS[name], features, params, choose_backend(backend))
    computed = time.perf_counter()
    body = Blob.of(to_json(result))
    return Answer(body, computed - started, time.perf_counter() - computed)
