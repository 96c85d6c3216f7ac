"""Sequential patterns from Python lists in a warm process, beside the prefixspan package, and as a command."""

import math
import time
from fractions import Fraction
from pathlib import Path

from prefixspan import PrefixSpan

import spada
from benchmarks.common import SPADA, cost, seconds

CASES = [("SIGN", "0.4"), ("SIGN", "0.2"), ("BMS1", "0.001"), ("BMS1", "0.00065")]


def measure(path: Path, support: str) -> None:
    lists = [list(map(int, line.split())) for line in path.read_text().splitlines()]
    started = time.perf_counter()
    theirs = PrefixSpan(lists).frequent(math.ceil(Fraction(support) * len(lists)))
    peer = time.perf_counter() - started
    found = spada.sequences(lists, support)
    if {p.elements: p.count for p in found} != {tuple(zip(items)): count for count, items in theirs}:
        raise RuntimeError("prefixspan finds other patterns")
    del theirs
    own, frame = seconds(lambda: spada.sequences(lists, support), 5), seconds(found.to_frame)
    print(
        f"{path.stem} at {100 * float(support):g}%: {len(found):,} patterns in {own:.3f} s, and {frame:.3f} s more for "
        f"a DataFrame; prefixspan {peer:.2f} s, {peer / own:.0f} times as long"
    )


def command(path: Path, support: str, scratch: Path) -> None:
    run = cost(*SPADA, "sequences", path, "--support", support, "--out", scratch / "patterns.csv", repeats=3)
    print(f"spada sequences {path.name} at {100 * float(support):g}%: {run.seconds:.2f} s, {run.megabytes:.0f} MB")


def main(data: Path, scratch: Path) -> None:
    for name, support in CASES:
        command(path := data / "sequences" / f"{name}.txt", support, scratch)
        measure(path, support)
