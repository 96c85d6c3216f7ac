"""The facts as one graph, and plans for walking a skeleton through it. All objects share one numbering."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spada.facts.model import Facts, distinct_pairs
from spada.kernels import inlined
from spada.patterns.language import Language
from spada.patterns.skeletons import Skeleton
from spada.patterns.vocabulary import Vocabulary

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]


class Graph(NamedTuple):
    """Along a link, object n leads to the sorted neighbours[starts[link, n] : starts[link, n + 1]].
    It passes the tests[test_starts[n] : test_starts[n + 1]].
    """

    starts: Int64s
    neighbours: Int32s
    test_starts: Int64s
    tests: Int32s

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> Graph:
        offsets, relations = vocabulary.offsets, vocabulary.facts.relations
        links, stored = links_of(vocabulary.facts), 0
        starts, neighbours = np.zeros((links.max(initial=0) + 1, offsets[-1] + 1), np.int64), [np.zeros(0, np.int32)]
        for relation, (forward, backward) in zip(relations, links.tolist(), strict=True):
            ends = [vocabulary.type_codes[relation.source], vocabulary.type_codes[relation.target]]
            for link in sorted({forward, backward} - {0}):
                pairs = relation.pairs + offsets[ends].astype(np.int32)
                pairs = pairs if link == forward else distinct_pairs(pairs[:, ::-1])
                starts[link, 1:] = np.bincount(pairs[:, 0], minlength=offsets[-1]).cumsum()
                starts[link] += stored
                neighbours.append(pairs[:, 1])
                stored += len(pairs)
        return cls(starts, np.concatenate(neighbours), *vocabulary.passes())


def links_of(facts: Facts) -> Int64s:
    """Return the link that follows each relation forwards, and the one backwards. Link 0 leads nowhere."""
    is_new = np.array([[len(r.pairs) > 0, len(r.pairs) > 0 and not r.symmetric] for r in facts.relations], bool)
    is_new = is_new.reshape(-1, 2)
    return is_new.cumsum().reshape(-1, 2) * is_new[:, :1]


class Plan(NamedTuple):
    """Step s binds variables[s] to an object in range(*spans[s]).

    joins[s] lists (earlier step, link), and ends with -1. The first gives the objects to try, and the
    others check them.
    """

    variables: Int64s
    spans: Int64s
    joins: Int64s

    @classmethod
    def of(cls, language: Language, skeleton: Skeleton) -> Plan:
        """Start at the key, and go on along the sparsest relation each time."""
        relations, links = language.facts.relations, links_of(language.facts)
        edges = sorted(skeleton.edges, key=lambda edge: len(relations[edge.relation].pairs))
        order = [0]
        joins = np.full((len(skeleton.types), len(edges) + 1, 2), -1, np.int64)
        for step in range(1, len(skeleton.types)):
            onward = [
                (edge.arguments[1 - backward], order.index(edge.arguments[backward]), links[edge.relation, backward])
                for edge in edges
                for backward in (0, 1)
                if edge.arguments[backward] in order and edge.arguments[1 - backward] not in order
            ]
            order.append(onward[0][0])
            chosen = [join for variable, *join in onward if variable == order[-1]]
            joins[step, : len(chosen)] = chosen
        types = np.array(skeleton.types)[order]
        offsets = language.vocabulary.offsets
        return cls(np.array(order), np.column_stack([offsets[types], offsets[types + 1]]), joins)


@inlined
def fits(object: int, step: int, bound: Int64s, joins: Int64s, starts: Int64s, neighbours: Int32s) -> bool:
    """Say whether `object` differs from those bound so far, and has the step's other relations to them."""
    good = True
    for earlier in range(step):
        good &= bound[earlier] != object
    join = 1
    while good and joins[step, join, 0] >= 0:
        source, link = bound[joins[step, join, 0]], joins[step, join, 1]
        low, high = starts[link, source], starts[link, source + 1]
        end = high
        while low < high:
            middle = (low + high) >> 1
            if neighbours[middle] < object:
                low = middle + 1
            else:
                high = middle
        good = low < end and neighbours[low] == object
        join += 1
    return good
