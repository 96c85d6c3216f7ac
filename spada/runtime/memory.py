"""Refusing a run before it fills the machine."""

from __future__ import annotations

import psutil

from spada.errors import SpadaError

MOST_SPARE_BYTES = 500_000_000


class Memory:
    """Watches what the process gains from now on. With no limit, that may be four fifths of the machine's memory."""

    def __init__(self, megabytes: int | None = None) -> None:
        self.megabytes = megabytes or int(0.8 * psutil.virtual_memory().total / 1e6)
        self.spare_bytes = min(MOST_SPARE_BYTES, self.megabytes * 125_000)  # For bitsets that could be made again.
        self._process = psutil.Process()
        self._before = self._process.memory_info().rss

    def check(self, doing: str) -> None:
        if self._process.memory_info().rss - self._before > self.megabytes * 1e6:
            hint = "Raise the support, or lower 'max literals'. To go on regardless, raise 'max memory'."
            raise SpadaError(f"the run took more than {self.megabytes:,} MB while {doing}", hint=hint)
