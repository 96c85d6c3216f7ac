"""Taxonomies of items, after Srikant and Agrawal: a basket also holds the ancestors of its items."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

from spada.baskets.model import Baskets, Counts
from spada.errors import SpadaError


def with_ancestors(baskets: Baskets, taxonomy: Mapping[Hashable, Hashable]) -> tuple[Baskets, Counts]:
    """Return the baskets with their items' ancestors, and each item's parent or -1. `taxonomy` maps item to parent."""
    items, parents = list(baskets.items), []
    codes = {item: code for code, item in enumerate(items)}
    for item in items:  # The list grows as ancestors are met.
        parent = taxonomy.get(item)
        if not isinstance(parent, Hashable):
            hint = "A taxonomy maps each item to its one parent, as in {'skim': 'milk'}."
            raise SpadaError(f"the parent of {item!r} is {parent!r:.60}, which cannot be an item", hint=hint)
        if parent is None or parent != parent:  # pandas has NaN for a blank.
            parents.append(-1)
            continue
        if codes.setdefault(parent, len(items)) == len(items):
            items.append(parent)
        parents.append(codes[parent])
    if max(parents, default=0) < 0:
        hint = "It maps each item to its parent. Check that both spell the items alike, and as text or as numbers."
        raise SpadaError("the taxonomy has none of the baskets' items", hint=hint)
    for code in range(len(items)):
        seen = set()
        while code >= 0:
            if code in seen:
                raise SpadaError(f"the taxonomy makes {items[code]!r} its own ancestor")
            seen.add(code)
            code = parents[code]

    above = np.array(parents, np.int64)
    owners, held = [baskets.owners], [baskets.codes.astype(np.int64)]
    while (has_parent := above[held[-1]] >= 0).any():
        owners.append(owners[-1][has_parent])
        held.append(above[held[-1][has_parent]])
    return Baskets.of_pairs(items, len(baskets), np.concatenate(owners), np.concatenate(held)), above


def lineages(parents: Counts) -> Counts:
    """Return a column for each item: itself, its parent and so on, and then -1."""
    rows = [np.arange(len(parents))]
    while ((above := np.append(parents, -1)[rows[-1]]) >= 0).any():
        rows.append(above)
    return np.array(rows)
