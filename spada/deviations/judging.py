"""Deciding which subgroups are findings, by the tests that rules get."""

from __future__ import annotations

from functools import partial, reduce
from itertools import permutations

import numpy as np

from spada.arrays import Floats, Indices
from spada.deviations.discovery import Candidates
from spada.deviations.model import Subgroups, Target
from spada.facts.provenance import Provenance
from spada.findings.choice import NEAR_MISSES, most_marginal, near_misses, overlaps, with_places_for_each
from spada.findings.contribution import Contributions
from spada.findings.family import Family, pair_layers, pattern_layers
from spada.findings.judging import Claims, Judge
from spada.findings.kinds import Kind
from spada.findings.links import Setting
from spada.findings.variables import normal_scores
from spada.findings.verdicts import Reason, Verdicts
from spada.patterns.rows import Rows, RowTable
from spada.rules.sets import LEFT, WITHIN, Sets
from spada.rules.tables import Tables
from spada.study.task import Task

_ALIKE = 0.6  # With this Jaccard index, one subgroup is a near-copy of another.


def judged(
    candidates: Candidates, tables: Tables, task: Task, setting: Setting, provenance: Provenance
) -> tuple[Subgroups, Verdicts, Indices]:
    """Return the top subgroups with any others that are shown, their verdicts, and the positions of those shown.

    A subgroup is tested as the rule "description => target" or, with no target, "description => partner".
    """
    found, target, sets = candidates.found, candidates.target, setting.sets
    language, described = sets.language, RowTable(sets.language.width)
    levels, lengths = language.levels(found.rows).astype(np.int64), language.lengths(found.rows)
    if target is None:
        levels, lengths = np.maximum(levels, language.levels(found.partner)), lengths + language.lengths(found.partner)
    firsts = np.append(np.unique(described.add(found.rows), return_index=True)[1], -1)

    def simpler(table: Indices, _: bool, sides: Rows, side: Indices, _names: Indices) -> Indices:
        return firsts[described.find(sides)[side]] if target else np.full(len(table), -1)

    assert task.quest is not None
    signs = np.where(found.quality < 0, min(task.quest.signs), max(task.quest.signs))
    judge = Judge(setting, Claims(tables, levels, lengths, signs), _family(candidates, task, setting))
    judge.rule_out_by_form(provenance)
    judge.give(Reason.COMMON, np.flatnonzero(signs * found.quality <= 0))
    plain_z = partial(_plain_z, sets, target) if target else None
    judge.test_all(simpler, signs * found.value if target else None, plain_z)
    kept = np.arange(len(found)) < candidates.top
    judge.test(np.flatnonzero(kept))
    verdicts = judge.verdicts(with_intervals=False)
    shown = _choose(found, verdicts, sets, task.limits.findings)
    kept[shown] = True
    verdicts = judge.with_effects(verdicts, np.union1d(np.flatnonzero(verdicts.is_finding & kept), shown))
    return found.take(kept), verdicts.take(kept), (np.cumsum(kept) - 1)[shown]


def _family(candidates: Candidates, task: Task, setting: Setting) -> Family:
    figures, target = candidates.figures, candidates.target
    least = min(each.minimum_count for each in figures)
    longer = pattern_layers(figures) if target else pair_layers(figures, task.limits.literals)
    return Family.of(setting.conditions, candidates.allowance, figures, least, longer, target and target.attribute)


def _plain_z(sets: Sets, target: Target, parts: Contributions) -> Floats:
    """Compare the target's weighted normal scores in each subgroup with those in the rest of its baseline."""
    known = ~np.isnan(target.values)
    scores, weights = np.zeros(len(known)), known / 1 if target.weights is None else np.where(known, target.weights, 0)
    scores[known] = normal_scores(target.values[known])
    terms = np.array([weights, weights * scores, weights * scores**2, weights**2])
    numbers, which = np.unique(parts.comparisons[:, [WITHIN, LEFT]], return_inverse=True)
    members = sets.members(sets.table.rows[numbers])
    sums = np.array([terms @ members(n) for n in range(len(numbers))]).reshape(-1, len(terms))
    baseline, inside = sums[which.reshape(-1, 2)].transpose(1, 2, 0)
    outside = baseline - inside
    with np.errstate(all="ignore"):
        variance = baseline[2] / baseline[0] - (baseline[1] / baseline[0]) ** 2
        spread = np.sqrt(variance * (inside[3] / inside[0] ** 2 + outside[3] / outside[0] ** 2))
        z = (inside[1] / inside[0] - outside[1] / outside[0]) / spread
    return np.where((outside[0] > 1e-9 * baseline[0]) & (variance > 1e-12), np.nan_to_num(z), 0)


def _choose(found: Subgroups, verdicts: Verdicts, sets: Sets, most: int) -> Indices:
    """Return up to `most` findings that are no near-copies of one another or, with no finding, the nearest misses."""
    if not verdicts.is_finding.any():
        misses = near_misses(verdicts, np.ones(len(found), bool))
        return _distinct(found, misses, 1 / np.arange(1, len(misses) + 1), sets, min(most, NEAR_MISSES))
    kinds = [np.flatnonzero(verdicts.is_finding & (verdicts.kind == kind)) for kind in Kind]
    return with_places_for_each([_distinct(found, own, np.abs(found.quality[own]), sets, most) for own in kinds], most)


def _distinct(found: Subgroups, chosen: Indices, significance: Floats, sets: Sets, most: int) -> Indices:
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

    return chosen[most_marginal(significance, similarity, most)]
