"""Refusing a run before it fills the machine."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import psutil

from spada.errors import SpadaError
from spada.runtime import stopping
from spada.runtime.progress import doing

MOST_SPARE_BYTES = 500_000_000
_FASTEST_GROWTH = 10e9  # Bytes a second, on many cores.


class Worker(Protocol):
    """Another process that works for the run."""

    def resident_bytes(self) -> int: ...

    def kill(self) -> None: ...


class Memory:
    """Counts the whole of the command's process or, in another program, what the process gains from now on.

    With no limit, that may be four fifths of the machine's memory.
    """

    def __init__(self, megabytes: int | None = None) -> None:
        self.megabytes = megabytes or int(0.8 * psutil.virtual_memory().total / 1e6)
        self.spare_bytes = min(MOST_SPARE_BYTES, self.megabytes * 125_000)  # For bitsets that could be made again.
        self._process = psutil.Process()
        self._before = 0 if stopping.is_command else self._process.memory_info().rss

    def check(self, doing: str) -> None:
        if self._room() < 0:
            raise self._refusal(doing)

    @contextmanager
    def watching(self, worker: Worker | None = None) -> Iterator[None]:
        """Stop the block when this process and the worker pass the limit together. Near it, they are read often."""
        ended = threading.Event()

        def watch(stop: stopping.Stop) -> None:
            while (room := self._room() - (theirs := worker.resident_bytes() if worker else 0)) >= 0:
                if ended.wait(max(room / _FASTEST_GROWTH, 0.005)):
                    return
            stop.error = self._refusal(doing(), is_workers=theirs > self.megabytes * 1e6 / 5)
            if worker:
                worker.kill()
            if stopping.is_command:
                stopping.abandon(stop.error, 1)

        with stopping.stoppable() as stop:
            (watcher := threading.Thread(target=watch, args=(stop,), daemon=True)).start()
            try:
                yield
            finally:
                ended.set()
                watcher.join()

    def _room(self) -> float:
        return self.megabytes * 1e6 - (self._process.memory_info().rss - self._before)

    def _refusal(self, doing: str, *, is_workers: bool = False) -> SpadaError:
        advice = "Narrow the relations, raise the support, or lower 'max literals'."
        if is_workers:
            advice = "Much of it was SWI-Prolog's. Narrow the rules, or the relations that they call."
        if stopping.is_command and self.megabytes < 1000:
            advice += " spada and its libraries take about 400 MB themselves."
        message = f"the run took more than {self.megabytes:,} MB{f' while {doing}' if doing else ''}"
        return SpadaError(message, hint=f"{advice} To go on regardless, raise 'max memory'.")
