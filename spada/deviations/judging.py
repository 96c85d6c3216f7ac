"""Deciding which subgroups are findings, in the court that rules come before."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from itertools import permutations

import numpy as np

from spada.arrays import Indices, pack
from spada.deviations.model import Subgroups, Target
from spada.facts.provenance import Provenance
from spada.findings.choice import most_marginal, overlaps
from spada.findings.contribution import Trials
from spada.findings.court import Court
from spada.findings.parts import pair_up, parts_of
from spada.findings.significance import Autocorrelation, log_factors
from spada.findings.verdicts import Reason, Verdicts
from spada.patterns.rows import RowTable, distinct_rows
from spada.patterns.search import LevelFigures
from spada.rules.sets import LEFT, RIGHT, WITHIN, Sets
from spada.rules.tables import Tables
from spada.study.task import Quest

_CUTS = 15
_ALIKE = 0.6  # With this Jaccard index, one subgroup is a near-copy of another.


def judge(
    found: Subgroups,
    tables: Tables,
    target: Target | None,
    quest: Quest,
    figures: list[LevelFigures],
    sets: Sets,
    autocorrelation: Autocorrelation,
    provenance: Provenance,
) -> Verdicts:
    """Test each subgroup as the rule "description => target" or, with no target, "description => partner".

    A number is tested by whether it is above its median among the objects compared. At the low end, the
    consequent is negated.
    """
    language, rights, is_low = sets.language, tables.rights, found.quality < 0
    consequents = _Consequents(sets, target)
    comparisons = tables.comparisons(sets)
    levels, lengths = language.levels(found.rows), language.lengths(found.rows)
    if target is None:
        levels, lengths = np.ones_like(levels), lengths + language.lengths(rights)
    correction = log_factors(_layers(figures, quest, language.limits.literals))[levels, lengths]
    court = Court(sets, autocorrelation, tables, consequents.set(comparisons, is_low), correction)
    court.rule_out_by_form(provenance)

    described = RowTable(language.width)
    firsts = np.append(np.unique(described.add(found.rows), return_index=True)[1], -1)
    trials = []
    for rows in [found.rows] if target else [found.rows, rights]:
        parts = parts_of(language, rows)
        owner, part = pair_up(parts, court.open_tables())
        table = court.open_tables()[owner]
        tested = comparisons[table]
        tested[:, WITHIN] = sets.add(parts.baseline)[part]
        simpler = firsts[described.find(parts.simpler[part])] if target else np.full(len(part), -1)
        tested = consequents.set(tested, is_low[table])
        trials.append(Trials(table, tested, parts.name[part], simpler, parts.reach[part], np.zeros(len(part), bool)))
    court.test_parts(Trials(*map(np.concatenate, zip(*trials, strict=True))))
    court.test_degrees()
    return court.verdicts()


class _Consequents:
    """Puts the target's sets, or the opposites of partners, into comparisons."""

    def __init__(self, sets: Sets, target: Target | None) -> None:
        self._sets, self._target = sets, target
        if target is not None:
            values = target.values
            sample = np.sort(values[~np.isnan(values)])
            cuts = np.unique(sample[len(sample) * np.arange(_CUTS + 1) // (_CUTS + 1)])
            cuts = np.unique(np.append(cuts[cuts < sample[-1]], sample[np.searchsorted(sample, sample[-1]) - 1]))
            self._above = sets.given(pack(values > cuts[:, None]))

    def set(self, comparisons: Indices, is_low: np.ndarray) -> Indices:
        comparisons = comparisons.copy()
        if self._target is not None and len(self._above) == 1:  # A share has one cut, so nothing need be counted.
            comparisons[:, RIGHT] = self._above[0]
        elif self._target is not None:
            tried = comparisons.repeat(len(self._above), axis=0)
            tried[:, RIGHT], tried[:, LEFT] = np.tile(self._above, len(comparisons)), tried[:, WITHIN]
            distinct, which = distinct_rows(tried)
            cells = self._sets.cells(distinct.astype(np.int64)).take(which)
            imbalance = np.abs(2 * cells.consequent - cells.n).reshape(-1, len(self._above))
            comparisons[:, RIGHT] = self._above[imbalance.argmin(axis=1)]
        if is_low.any():
            comparisons[is_low, RIGHT] = self._sets.opposites(comparisons[is_low, RIGHT])
        return comparisons


def _layers(figures: list[LevelFigures], quest: Quest, literals: int) -> Counter[tuple[int, int]]:
    """Return the number of tests that the search could have made, at each level and length."""
    layers: Counter[tuple[int, int]] = Counter()
    for each in figures:
        for (edges, values), size in each.space.items():
            layers[1 if quest.kind == "associations" else each.level.number, edges + values] += size
    sizes = {key: size for key, size in layers.items() if key[1]}
    if quest.kind == "associations":
        pairs: Counter[tuple[int, int]] = Counter()
        for (_, left), ours in sizes.items():
            pairs.update({(1, left + right): ours * theirs // 2 + 1 for (_, right), theirs in sizes.items()})
        sizes = {key: size for key, size in pairs.items() if key[1] <= literals}
    return Counter({key: size * len(quest.signs) for key, size in sizes.items()})


def choose(found: Subgroups, verdicts: Verdicts, sets: Sets, most: int) -> Indices:
    """Return up to `most` findings that are no near-copies of one another or, with no finding, the best others."""
    chosen = np.flatnonzero(verdicts.is_finding if verdicts.is_finding.any() else verdicts.reason != Reason.REDUNDANT)
    if not len(chosen):
        return chosen
    sides = [sets.covers(rows[chosen]) for rows in (found.rows, found.partner)[: 1 + found.has_partners]]
    is_high = found.quality[chosen] > 0

    def similarity(n: int) -> np.ndarray:
        alike = reduce(
            np.maximum,
            (
                reduce(np.minimum, (overlaps(ours, own[n]) for ours, own in zip(sides, order, strict=True)))
                for order in permutations(sides)
            ),
        )
        return np.minimum(alike / _ALIKE, 1) * (is_high == is_high[n])

    return chosen[most_marginal(np.abs(found.quality[chosen]), similarity, most)]
