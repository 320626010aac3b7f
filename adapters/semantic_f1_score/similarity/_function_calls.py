"""Call a similarity function once for each pair, in sequence or concurrently."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import pairwise, starmap
from numbers import Real
from typing import Any

import numpy as np
from attrs import Factory, define, frozen

from semantic_f1_core.arrays import Array, Floats, Ints, iter_chunk_slices
from semantic_f1_score._checks import format_value, to_list
from semantic_f1_score._labels import to_python_scalar
from semantic_f1_score._libraries import add_progress_bar
from semantic_f1_score.similarity._matrix import ROUNDING_TOLERANCE
from semantic_f1_score.similarity._pair_cache import MemoryCache, PersistentCache

# A smaller factor wastes fewer calls after an invalid result, but slows down a cheap function.
_BATCH_GROWTH = 4


@define
class _Task:
    """Label pairs that are evaluated, stored and validated together.

    Attributes
    ----------
    indices : ndarray of shape (n_pairs,)
        Index of each pair among those that were requested.
    pair_keys : ndarray of shape (n_pairs,)
        Key of each pair in the `MemoryCache`.
    true_labels, pred_labels : list
        The arguments of the function.
    results : list
        What the function has returned so far, for the first pairs.
    """

    indices: Ints
    pair_keys: Ints
    true_labels: list[Any]
    pred_labels: list[Any]
    results: list[Any] = Factory(list)


@frozen(eq=False, kw_only=True)
class CachedFunction:
    """A function of two labels, with the caches of its results. Thread-safe.

    Worker threads only call `function`. The thread that requests the pairs uses the caches.

    Attributes
    ----------
    function : callable
        The `f` of `from_function`.
    batch_size : int or None
        Maximum number of pairs per call, or None if `function` takes a single pair.
    max_workers : int
        Maximum number of concurrent calls. With 1, the requesting thread makes the calls.
    progress : bool
        Whether to show a progress bar.
    persistent_cache : PersistentCache or None
        The user's mapping.
    memory_cache : MemoryCache
        All results of this process.
    """

    function: Callable[[Any, Any], object]
    batch_size: int | None
    max_workers: int
    progress: bool
    persistent_cache: PersistentCache | None
    memory_cache: MemoryCache = Factory(MemoryCache)

    def compute_similarities(
        self, pair_keys: Ints, true_labels: Array, pred_labels: Array
    ) -> Floats:
        """Return the similarity of each distinct pair, calling the function for uncached ones.

        All three arguments and the result have shape (n_pairs,).
        """
        values = self.memory_cache.get_values(pair_keys)
        missing = np.flatnonzero(np.isnan(values))
        if len(missing) and self.persistent_cache is not None:
            cache = self.persistent_cache
            keys = cache.make_keys(true_labels[missing].tolist(), pred_labels[missing].tolist())
            values[missing] = _to_similarities_or_nan(cache.read_values(keys))
            stored = missing[~np.isnan(values[missing])]
            self.memory_cache.store_values(pair_keys[stored], values[stored])
            missing = missing[np.isnan(values[missing])]

        # A further pass is needed only for pairs that another thread claimed and failed to compute.
        while len(missing):
            tasks = self._iter_claimed_tasks(missing, pair_keys, true_labels, pred_labels)
            self._run_tasks(tasks, values)
            missing = missing[np.isnan(values[missing])]
            if len(missing):
                values[missing] = self.memory_cache.wait_for_values(pair_keys[missing])
                missing = missing[np.isnan(values[missing])]
        return values

    def _iter_claimed_tasks(
        self, missing: Ints, pair_keys: Ints, true_labels: Array, pred_labels: Array
    ) -> Iterator[_Task]:
        """Yield tasks for the pairs at `missing`, and claim each only when it is about to run."""
        batches = self._split_into_batches(len(missing))
        for batch in add_progress_bar(batches, self.progress, "calls", len(batches)):
            indices, keys = self.memory_cache.claim_pairs(pair_keys, missing[batch])
            if len(indices):
                yield _Task(
                    indices, keys, true_labels[indices].tolist(), pred_labels[indices].tolist()
                )

    def _split_into_batches(self, n_pairs: int) -> list[slice]:
        """Return the slice of the pairs of each task."""
        if self.batch_size:
            return list(iter_chunk_slices(n_pairs, self.batch_size))
        if self.progress or self.max_workers > 1 or self.persistent_cache is not None:
            # The calls are slow, so each is scheduled, shown and stored separately.
            return list(iter_chunk_slices(n_pairs, 1))
        # The size grows from 1, so that an invalid result is detected after few further calls.
        boundaries = [0, 1]
        while boundaries[-1] < n_pairs:
            boundaries.append(boundaries[-1] * _BATCH_GROWTH)
        return list(starmap(slice, pairwise(boundaries)))

    def _run_tasks(self, tasks: Iterable[_Task], output: Floats) -> None:
        """Run `tasks`, and write their similarities to `output`."""
        try:
            if self.max_workers == 1:
                self._run_in_sequence(tasks, output)
            else:
                self._run_concurrently(tasks, output)
        finally:
            self.memory_cache.release_claims()

    def _run_in_sequence(self, tasks: Iterable[_Task], output: Floats) -> None:
        """Run each task in this thread."""
        for task in tasks:
            try:
                self._call_function(task)
            finally:
                values = self._store_results(task)
            output[task.indices] = _check_results(task, values)

    def _run_concurrently(self, tasks: Iterable[_Task], output: Floats) -> None:
        """Run the tasks in worker threads. After an error or an interrupt, start no further one."""
        running: dict[Future[None], _Task] = {}
        executor = ThreadPoolExecutor(self.max_workers)
        try:
            for task in tasks:
                running[executor.submit(self._call_function, task)] = task
                if len(running) == self.max_workers:
                    self._collect_finished_tasks(running, output)
            while running:
                self._collect_finished_tasks(running, output)
        finally:
            # The calls that have started are paid for, so their results are awaited and stored.
            executor.shutdown()
            for task in running.values():
                self._store_results(task)

    def _collect_finished_tasks(self, running: dict[Future[None], _Task], output: Floats) -> None:
        """Wait for at least one task, and store, validate and remove all that have finished."""
        finished, _ = wait(running, return_when=FIRST_COMPLETED)
        for future in finished:
            values = self._store_results(running[future])
            task = running.pop(future)
            future.result()
            output[task.indices] = _check_results(task, values)

    def _call_function(self, task: _Task) -> None:
        """Append the results of the function to `task`. An error keeps the earlier results."""
        if not self.batch_size:
            task.results.extend(map(self.function, task.true_labels, task.pred_labels))
            return
        # The function gets copies, which it may modify.
        results = to_list(self.function(task.true_labels[:], task.pred_labels[:]), "f(...)")
        if len(results) != len(task.pair_keys):
            raise ValueError(
                f"`f` must return one value for each of {len(task.pair_keys)} pairs, got "
                f"{len(results)} values."
            )
        task.results = results

    def _store_results(self, task: _Task) -> Floats:
        """Cache the valid results of `task`, and return all, with NaN for invalid ones."""
        values = _to_similarities_or_nan(task.results)
        self.memory_cache.store_values(task.pair_keys, values)
        if self.persistent_cache is not None:
            keys = self.persistent_cache.make_keys(task.true_labels, task.pred_labels)
            self.persistent_cache.write_values(keys, values)
        return values


def _check_results(task: _Task, values: Floats) -> Floats:
    """Return `values` if each pair of `task` has a result that is a similarity."""
    if len(values) < len(task.pair_keys):  # `map` takes this error for the end of its input.
        raise ValueError("`f` raised StopIteration. Expected a number from 0 to 1 for each pair.")
    is_invalid = np.isnan(values)
    index = is_invalid.argmax()
    if is_invalid[index]:
        labels = task.true_labels[index], task.pred_labels[index]
        arguments = ", ".join(map(format_value, labels))
        raise ValueError(
            f"`f({arguments})` is {format_value(task.results[index])}, but a similarity is a "
            "number from 0 to 1. Convert or clip the result in the function passed to "
            "`from_function`."
        )
    return values


def _to_similarities_or_nan(results: list[Any]) -> Floats:
    """Return `results` as floats, with NaN for each that is not a number from 0 to 1."""
    if not set(map(type, results)) <= {float, int}:
        results = [
            result if isinstance(result, Real) else np.nan
            for result in map(to_python_scalar, results)
        ]
    values = np.array(results, float)
    is_in_range = np.abs(values - 0.5) <= 0.5 + ROUNDING_TOLERANCE
    return np.where(is_in_range, values.clip(0, 1), np.nan)
