"""Limit BLAS to one thread while worker threads run, so that they do not compete for cores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_LIMIT_LOCK = Lock()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread in the `with` block, unless another thread already does so.

    The limit is a setting of the process, and threadpoolctl lets only the thread that set it
    restore it. A second thread must not set it too, because it would restore the limit of 1.
    """
    if not _LIMIT_LOCK.acquire(blocking=False):
        yield
        return
    try:
        with _find_blas_libraries().limit(limits=1):
            yield
    finally:
        _LIMIT_LOCK.release()


@cache
def _find_blas_libraries() -> ThreadpoolController:
    """Return the loaded BLAS libraries, which include numpy's. The search takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
