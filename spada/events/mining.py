"""From sequences and thresholds to their frequent patterns."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from spada.events.log import Log, from_lists
from spada.events.preorder import Preorder
from spada.events.reach import reach_of
from spada.events.result import Sequences
from spada.events.search import search
from spada.events.timing import Duration, Timing
from spada.events.tree import is_closed
from spada.shares import least_count
from spada.standalone.arguments import check_whole, is_frame, share
from spada.standalone.items import Taxonomy
from spada.study.task import Limits

_SUPPORT = 0.1
_UNBOUNDED = 2**62


def sequences(
    data: Any,
    min_support: float | str = _SUPPORT,
    *,
    min_count: int | None = None,
    max_length: int | None = None,
    min_gap: Duration | None = None,
    max_gap: Duration | None = None,
    window: Duration | None = None,
    consecutive: bool = False,
    taxonomy: Mapping[Any, Any] | None = None,
    closed: bool = False,
    max_patterns: int | None = None,
    id: str = "id",
    time: str = "time",
    item: str = "item",
    dates: str | None = None,
) -> Sequences:
    """Find what follows what in at least `min_support` of the sequences or, if it is given, in `min_count` of them.

    `data` is a list of sequences, whose elements are items or collections of simultaneous items. Or it is a DataFrame
    with the columns `id`, `time` and `item`, where `dates` may say "day first" or "month first". `taxonomy` maps items
    to their parents. docs/sequences.md defines the other arguments.

    >>> [str(pattern) for pattern in sequences([["a", "b", "a"], [["a", "c"], "b"]], 1)]
    ['a', 'b', 'a -> b']
    """
    if is_frame(data):
        from spada.events.tables import from_frame

        log = from_frame(data, id, time, item, dates)
    else:
        log = from_lists(data)
    for note in log.notes:
        warnings.warn(note, stacklevel=2)
    limits = {"min_gap": min_gap, "max_gap": max_gap, "window": window}
    return mine_log(
        log,
        Timing.of(limits, consecutive=consecutive, are_dates=log.are_dates),
        {} if taxonomy is None else taxonomy,
        min_support=min_support,
        min_count=min_count,
        max_length=max_length,
        max_patterns=max_patterns,
        closed=closed,
    )


def mine_log(
    log: Log,
    timing: Timing,
    parents: Mapping[Any, Any],
    *,
    min_support: float | str | Fraction = _SUPPORT,
    min_count: int | None = None,
    max_length: int | None = None,
    max_patterns: int | None = None,
    closed: bool = False,
    is_timed: bool = False,
    holders: int = 0,
) -> Sequences:
    """Rules need a slower, timed search, which can also list up to so many `holders`.

    The result runs one when it is asked, unless this one `is_timed`. Then it has only the holders listed here.
    """
    check_whole(min_count=min_count, max_length=max_length, max_patterns=max_patterns)
    usual = max(1, least_count(share(min_support, "min_support", zero=True), log.size))
    limits = min_count or usual, max_length or _UNBOUNDED, max_patterns or Limits().patterns
    least, longest, budget = (min(int(limit), _UNBOUNDED) for limit in limits)
    items = Preorder.of(Taxonomy.over(log.labels, parents))
    reach, counts = reach_of(log, items, timing, least)
    grow = partial(search, reach, counts, least=least, longest=longest, budget=budget, may_skip=timing.may_skip)
    tree, (labels, parent) = grow(is_timed=is_timed, holders=min(holders, _UNBOUNDED)), items.taxonomy
    kept = np.flatnonzero(is_closed(tree, parent, timing.may_skip)) if closed else np.arange(len(tree.step))
    timed = (lambda **_: tree) if is_timed else partial(grow, is_timed=True)
    return Sequences(log.size, least, log.are_dates, labels, tree, kept, timed)
