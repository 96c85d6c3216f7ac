"""Running kernels on several cores."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from typing import Any, TypeVar

import threadpoolctl

from spada.runtime.stopping import checkpoint, stoppable

T = TypeVar("T")
R = TypeVar("R")


def ahead(futures: Iterable[T], most: int) -> Iterator[T]:
    """Yield each future once `most` later ones have been started, or all have."""
    waiting: deque[T] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > most:
            yield waiting.popleft()
    yield from waiting


def _unless_stopped(function: Callable[[T], R], item: T) -> R:
    checkpoint()
    return function(item)


class Threads:
    """A pool of `jobs` threads; by default, one for each core that this process may use.

    When its `with` block fails, the tasks under way end at their next checkpoint.
    """

    def __init__(self, jobs: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.jobs = min(jobs or cores, 8 * cores)
        self._pool = ThreadPoolExecutor(self.jobs)

    def __enter__(self) -> Threads:
        self._held = ExitStack()
        self._held.callback(self._pool.shutdown, cancel_futures=True)
        self._held.enter_context(stoppable())
        return self

    def __exit__(self, *failure: Any) -> None:
        self._held.__exit__(*failure)

    def submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        return self._pool.submit(copy_context().run, _unless_stopped, function, item)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        items = list(items)
        if min(self.jobs, len(items)) < 2:
            return [_unless_stopped(function, item) for item in items]
        futures = [self.submit(function, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def stream(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Like `map`, but only a few results wait in memory at a time."""
        futures = (self.submit(function, item) for item in items)
        return (future.result() for future in ahead(futures, self.jobs))

    def over(self, size: int, function: Callable[[slice], R], *, grain: int) -> list[R]:
        """Call `function` on slices that partition range(size). Less than `grain` is not worth a thread."""
        parts = max(1, min(4 * self.jobs, size // max(grain, 1)))
        return self.map(function, (slice(size * n // parts, size * (n + 1) // parts) for n in range(parts)))


def small_matrices() -> AbstractContextManager[object]:
    """Keep BLAS to one thread in a block. On many small matrices its own threads only get in the way of ours."""
    return threadpoolctl.threadpool_limits(1, "blas")
