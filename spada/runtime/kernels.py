"""Compiling kernels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic

from spada.runtime.progress import Phase, open_phases

F = TypeVar("F", bound=Callable[..., Any])

_COMPILING = Phase("compiling (first run only)")


class _Compilations(event.Listener):  # type: ignore[misc]
    """numba tells of each function that it compiles, but not of those that it finds on disk."""

    def on_start(self, _: object) -> None:
        open_phases.append(_COMPILING)

    def on_end(self, _: object) -> None:
        if _COMPILING in open_phases:
            open_phases.remove(_COMPILING)


event.register("numba:compile", _Compilations())


def kernel(function: F) -> F:
    """Compile `function` on first use, keep the machine code on disk, and release the GIL while it runs."""
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # Neither the installation nor the user's home can be written.
        _COMPILING.name = "compiling (set NUMBA_CACHE_DIR to do this only once)"
        return numba.njit(nogil=True, error_model="numpy")(function)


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
