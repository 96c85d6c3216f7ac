"""Sorting all pairs of objects into strata by how near they are, without listing the pairs.

Objects are merged into ever larger clusters. Two objects are near at a scale when their clusters there are
the same or adjacent, so the sum of x[i] * x[j] over such pairs needs only each cluster's total.
"""

from __future__ import annotations

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spada.arrays import Bitsets, Codes, Indices, distinct_pairs
from spada.engines.bits import to_words
from spada.facts.model import ObjectType, Relation
from spada.findings.lanes import LANES, add_product, from_bits, load, minus, plus, store, times
from spada.patterns.vocabulary import Vocabulary
from spada.runtime.kernels import inlined, kernel

_MOST_PAIRS_EACH = 10
_FINEST = 19  # A cell's three coordinates must fit in 63 bits.


class Pyramid(NamedTuple):
    """Scale s has the clusters from firsts[s] up to firsts[s + 1]. Object n is cluster places[n], at scale 0.

    Cluster n is part of parents[n], or of nothing if that is -1, and is adjacent to the later clusters
    partners[starts[n] : starts[n + 1]]. Where `counted` is False, the adjacent pairs were too many to keep.
    """

    firsts: Indices
    parents: Codes
    starts: Indices
    partners: Codes
    counted: NDArray[np.bool_]
    places: Codes


class _Scale(NamedTuple):
    parents: NDArray[np.integer]
    pairs: Codes
    counted: bool = True


def _pyramid(scales: list[_Scale], objects: int) -> Pyramid:
    """Number the clusters in the order of their parents. Those that are near are then near in memory too."""
    firsts = np.cumsum([0, *(len(scale.parents) for scale in scales)])
    places, parents, sizes, partners = np.full(1, -1, np.int32), [], [], []
    for scale, first in reversed(list(zip(scales, firsts.tolist(), strict=False))):
        above = places[scale.parents]
        order, places = np.argsort(above, kind="stable"), np.full(len(above) + 1, -1, np.int32)
        places[order] = np.arange(first, first + len(above))
        pairs = _undirected(scale.pairs[: len(scale.pairs) * scale.counted], places)
        parents.append(above[order])
        sizes.append(np.bincount(pairs[:, 0] - first, minlength=len(above)))
        partners.append(pairs[:, 1])
    starts, counted = np.append(0, np.concatenate(sizes[::-1]).cumsum()), np.array([scale.counted for scale in scales])
    return Pyramid(
        firsts, np.concatenate(parents[::-1]), starts, np.concatenate(partners[::-1]), counted, places[:objects]
    )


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
    return _pyramid([_Scale(parents, np.zeros((0, 2), np.int32)), *scales[::-1]], len(positions))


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
        linked.append(relation.pairs + np.array([firsts[relation.source], firsts[relation.target]], np.int32))
    if not linked:
        return None
    scales, pairs = [], _undirected(np.concatenate(linked), np.arange(nodes, dtype=np.int32))
    while True:
        is_top = not len(pairs)
        parents = np.full(nodes, -1) if is_top else _merge(nodes, pairs)
        scales.append(_Scale(parents, pairs, len(pairs) <= _MOST_PAIRS_EACH * size))
        if is_top:
            return _pyramid(scales, size)
        nodes, pairs = int(parents.max()) + 1, _undirected(pairs, parents.astype(np.int32))


def _undirected(pairs: Codes, numbers: Codes) -> Codes:
    """Return the pairs under new numbers, each once, with the lesser first."""
    one, other = numbers[pairs[:, 0]], numbers[pairs[:, 1]]
    return distinct_pairs(np.column_stack([np.minimum(one, other), np.maximum(one, other)])[one != other])


@kernel
def _merge(nodes: int, pairs: Codes) -> Indices:
    """Pair each node with a free neighbour, or failing that add it to a neighbour's cluster. So scales halve."""
    parents, neighbour = np.full(nodes, -1), np.full(nodes, -1)
    clusters = 0
    for one, other in pairs:
        neighbour[one], neighbour[other] = other, one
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


@inlined
def _centred(word: np.uint64, mean: Any) -> Any:
    return times(from_bits(word), minus(from_bits(word >> np.uint64(LANES)), mean))


@kernel
def near_products(
    pyramid: Pyramid, bitsets: Bitsets, fields: Indices, means: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return, for each field x, the sum of x[i] * x[j] over i = j, and then over the pairs near at each scale.

    A field is three sets and a mean: it is 0 outside the first two, and inside them, it is whether the
    object is in the third, less the mean. Fields are taken LANES at a time, as vectors.
    """
    firsts, parents, starts, partners, _, places = pyramid
    sums = np.zeros((len(fields), len(firsts)))
    above = firsts[1]  # Scale 0 is read from `words`, a sixteenth of the size.
    totals = np.empty((firsts[-1] - above, LANES), np.float32)
    sides, words = np.zeros((2 * LANES, bitsets.shape[1]), np.uint64), np.zeros(firsts[1], np.uint64)
    mean, products = np.zeros((1, LANES), np.float32), np.empty((len(firsts) + 1, LANES))
    apart = len(firsts)  # This row is for what is part of no larger cluster, and so still near itself.
    for first in range(0, len(fields), LANES):
        lanes = min(LANES, len(fields) - first)
        for lane in range(lanes):
            scope, within, chosen = fields[first + lane].astype(np.uint64)
            mean[0, lane] = means[first + lane]
            for word in range(bitsets.shape[1]):
                sides[lane, word] = bitsets[scope, word] & bitsets[within, word]
                sides[LANES + lane, word] = bitsets[chosen, word]
        to_words(sides, places, words)
        products[:] = 0
        centre = load(mean, 0)
        for scale in range(len(firsts) - 1):
            for lane in range(LANES):
                products[scale + 1, lane] = products[apart, lane]
            total = from_bits(0)
            for cluster in range(firsts[scale], firsts[scale + 1]):
                own = load(totals, cluster - above) if scale else _centred(words[cluster], centre)
                around = from_bits(0)
                for position in range(starts[cluster], starts[cluster + 1]):
                    partner = np.uint32(partners[np.uint64(position)])
                    around = plus(around, load(totals, partner - above) if scale else _centred(words[partner], centre))
                if not scale:
                    add_product(products, 0, own, own)
                add_product(products, scale + 1, own, plus(own, plus(around, around)))
                if parents[cluster] < 0:
                    add_product(products, apart, own, own)
                else:  # A cluster's parts follow one another.
                    total = plus(total, own) if cluster and parents[cluster - 1] == parents[cluster] else own
                    store(totals, parents[cluster] - above, total)
        for lane in range(lanes):
            for scale in range(len(firsts)):
                sums[first + lane, scale] = products[scale, lane]
    return sums
