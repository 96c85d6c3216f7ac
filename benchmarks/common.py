"""Studies and timers that the benchmarks share."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
SPADA = [sys.executable, "-m", "spada"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def real_study(name: str, data: Path, folder: Path, *, task: str = "") -> Path:
    """Write a study of benchmarks/studies into `folder`, with another `task` if one is given."""
    text = (ROOT / "benchmarks/studies" / f"{name}.spada").read_text().replace("DATA/", f"{data.resolve()}/")
    path = folder / f"{name}.spada"
    path.write_text(text[: text.index("mine rules")] + task if task else text)
    return path


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """Return the median time of a call in this process, after one call that is not timed."""
    return statistics.median(timeit.repeat(job, number=1, repeat=repeats + 1)[1:])


def cost(*command: object, repeats: int = 5, warm: bool = True, cache: Path | None = None) -> Cost:
    """Return a whole process's median time, after one run that is not timed, and the first run's peak memory.

    The memory includes its children's, such as Prolog's. Unless given a `cache`, each run starts with an empty one.
    """
    times, peak, quiet = [], 0, dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for run in range(repeats + warm):
        with tempfile.TemporaryDirectory() as empty:
            # An installed package has its bytecode, as the peers do.
            usual = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "SPADA_CACHE": str(cache or empty)}
            started, process = time.perf_counter(), psutil.Popen(list(map(str, command)), env=usual, **quiet)
            while not run and process.poll() is None:
                peak = max(peak, _memory(process))
                time.sleep(0.01 if warm else 0.05)
            status = process.returncode if process.returncode is not None else os.waitpid(process.pid, 0)[1]
            times.append(time.perf_counter() - started)
        if status:
            raise RuntimeError(f"{command} failed")
    return Cost(statistics.median(times[warm:]), peak / 1e6)


def _memory(process: psutil.Process) -> int:
    """Return what a process and its children hold now, or its own highest mark, which a sample could miss."""
    with suppress(psutil.Error, OSError):
        highest = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        now = sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
        return max(now, 1024 * int(highest[1]) if highest else 0)
    return 0


def record_of(out: Path) -> dict:
    return json.loads((out / "run.json").read_text())
