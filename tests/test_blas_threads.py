"""BLAS has one thread while worker threads run, and its former number afterwards."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import pytest
from threadpoolctl import ThreadpoolController

from semantic_f1_score._blas import limit_blas_threads
from semantic_f1_score._chunks import map_in_threads

TIMEOUT = 30


def call_in_new_thread(function):
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(function).result()


@pytest.fixture
def get_thread_count():
    """Set BLAS to three threads, and yield a function that returns the lowest current count."""
    libraries = ThreadpoolController().select(user_api="blas")
    if not libraries.info():
        pytest.skip("threadpoolctl cannot control this BLAS")
    # While the thread that set a limit is alive, threadpoolctl ignores those of other threads.
    limiter = call_in_new_thread(partial(libraries.limit, limits=3))
    yield lambda: min(library["num_threads"] for library in libraries.info())
    call_in_new_thread(limiter.restore_original_limits)


@pytest.fixture
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)


@pytest.mark.usefixtures("_two_cores")
def test_map_in_threads_limits_blas_only_during_tasks(get_thread_count):
    assert list(map_in_threads(lambda _: get_thread_count(), [0])) == [1]
    assert get_thread_count() == 3


@pytest.mark.usefixtures("_two_cores")
def test_map_in_threads_restores_blas_after_error(get_thread_count):
    with pytest.raises(ZeroDivisionError):
        list(map_in_threads(lambda divisor: 1 / divisor, [1, 0, 2]))

    assert get_thread_count() == 3


def test_limit_is_restored_if_first_of_two_threads_exits_first(get_thread_count):
    second_entered = Event()
    first_exited = Event()

    def exit_after_first_thread():
        with limit_blas_threads():
            second_entered.set()
            assert first_exited.wait(TIMEOUT)

    with ThreadPoolExecutor(1) as executor:
        with limit_blas_threads():
            future = executor.submit(exit_after_first_thread)
            assert second_entered.wait(TIMEOUT)
            assert get_thread_count() == 1
        first_exited.set()
        future.result()

    assert get_thread_count() == 3


@pytest.mark.usefixtures("_two_cores")
def test_limit_is_restored_after_concurrent_calls(get_thread_count):
    def run_tasks(_):
        return list(map_in_threads(time.sleep, [0.001] * 20))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(run_tasks, range(8)))

    assert get_thread_count() == 3
