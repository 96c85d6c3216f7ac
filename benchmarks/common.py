"""Studies and timers that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
SPADA = [sys.executable, "-m", "spada"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def real_study(name: str, data: Path, folder: Path, *, task: str = "") -> Path:
    """Write a study of benchmarks/studies into `folder`, with another `task` if one is given."""
    text = (ROOT / "benchmarks/studies" / f"{name}.spada").read_text().replace("DATA/", f"{data.resolve()}/")
    path = folder / f"{name}.spada"
    path.write_text(text[: text.index("mine rules")] + task if task else text)
    return path


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """Return the median time of a call in this process, after one call that is not timed."""
    return statistics.median(timeit.repeat(job, number=1, repeat=repeats + 1)[1:])


def cost(*command: object, repeats: int = 5, warm: bool = True) -> Cost:
    """Return a whole process's median time and its peak memory, after one run that is not timed."""
    times, peak = [], 0.0
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # An installed package has its bytecode, as the peers do.
    for _ in range(repeats + warm):
        started = time.perf_counter()
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        _, status, usage = os.wait4(subprocess.Popen(list(map(str, command)), env=usual, **quiet).pid, 0)
        times.append(time.perf_counter() - started)
        peak = max(peak, usage.ru_maxrss / 1024)
        if status:
            raise RuntimeError(f"{command} failed")
    return Cost(statistics.median(times[warm:]), peak)
