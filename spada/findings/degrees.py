"""Allowing for numbers of neighbours. An object with many has more chances of one with any given value.

That holds for the neighbours that the rest of the rule picks out, too: among zones with a poor neighbour,
those with a poor neighbour whose postcode is even have more poor neighbours.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from spada.arrays import Bitsets, Codes, Floats, Indices, pack
from spada.patterns.language import Language
from spada.patterns.rows import Rows, distinct_rows, groups
from spada.patterns.skeletons import Edge, Skeleton
from spada.rules.measures import chi_squared
from spada.rules.sets import Cells, Sets, tally
from spada.runtime.kernels import kernel

_STEP = 1.15  # The numbers of walks within a stratum differ by less than this factor.
# Strata are not exact, so on a very large map a little of the effect gets through and is significant.
_LEAST_SHARE = 0.2


def remaining_share(sets: Sets, comparisons: Indices, reaches: Rows) -> Floats:
    """Return the share of each table's chi-squared that is left among objects of equal reach.

    A reach is a variable, an edge to leave out or -1, and a pattern's row. It counts the walks from the key
    to objects that the variable can stand for. What is left is the statistic of Mantel and Haenszel; where
    that is a small share, or the link turns round, next to nothing is.
    """
    language, shares = sets.language, np.ones(len(comparisons))
    reaches, which = distinct_rows(reaches)

    paths = [list(_steps_back(language, reach)) for reach in reaches]
    rows, numbers = distinct_rows(np.vstack([reaches[:0, 2:], *(row for path in paths for row, _ in path)]))
    members, firsts = sets.members(rows), np.cumsum([0, *map(len, paths)])

    @lru_cache(1)
    def strata(reach: int) -> Bitsets:
        types = language.skeletons[reaches[reach, 2]].types
        walks = np.ones(len(language.vocabulary.types[types[reaches[reach, 0]]]))
        for number, (_, edge) in zip(numbers[firsts[reach] :], paths[reach], strict=False):
            pairs, size = (
                language.facts.relations[edge.relation].pairs,
                len(language.vocabulary.types[types[edge.earlier]]),
            )
            walks = _walked_back(pairs, int(edge.reversed), walks * members(number), size)
        return _classes(walks)

    for batch in sets.batches(comparisons):
        for group in groups(which[batch.positions]):
            positions = batch.positions[group]
            cells = tally(batch.comparisons[group], batch.bitsets, strata(int(which[positions[0]])))
            n, a, c, both = np.moveaxis(cells.astype(float), 2, 0)
            excess = np.maximum((both - a * c / np.maximum(n, 1)).sum(axis=1), 0)
            variance = (a * (n - a) * c * (n - c) / np.maximum(n, 1) ** 3).sum(axis=1)
            shares[positions] = excess**2 / np.maximum(variance * chi_squared(Cells(*cells.sum(axis=1).T)), 1e-12)
    return np.where(shares < _LEAST_SHARE, 1e-12, np.minimum(shares, 1))


def _steps_back(language: Language, reach: Rows) -> Iterator[tuple[Rows, Edge]]:
    """Yield, for each variable on the way back to the key, what it can stand for and the edge that leads on."""
    variable, left_out, code = reach[:3].tolist()
    types, edges = language.skeletons[code]
    kept = Skeleton(types, tuple(edge for n, edge in enumerate(edges) if n != left_out))
    while variable:
        edge = next(edge for edge in kept.edges if edge.later == variable)
        yield language.reroot(reach[None, 2:], np.array([variable]), lambda _: kept), edge
        variable = edge.earlier


@kernel
def _walked_back(pairs: Codes, near: int, walks: Floats, size: int) -> Floats:
    """Return, for each object in the column `near` of the pairs, the sum of its partners' walks."""
    sums = np.zeros(size)
    for n in range(len(pairs)):
        sums[np.uint32(pairs[n, near])] += walks[np.uint32(pairs[n, 1 - near])]
    return sums


def _classes(walks: Floats) -> Bitsets:
    classes = (np.log1p(walks) / np.log(_STEP)).astype(np.uint16)
    return pack(classes == np.flatnonzero(np.bincount(classes)).astype(np.uint16)[:, None])
