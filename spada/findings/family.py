"""The correction for the search: how many hypotheses could have been tested, counted without looking at any link.

The 5% is shared equally among the kinds of finding and the longer rules, and each share among the levels. A
hypothesis then has its part of that share (Webb 2008). Factors on p-values are given as natural logarithms.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from spada.arrays import Floats, Indices, Mask
from spada.findings.conditions import Conditions
from spada.findings.kinds import Kind
from spada.patterns.search import LevelFigures
from spada.patterns.selection import Allowance, Selection

LOG_ALPHA = math.log(0.05)

Layers = Counter[tuple[int, int]]


@dataclass(frozen=True)
class Family:
    """`simple` counts the hypotheses of one condition and one conclusion by kind and level.

    `longer` counts the others by level and number of literals. With neither, each hypothesis stands alone.
    """

    simple: Layers
    longer: Layers

    @property
    def _shares(self) -> int:
        return max(len({kind for kind, _ in self.simple}) + bool(self.longer), 1)

    def of_simple(self, kinds: Indices, levels: Indices) -> Floats:
        factors = np.full((len(Kind), levels.max(initial=0) + 1), math.log(self._shares))
        depths = Counter(kind for kind, _ in self.simple)
        for (kind, level), tests in sorted(self.simple.items()):
            factors[kind, level:] = math.log(tests * depths[kind] * self._shares)
        return factors[kinds, levels]

    def of_longer(self, levels: Indices, lengths: Indices) -> Floats:
        most = max(self.longer.values(), default=1)
        tests = np.full((levels.max(initial=0) + 1, lengths.max(initial=0) + 1), float(most))
        for (level, length), count in self.longer.items():
            tests[level : level + 1, length : length + 1] = count
        return np.log(tests[levels, lengths] * max(len(self.longer), 1) * self._shares)


def rule_layers(figures: Sequence[LevelFigures], variables: int, consequent: int) -> Layers:
    """Return the number of rules that could have been tested, at each level and number of literals."""
    layers: Layers = Counter()
    for each in figures:
        for (edges, values), size in each.space.items():
            narrowings = min(edges, variables - 1) if each.level.number > 1 else 0
            movable = edges + values + narrowings
            splits = sum(math.comb(movable, k) for k in range(1, min(consequent, movable) + 1))
            # An empty antecedent tests nothing, and with one variable, a rule and its converse are one test.
            tests = min(splits, 2**movable - 2 if edges else 2 ** max(movable - 1, 0) - 1)
            # Two values of one object are a simple rule.
            layers[each.level.number, edges + values] += size * tests if edges + values > 2 or edges else 0
    return +layers


def pattern_layers(figures: Sequence[LevelFigures]) -> Layers:
    """Return the number of patterns that could have been tested, at each level and number of literals."""
    layers: Layers = Counter()
    for each in figures:
        for (edges, values), size in each.space.items():
            layers[each.level.number, edges + values] += size * (edges + values > 0)
    return +layers


def pair_layers(figures: Sequence[LevelFigures], literals: int) -> Layers:
    """Return the same for pairs of patterns."""
    layers: Layers = Counter()
    for ((level, length), ours), ((other, more), theirs) in product(pattern_layers(figures).items(), repeat=2):
        layers[max(level, other), length + more] += (ours * theirs // 2 + 1) * (length + more <= literals)
    return +layers


def simple_layers(
    conditions: Conditions, allowance: Allowance, levels: int, least: int, target: int | None = None
) -> Layers:
    """Count the pairs of conditions, or with a `target` attribute, the conditions that could describe a subgroup.

    A value that fewer than `least` objects have cannot be in a rule about them, whatever it goes with.
    """
    layers, above = Layers(), Counter[int]()
    for level in range(1, levels + 1):
        totals = _Counter(conditions, allowance, level, least).totals(target)
        layers.update({(kind, level): count for kind, count in (totals - above).items()})
        above |= totals
    return layers


class _Counter:
    """Counts the signals down to a level, as (antecedents, consequents, both), by type and by the kind they make."""

    def __init__(self, conditions: Conditions, allowance: Allowance, level: int, least: int) -> None:
        self._conditions, self._allowance, self._level = conditions, allowance, level
        vocabulary = self._vocabulary = conditions.vocabulary
        self._is_value = (vocabulary.attribute >= 0) & (vocabulary.depth > 0) & (vocabulary.depth <= level)
        self._is_concept = (vocabulary.attribute < 0) & (vocabulary.depth <= level)
        self._is_concept[0] = False
        self._origins = np.array([origin.kind for origin in conditions.covariates.origins] + [""])[vocabulary.attribute]
        self._signal, self._is_middle = np.arange(len(vocabulary)), np.zeros(len(vocabulary), bool)
        self._is_frequent = np.ones(len(vocabulary), bool)
        for number, attribute in enumerate(conditions.facts.attributes):
            tests = vocabulary.value_test(number, 0) + np.arange(len(attribute.values.nodes))
            self._is_frequent[tests] = np.bincount(attribute.pairs[:, 1], minlength=len(tests)) >= least
            if attribute.numbers is not None:
                self._is_middle[tests] = list(map(conditions.is_middle, tests.tolist()))
                self._signal[tests[~self._is_middle[tests]]] = tests[:1]
            elif attribute.exclusive and attribute.values.depths.count(1) == 2:
                self._signal[tests[vocabulary.depth[tests] == 1]] = tests[0]

    def _count(self, tests: Mask, relation: int | None = None) -> Indices:
        def usable(side: Selection) -> Mask:
            allowed = (
                side.tests[:-1] & tests & (self._allowance.key_tests if relation is None else self._allowance.tests)
            )
            signals = np.zeros(len(allowed), bool)
            signals[self._signal[allowed]] = True
            return signals & (relation is None or side.relations[relation] & self._allowance.relations[relation])

        left, right = usable(self._allowance.antecedent), usable(self._allowance.consequent) & ~self._is_middle
        return np.array([left.sum(), right.sum(), (left & right).sum()])

    def _signals(self, type: int) -> dict[tuple[Kind, bool], Indices]:
        """The key's second part says whether the signal is of related objects."""
        vocabulary, language = self._vocabulary, self._conditions.language
        found = defaultdict[tuple[Kind, bool], Indices](lambda: np.zeros(3, np.int64))
        own = self._is_value & (vocabulary.type == type) & (self._is_frequent | (type != vocabulary.key_type))
        is_measured, is_mean = np.isin(self._origins, ("map", "distance", "size")), self._origins == "neighbours"
        found[Kind.SPATIAL, False] += self._count(own & is_measured)
        found[Kind.SPILLOVER, False] += self._count(own & is_mean)
        found[Kind.OWN, False] += self._count(own & ~is_measured & ~is_mean)
        if type != vocabulary.key_type or self._conditions.has_where:  # A consequent can narrow such a variable.
            narrower = self._is_concept & (vocabulary.type == type) & (vocabulary.parent >= 0)
            found[Kind.OWN, False] += self._count(narrower) * [0, 1, 0]
        for relation, ends in enumerate(language.skeletons.signatures if language.variables > 1 else ()):
            ways = [ends] if language.skeletons.symmetric[relation] else [ends, ends[::-1]]
            for _, end in (
                way for way in ways if way[0] == type and vocabulary.relation_depth[relation] <= self._level
            ):
                theirs = (self._is_value | self._is_concept) & (vocabulary.type == end)
                is_kin = (end == type) & (vocabulary.parent >= 0) & ~is_measured
                copies = 1 + (self._conditions.has_where and end == type == vocabulary.key_type)
                found[Kind.SPILLOVER, True] += copies * self._count(theirs & is_kin, relation)
                found[Kind.SPATIAL, True] += copies * self._count(theirs & ~is_kin, relation)
        return found

    def totals(self, target: int | None) -> Counter[int]:
        vocabulary, skeletons, totals = self._vocabulary, self._conditions.language.skeletons, Counter[int]()
        related = {end for ends in skeletons.signatures if vocabulary.key_type in ends for end in ends}
        for type in {vocabulary.key_type} | (related if target is None else set()):
            signals = self._signals(type)
            if target is not None:
                kind = self._conditions.covariates.origins[target].kind
                own = (
                    Kind.SPILLOVER
                    if kind == "neighbours"
                    else Kind.OWN
                    if kind in ("own", "hierarchy")
                    else Kind.SPATIAL
                )
                for (other, _), (left, _, _) in signals.items():
                    totals[_joint(own, other)] += int(left)
            for one, (left, right, both) in signals.items() if target is None else ():
                for other, (their_left, their_right, their_both) in signals.items():
                    # A table over another type has a relation to the reference objects on one side.
                    if one <= other and (type == vocabulary.key_type or one[1] or other[1]):
                        pairs = left * their_right + right * their_left - both * their_both
                        totals[_joint(one[0], other[0])] += int(pairs if one != other else (pairs - both) // 2)
            attributes = sum(a.type == vocabulary.types[type].name for a in self._conditions.facts.attributes)
            steps = sum(
                ends == (type, type) and vocabulary.relation_depth[relation] <= self._level
                for relation, ends in enumerate(skeletons.signatures)
            )
            totals[Kind.CLUSTERING] += (attributes if target is None else 1) * steps
        totals[Kind.CLUSTERING] += sum(origin.subject >= 0 for origin in self._conditions.covariates.origins)
        return +totals


def _joint(one: Kind, other: Kind) -> Kind:
    return Kind.SPILLOVER if Kind.SPILLOVER in (one, other) else min(one, other)
