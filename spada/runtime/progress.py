"""What a run is doing now. Any code can say so, and terminal.py shows it if the command is running."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from spada.runtime.stopping import checkpoint

T = TypeVar("T")


@dataclass(eq=False)
class Phase:
    """`measure` finds out how much is done, for work that cannot call `advance`."""

    name: str
    total: float = 0
    measure: Callable[[], float] | None = None
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float = 1) -> None:
        """Any thread may call this. It is also where a run that has been stopped ends."""
        self.done += amount
        checkpoint()

    def share(self) -> float:
        return min((self.measure() if self.measure else self.done) / self.total, 1)


open_phases: list[Phase] = []  # Outermost first.


@contextmanager
def phase(
    name: str = "", total: float = 0, measure: Callable[[], float] | None = None
) -> Iterator[Callable[..., None]]:
    """Name the work of a block, so that it completes "while ...". With a `total`, it gets a time left.

    Phases nest. The outermost with a total above 1 gives the bar, so an inner one needs no name.

    >>> with phase("judging", total=4) as advance:
    ...     advance(3)
    ...     doing(), open_phases[-1].share()
    ('judging', 0.75)
    """
    with _opened(Phase(name, total, measure)) as own:
        yield own.advance


def tracked(items: Sequence[T], name: str = "") -> Iterator[T]:
    """Yield the items as a phase with a step for each. A list may grow meanwhile."""
    with _opened(Phase(name)) as own:
        for item in items:
            own.total = len(items)
            yield item
            own.advance()


def doing() -> str:
    return ": ".join(dict.fromkeys(each.name for each in open_phases[:] if each.name))


@contextmanager
def _opened(own: Phase) -> Iterator[Phase]:
    checkpoint()
    open_phases.append(own)
    try:
        yield own
    finally:
        open_phases.remove(own)
