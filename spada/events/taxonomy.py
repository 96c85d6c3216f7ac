"""Numbering items so that each one's descendants directly follow it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spada.errors import SpadaError, some
from spada.events.log import Integers


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """A forest in preorder. A root's `parent` is -1, and item n's descendants are those from n + 1 to before end[n]."""

    labels: list[Hashable]
    parent: Integers
    end: Integers

    @classmethod
    def over(cls, items: list[Hashable], parents: Mapping[Any, Any]) -> Taxonomy:
        """Return the forest of the items and their ancestors."""
        if parents and items and not any(item in parents for item in items):
            hint = f"It has {some(map(repr, parents))}, and the data has {some(map(repr, items))}."
            raise SpadaError("the taxonomy names no item of the data", hint=hint)
        children: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
        for item in items:
            path = [item]
            while item is not None:
                above = parents.get(item)
                if not isinstance(above, Hashable):
                    raise SpadaError(f"the taxonomy gives {item!r} the parent {above!r}", hint="Give each item one.")
                if above in path:
                    raise SpadaError(f"the taxonomy has a cycle: {' < '.join(map(repr, [*path, above]))}")
                children[above].add(item)
                path.append(item := above)
        labels: list[Hashable] = []
        parent: list[int] = []
        waiting = [(root, -1) for root in _descending(children[None])]
        while waiting:
            item, code = waiting.pop()
            waiting += [(child, len(labels)) for child in _descending(children.get(item, ()))]
            labels.append(item)
            parent.append(code)
        end = np.arange(len(labels)) + 1
        for code in reversed(range(len(labels))):
            if parent[code] >= 0:
                end[parent[code]] = max(end[parent[code]], end[code])
        return cls(labels, np.array(parent, np.int64), end)

    def codes(self, items: list[Hashable]) -> Integers:
        known = {label: code for code, label in enumerate(self.labels)}
        return np.array([known[item] for item in items], np.int64)


def _descending(items: Iterable[Any]) -> list[Hashable]:
    try:
        return sorted(items, reverse=True)
    except TypeError:
        return sorted(items, key=repr, reverse=True)
