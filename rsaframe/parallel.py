"""Threads for NumPy and LIBSVM, both of which release the GIL.

Nested calls of `thread_map` divide the cores between them, and BLAS runs on one thread beneath them. So cores
are never oversubscribed, and no sum depends on their number. Workers are daemons, so that Ctrl-C returns at once even
while LIBSVM is busy; `concurrent.futures` would wait for them.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()


class _Abandoned(BaseException):
    """Unwinds a worker whose caller has stopped waiting."""


def cores() -> int:
    """The number of threads to use: `OMP_NUM_THREADS`, which joblib and Ray set for their workers, or every core."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(limit))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_worker() -> bool:
    """Whether the caller is one of several tasks that run side by side."""
    return hasattr(_worker, "abandoned")


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings its own BLAS, which must be loaded to be found)

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    if in_worker():
        yield
    else:
        with _libraries().limit(limits=1, user_api="blas"):
            yield


def thread_map(function: Callable[[T], R], items: Iterable[T], *, at_once: int | None = None) -> list[R]:
    """`[function(item) for item in items]` on every core; cores that it leaves idle go to the maps inside it."""
    tasks, share = list(items), getattr(_worker, "share", None) or cores()
    threads = min(share, len(tasks), at_once or share)
    with single_threaded_blas():
        if threads > 1:
            return _on_threads(function, tasks, threads, share // threads)
        results = []
        for task in tasks:
            _unwind_if_abandoned()
            results.append(function(task))
        return results


def interruptibly(function: Callable[[], R]) -> R:
    """Make a long call into C while Ctrl-C still works."""
    return function() if in_worker() else _on_threads(lambda _: function(), [None], 1, 1)[0]


def _unwind_if_abandoned() -> None:
    if in_worker() and any(event.is_set() for event in _worker.abandoned):
        raise _Abandoned


def _on_threads(function: Callable[[T], R], tasks: list[T], threads: int, share: int) -> list[R]:
    results: dict[int, R] = {}
    errors: list[BaseException] = []
    queue = iter(list(enumerate(tasks)))
    abandoned, above = threading.Event(), getattr(_worker, "abandoned", ())

    def work() -> None:
        _worker.abandoned, _worker.share = (*above, abandoned), share
        try:
            for index, task in queue:
                _unwind_if_abandoned()
                results[index] = function(task)
        except BaseException as error:
            errors.append(error)
            abandoned.set()

    workers = [threading.Thread(target=copy_context().run, args=[work], daemon=True) for _ in range(threads)]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    finally:
        abandoned.set()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(tasks))]
