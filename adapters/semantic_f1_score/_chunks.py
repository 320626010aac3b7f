"""Split samples into chunks that fit in the cache, and process the chunks on two threads."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np

from semantic_f1_score._blas import limit_blas_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# Labels per chunk. Inputs above a sixteenth of this are halved, so that both threads have work.
CHUNK_ENTRIES = 1 << 20
# A sample costs as much as this many labels, even if it has none.
_MIN_ENTRIES_PER_SAMPLE = 4
# numpy releases the GIL in long passes, but the Python code between them limits the gain.
_THREAD_COUNT = 2
# glibc raises its threshold to at most 32 MiB, including the header of the block.
_MMAP_THRESHOLD_BYTES = 31 << 20


def map_chunks(
    function: Callable[[slice], Result],
    sample_count: int,
    estimate_entries: Callable[[slice], float],
    use_threads: bool = True,
) -> Iterator[Result]:
    """Apply `function` to consecutive slices of the samples, and yield the results in order.

    `estimate_entries` returns about how many labels a slice holds.
    """
    max_entries = CHUNK_ENTRIES // 16 if use_threads else CHUNK_ENTRIES
    chunks = list(_split_rows(slice(0, sample_count), estimate_entries, max_entries))
    if len(chunks) > 1:
        _raise_mmap_threshold()
    if use_threads and len(chunks) > 1:
        return map_in_threads(function, chunks)
    return map(function, chunks)


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Return `map(function, items)`, computed on threads that stay only a few items ahead."""
    core_count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    )
    if core_count == 1:
        yield from map(function, items)
        return

    # The limit is held per item, because a consumer that raises leaves this generator suspended.
    def run_task(item: Item) -> Result:
        with limit_blas_threads():
            return function(item)

    with ThreadPoolExecutor(_THREAD_COUNT) as executor:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(executor.submit(run_task, item))
            if len(pending) > _THREAD_COUNT:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


@cache
def _raise_mmap_threshold() -> None:
    """Allocate and free one large block, so that glibc reuses the memory of each chunk.

    glibc otherwise returns that memory to the system after each chunk, and the page faults of the
    next take as long as matching. Freeing a block raises its thresholds to the size of that block:
    see M_MMAP_THRESHOLD in mallopt(3). The block is never written, so it uses no memory.
    """
    np.empty(_MMAP_THRESHOLD_BYTES, np.uint8)


def _split_rows(
    rows: slice, estimate_entries: Callable[[slice], float], max_entries: int
) -> Iterator[slice]:
    """Halve `rows` if it exceeds `max_entries`, and the halves until they fit in a chunk."""
    row_count = rows.stop - rows.start
    entry_count = max(estimate_entries(rows), _MIN_ENTRIES_PER_SAMPLE * row_count)
    if row_count < 2 or entry_count <= max_entries:
        yield rows
        return
    middle = (rows.start + rows.stop) // 2
    yield from _split_rows(slice(rows.start, middle), estimate_entries, CHUNK_ENTRIES)
    yield from _split_rows(slice(middle, rows.stop), estimate_entries, CHUNK_ENTRIES)
