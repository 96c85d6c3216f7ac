"""Sorting all pairs of objects into strata by how near they are, without listing the pairs.

Objects are merged into ever larger clusters. Two objects are near at a scale when their clusters there are
the same or adjacent, so the sum of x[i] * x[j] over such pairs needs only each cluster's total.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spada.facts.model import Codes, ObjectType, Relation, distinct_pairs
from spada.kernels import kernel
from spada.patterns.language import Bitsets
from spada.patterns.rows import Indices
from spada.patterns.vocabulary import Vocabulary

LANES = 32
_MOST_PAIRS_EACH = 10
_FINEST = 19  # A cell's three coordinates must fit in 63 bits.


class Pyramid(NamedTuple):
    """Scale s has the clusters from firsts[s] up to firsts[s + 1]. Scale 0 starts with the objects themselves.

    Cluster n is part of parents[n], or of nothing if that is -1, and is adjacent to the later clusters
    partners[starts[n] : starts[n + 1]]. Where `counted` is False, the adjacent pairs were too many to keep.
    """

    firsts: Indices
    parents: Codes
    starts: Indices
    partners: Codes
    counted: NDArray[np.bool_]


class _Scale(NamedTuple):
    parents: NDArray[np.integer]
    pairs: Codes
    counted: bool = True


def _pyramid(scales: list[_Scale]) -> Pyramid:
    firsts = np.cumsum([0, *(len(scale.parents) for scale in scales)])
    parents = [np.where(s.parents < 0, -1, s.parents + above) for s, above in zip(scales, firsts[1:], strict=True)]
    pairs = np.concatenate(
        [s.pairs[: len(s.pairs) * s.counted] + first for s, first in zip(scales, firsts, strict=False)]
    )
    starts = np.searchsorted(pairs[:, 0], np.arange(firsts[-1] + 1))
    counted = np.array([scale.counted for scale in scales])
    return Pyramid(firsts, np.concatenate(parents).astype(np.int32), starts, pairs[:, 1].astype(np.int32), counted)


def has_spread(positions: NDArray[np.float64] | None) -> bool:
    return positions is not None and any(np.fmax.reduce(axis) > np.fmin.reduce(axis) for axis in positions.T[:2])


def by_distance(positions: NDArray[np.float64] | None) -> Pyramid | None:
    """Cluster points in space by cubes that double in size. An object at NaN is near nothing."""
    if positions is None or not has_spread(positions):
        return None
    placed = np.flatnonzero(~np.isnan(positions).any(axis=1))
    points = positions[placed] - positions[placed].mean(axis=0)
    if points[:, 2].any():  # Turned flat, a patch of the globe needs only one layer of cubes.
        points = points @ np.linalg.eigh(points.T @ points)[1]
    points -= points.min(axis=0)
    cubes = np.minimum(points / points.max() * 2**_FINEST, 2**_FINEST - 1).astype(np.int64)
    steps = np.array([1 << 42, 1 << 21, 1])
    onward = [step for step in np.array(list(product((-1, 0, 1), repeat=3))) @ steps if step > 0]
    scales, above = [], np.full(len(placed), -1)
    for depth in range(2, _FINEST + 1):
        keys, firsts, cell, sizes = np.unique(
            (cubes >> (_FINEST - depth)) @ steps, return_index=True, return_inverse=True, return_counts=True
        )
        found = np.minimum(np.searchsorted(keys, keys[:, None] + onward), len(keys) - 1)
        cells, side = np.nonzero(keys[found] == keys[:, None] + onward)
        pairs = np.column_stack([cells, found[cells, side]]).astype(np.int32)
        scales.append(_Scale(above[firsts], pairs))
        above = cell
        if sizes @ sizes + 2 * sizes[pairs[:, 0]] @ sizes[pairs[:, 1]] <= _MOST_PAIRS_EACH * len(placed):
            break
    parents = np.full(len(positions), -1)
    parents[placed] = above
    return _pyramid([_Scale(parents, np.zeros((0, 2), np.int32)), *scales[::-1]])


def is_neighbourhood(relation: Relation, pairs: Codes, type: ObjectType, *, has_map: bool) -> bool:
    """Say whether a relation with these pairs could tell which objects of a type are near one another.

    One that only some objects have, such as being near a tram stop, is a property of theirs rather than a
    neighbourhood, and would pass a true link off as autocorrelation. It serves only without a map.
    """
    own = pairs[:, [relation.source == type.name, relation.target == type.name]]
    return relation.parent < 0 and int(np.count_nonzero(np.bincount(own.ravel()))) >= max(0.9 * len(type) * has_map, 1)


def by_relations(vocabulary: Vocabulary, type: int, *, has_map: bool) -> Pyramid | None:
    """Cluster along the study's relations, through objects of any type. Dense ones serve only if no other does."""
    objects = vocabulary.types[type]
    name, size = objects.name, len(objects)
    relations = [r for r in vocabulary.facts.relations if is_neighbourhood(r, r.pairs, objects, has_map=has_map)]
    relations.sort(key=lambda relation: len(relation.pairs))
    within_budget = np.cumsum([len(relation.pairs) for relation in relations]) <= 2 * _MOST_PAIRS_EACH * size
    firsts, nodes, linked = {name: 0}, size, []
    for relation in relations[: max(1, within_budget.sum())]:
        for end in {relation.source, relation.target} - firsts.keys():
            firsts[end], nodes = nodes, nodes + len(vocabulary.facts.types[end])
        linked.append(relation.pairs + np.array([firsts[relation.source], firsts[relation.target]]))
    if not linked:
        return None
    scales, pairs = [], _undirected(np.concatenate(linked))
    while True:
        is_top = not len(pairs)
        parents = np.full(nodes, -1) if is_top else _merge(nodes, distinct_pairs(np.vstack([pairs, pairs[:, ::-1]])))
        scales.append(_Scale(parents, pairs, len(pairs) <= _MOST_PAIRS_EACH * size))
        if is_top:
            return _pyramid(scales)
        nodes, pairs = int(parents.max()) + 1, _undirected(parents[pairs])


def _undirected(pairs: NDArray[np.integer]) -> Codes:
    return distinct_pairs(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1))


@kernel
def _merge(nodes: int, pairs: Codes) -> Indices:
    """Pair each node with a free neighbour, or failing that add it to a neighbour's cluster. So scales halve."""
    parents, neighbour = np.full(nodes, -1), np.full(nodes, -1)
    clusters = 0
    for one, other in pairs:
        neighbour[one] = other
        if parents[one] < 0 and parents[other] < 0:
            parents[one] = parents[other] = clusters
            clusters += 1
    for node in range(nodes):
        if neighbour[node] < 0:
            parents[node] = clusters
            clusters += 1
        elif parents[node] < 0:
            parents[node] = parents[neighbour[node]]
    return parents


@kernel
def near_products(
    pyramid: Pyramid, size: int, bitsets: Bitsets, fields: Indices, means: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return, for each field x, the sum of x[i] * x[j] over i = j, and then over the pairs near at each scale.

    A field is three sets and a mean: it is 0 outside the first two, and inside them, it is whether the
    object is in the third, less the mean. Fields are taken LANES at a time, as vectors.
    """
    firsts, parents, starts, partners, _ = pyramid
    sums = np.zeros((len(fields), len(firsts)))
    totals = np.empty((firsts[-1], LANES), np.float32)
    inside, members = np.zeros((2, LANES), np.uint32)
    mean, around = np.zeros((2, LANES), np.float32)
    products, apart = np.empty((2, LANES))
    halves = bitsets.view(np.uint32)
    for first in range(0, len(fields), LANES):
        lanes = min(LANES, len(fields) - first)
        mean[:lanes] = means[first : first + lanes]
        totals[size:] = 0
        products[:] = 0
        for object in range(size):
            if object & 31 == 0:
                for lane in range(lanes):
                    scope, within, chosen = fields[first + lane]
                    inside[lane] = halves[scope, object >> 5] & halves[within, object >> 5]
                    members[lane] = halves[chosen, object >> 5]
            bit, row = np.uint32(1 << (object & 31)), totals[object]
            for lane in range(len(row)):
                value = np.float32((members[lane] & bit) != 0) - mean[lane]
                row[lane] = value if inside[lane] & bit else np.float32(0)
                products[lane] += np.float64(row[lane]) ** 2
        sums[first : first + lanes, 0] = products[:lanes]
        apart[:] = 0  # What is part of no larger cluster is still near itself.
        for scale in range(len(firsts) - 1):
            products[:] = apart
            for cluster in range(firsts[scale], firsts[scale + 1]):
                for lane in range(LANES):
                    around[lane] = 0
                for position in range(starts[cluster], starts[cluster + 1]):
                    partner = np.uint64(partners[position])
                    for lane in range(LANES):
                        around[lane] += totals[partner, lane]
                own = totals[cluster]
                for lane in range(len(own)):
                    products[lane] += np.float64(own[lane]) * (np.float64(own[lane]) + 2 * np.float64(around[lane]))
                if parents[cluster] >= 0:
                    parent = totals[parents[cluster]]
                    for lane in range(len(own)):
                        parent[lane] += own[lane]
                else:
                    for lane in range(len(own)):
                        apart[lane] += np.float64(own[lane]) ** 2
            sums[first : first + lanes, scale + 1] = products[:lanes]
    return sums
