"""From sequences and thresholds to their frequent patterns."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from spada.errors import SpadaError
from spada.events.log import Log, from_lists
from spada.events.reach import reach_of
from spada.events.result import Sequences, least_count, share
from spada.events.search import search
from spada.events.taxonomy import Taxonomy
from spada.events.timing import Duration, Timing
from spada.events.tree import is_closed
from spada.study.model import Limits

_UNBOUNDED = 2**62


def sequences(
    data: Any,
    min_support: float | str = 0.1,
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
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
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
    min_support: float | str,
    min_count: int | None,
    max_length: int | None,
    max_patterns: int | None,
    closed: bool,
) -> Sequences:
    least = _whole("the least count", min_count, least_count(share("the support", min_support), log.size))
    longest = _whole("the greatest length", max_length, _UNBOUNDED)
    budget = _whole("the budget of patterns", max_patterns, Limits().patterns)
    if not isinstance(parents, Mapping):
        raise SpadaError(f"the taxonomy is of type {type(parents).__name__}", hint="Give a dict from item to parent.")
    taxonomy = Taxonomy.over(log.labels, parents)
    reach, counts = reach_of(log, taxonomy, timing, least)
    grow = partial(search, reach, counts, least=least, longest=longest, budget=budget, may_skip=timing.may_skip)
    tree = grow()
    kept = np.flatnonzero(is_closed(tree, taxonomy.parent, timing.may_skip)) if closed else np.arange(len(tree.step))
    return Sequences(log.size, least, log.are_dates, taxonomy.labels, tree, kept, partial(grow, is_timed=True))


def _whole(name: str, given: object, default: int) -> int:
    if given is None:
        return default
    if not isinstance(given, Integral) or int(given) < 1:
        raise SpadaError(f"{name} is {given!r}, but must be a whole number of 1 or more")
    return min(int(given), _UNBOUNDED)
