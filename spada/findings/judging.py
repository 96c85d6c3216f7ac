"""Deciding which strong rules are findings. docs/findings.md gives the reasons in the order used here."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations

import numpy as np

from spada.arrays import Codes, Mask
from spada.facts.model import Positions, Relation
from spada.facts.provenance import Provenance
from spada.findings.contribution import trials_of
from spada.findings.court import Court, follow_relations, own_relations
from spada.findings.neighbourhood import has_spread, is_neighbourhood
from spada.findings.significance import Autocorrelation, log_factors, rule_layers
from spada.findings.verdicts import Reason, Verdicts
from spada.patterns.language import Language
from spada.patterns.selection import select
from spada.rules.model import Rules
from spada.rules.sets import Sets
from spada.rules.tables import Tables
from spada.runtime.threads import Threads
from spada.study.task import Known, Task


def needed_in_full(
    language: Language, tables: Tables, possible: Callable[[Relation], Codes], positions: Positions
) -> set[int]:
    """Return the relations of which judging reads pairs that no reference object reaches.

    `possible` gives pairs among which are all that a relation has.
    """
    vocabulary = language.vocabulary
    relations, elsewhere = language.facts.relations, tables.variable > 0
    lefts = language.relations(tables.lefts[np.unique(tables.left[elsewhere])])
    needed = {*language.relations(tables.rights[np.unique(tables.right[elsewhere])]).ravel().tolist()}
    needed.update(lefts[(lefts >= 0).sum(axis=1) > 1].ravel().tolist())  # Without a part, these lose the key.
    types = vocabulary.type[tables.scopes[tables.scope, 1]]
    for type in np.unique(types).tolist():
        objects = vocabulary.types[type]
        partial = [
            (n, r) for n, r in enumerate(relations) if not r.is_complete and objects.name in (r.source, r.target)
        ]
        has_map = bool(partial) and has_spread(positions(objects.name))
        needed.update(n for n, r in partial if is_neighbourhood(r, possible(r), objects, has_map=has_map))
        if follow_relations(language, tables, np.flatnonzero(types == type)).any():
            needed.update(own_relations(language, type))
    return needed - {-1}


def judge(
    rules: Rules,
    tables: Tables,
    task: Task,
    sets: Sets,
    provenance: Provenance,
    positions: Positions,
    threads: Threads,
) -> Verdicts:
    """Return each rule's measures, its p-value, and the first reason, if any, why it is no finding."""
    factors = log_factors(rule_layers(rules.patterns, task.limits.consequent))
    correction = factors[rules.level, rules.patterns.lengths[rules.pattern]]
    court = Court(sets, Autocorrelation(sets, positions, threads), tables, tables.comparisons(sets), correction)
    for known in task.all(Known):
        court.give(Reason.KNOWN, np.flatnonzero(_is_known(rules, known)), known.place.line)
    court.rule_out_by_form(provenance)
    court.test_parts(trials_of(rules, tables, court.comparisons, court.open_tables(), sets))
    court.test_degrees()
    court.rule_out_rewordings()
    return court.verdicts()


def _is_known(rules: Rules, known: Known) -> Mask:
    vocabulary = rules.language.vocabulary
    antecedent, consequent = rules.literals("antecedent"), rules.literals("consequent")
    if known.consequent is not None:
        wanted = [(antecedent, one) for one in known.antecedent] + [(consequent, one) for one in known.consequent]
        return np.all([side.mention(select(vocabulary, [one])) for side, one in wanted], axis=0)
    ends = [select(vocabulary, [one]) for one in known.antecedent]
    return np.any([antecedent.mention(one) & consequent.mention(other) for one, other in permutations(ends, 2)], axis=0)
