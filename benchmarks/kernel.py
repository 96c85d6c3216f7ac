"""How fast the counting kernel reads its bitsets on one core, beside a loop that only reads."""

import time
from pathlib import Path
from unittest.mock import patch

import numba
import numpy as np

import spada
from benchmarks.common import seconds
from benchmarks.mining import zones_study
from spada.engines import blocks, listing


@numba.njit
def _read(words: np.ndarray, passes: int) -> int:
    total = np.uint64(0)
    for _ in range(passes):
        for word in range(len(words)):
            total += words[word]
    return total


def bandwidth(size: int) -> float:
    words, passes = np.ones(size // 8, np.uint64), 4_000_000_000 // size
    return size * passes / seconds(lambda: _read(words, passes))


def main(data: Path, scratch: Path) -> None:
    calls = []

    def timed(rows, slots, first_tile, starts, bitsets, counts, covers):
        started = time.perf_counter()
        listing.count_strip(rows, slots, first_tile, starts, bitsets, counts, covers)
        # A candidate reads its parent's bitset and one test's. Making the parents' is not credited.
        calls.append((2 * len(rows) * bitsets[0].nbytes, time.perf_counter() - started))

    study = zones_study(scratch)
    with patch.object(blocks, "count_strip", timed):
        for _ in range(2):
            calls.clear()
            spada.mine(study, jobs=1)
    read, taken = np.sum(calls, axis=0)
    print(f"the kernel: {read / 1e9:.0f} GB in {taken:.2f} s, {read / taken / 1e9:.0f} GB/s")
    for name, size in (("main memory", 1_000_000_000), ("the core's own cache", blocks.STRIP_BYTES)):
        rate = bandwidth(size)
        print(f"  {name}: {rate / 1e9:.0f} GB/s; the kernel is at {read / taken / rate:.0%} of that")
