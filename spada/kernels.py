"""Compiling kernels, and running them on several cores."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")


def kernel(function: F) -> F:
    """Compile `function` on first use, keep the machine code on disk, and release the GIL while it runs."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def inlined(function: F) -> F:
    """Compile `function` into the kernels that call it, which saves counting references to its arrays."""
    return numba.njit(inline="always", error_model="numpy")(function)


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_typing: Any, word: Any) -> Any:
    """Return the number of set bits in a uint64."""
    return numba.int64(numba.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def enlarged(array: Any, size: int, used: int) -> Any:
    """Return an array of `size` rows that starts with the first `used` of this one."""
    larger = np.empty((size,) + array.shape[1:], array.dtype)  # noqa: RUF005 (numba cannot unpack)
    source, target = array[:used].reshape(-1), larger.reshape(-1)
    for at in range(len(source)):  # Assigning a slice takes seconds to compile.
        target[at] = source[at]
    return larger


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
