"""Running kernels on several cores."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Threads:
    """A pool of `jobs` threads; by default, one for each core that this process may use."""

    def __init__(self, jobs: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.jobs = min(jobs or cores, 8 * cores)
        self._pool = ThreadPoolExecutor(self.jobs)

    def __enter__(self) -> Threads:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        items = list(items)
        return list((self._pool.map if min(self.jobs, len(items)) > 1 else map)(function, items))

    def stream(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Like `map`, but only a few results wait in memory at a time."""
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(self._pool.submit(function, item))
            if len(waiting) > self.jobs:
                yield waiting.popleft().result()
        for future in waiting:
            yield future.result()

    def over(self, size: int, function: Callable[[slice], R], *, grain: int) -> list[R]:
        """Call `function` on slices that partition range(size). Less than `grain` is not worth a thread."""
        parts = max(1, min(4 * self.jobs, size // max(grain, 1)))
        return self.map(function, (slice(size * n // parts, size * (n + 1) // parts) for n in range(parts)))
