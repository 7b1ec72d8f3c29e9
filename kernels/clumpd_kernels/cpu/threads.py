"""Cache-sized blocks of work on a thread pool. NumPy releases the GIL inside each."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

_BLOCK_CELLS = 2**17
"""The cells in a block's working arrays: about a core's own cache."""


class _Pool:
    def __init__(self) -> None:
        self.blas = ThreadpoolController().select(user_api="blas").lib_controllers
        # BLAS has already weighed the CPU affinity and OMP_NUM_THREADS.
        self.size: int = max((blas.num_threads for blas in self.blas), default=os.cpu_count() or 1)
        self.helpers = ThreadPoolExecutor(self.size, thread_name_prefix="clumpd")
        self.busy = threading.Lock()
        # Once it has seen a block this large freed, glibc keeps smaller ones for reuse. Until then
        # it hands each working array back to the kernel, and every block pays for page faults.
        np.empty(2**25 - 2**16, np.uint8)

    def map(self, work: Callable[[slice], T], blocks: list[slice]) -> list[T]:
        if len(blocks) < 2:
            return [work(block) for block in blocks]
        results: dict[int, T] = {}
        pending = iter(range(len(blocks)))

        def drain() -> None:
            try:
                for number in pending:
                    results[number] = work(blocks[number])
            finally:
                list(pending)  # After a failure, leave the other threads nothing to start.

        helpers = [self.helpers.submit(drain) for _ in range(min(self.size, len(blocks)) - 1)]
        try:
            drain()
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(blocks))]


_pool = cache(_Pool)
os.register_at_fork(after_in_child=_pool.cache_clear)


def count() -> int:
    return _pool().size


def rows_per_block(cells_per_row: int) -> int:
    return max(1, _BLOCK_CELLS // cells_per_row)


def map_blocks(work: Callable[[slice], T], length: int, step: int) -> list[T]:
    """`work` on equal slices of at most `step` items, with the results in order.

    A call made while the pool is busy, such as one from inside `work`, runs on its own thread.
    """
    pool, n = _pool(), -(-length // step)
    if n > pool.size:  # The same number for each thread, so that none idles at the end.
        n = min(n + -n % pool.size, length)
    blocks = [slice(length * k // n, length * (k + 1) // n) for k in range(n)]
    if not pool.busy.acquire(blocking=False):
        return [work(block) for block in blocks]
    # Even for one block: BLAS's own threads would spin on after it, on the cores that ours need.
    before = [blas.num_threads for blas in pool.blas]
    try:
        for blas in pool.blas:
            blas.set_num_threads(1)
        return pool.map(work, blocks)
    finally:
        for blas, n_threads in zip(pool.blas, before, strict=True):
            blas.set_num_threads(n_threads)
        pool.busy.release()
