"""Deciding which strong rules are findings. docs/findings.md gives the reasons in the order used here."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations

import numpy as np

from spada.facts.model import Codes, Relation
from spada.facts.provenance import Provenance
from spada.findings import construction
from spada.findings.contribution import Trials, trials_of
from spada.findings.degrees import remaining_share
from spada.findings.neighbourhood import has_spread, is_neighbourhood
from spada.findings.significance import LOG_ALPHA, Autocorrelation, Positions, log_corrections, log_p
from spada.findings.verdicts import Reason, Verdicts
from spada.kernels import Threads
from spada.patterns.language import Language
from spada.patterns.rows import Indices, distinct_rows, first_by
from spada.patterns.selection import Mask, select
from spada.rules import measures
from spada.rules.measures import Floats
from spada.rules.model import Rules
from spada.rules.sets import Cells, Sets
from spada.rules.tables import Tables
from spada.study import model

_DETOUR = 0.25


def needed_in_full(
    rules: Rules, tables: Tables, possible: Callable[[Relation], Codes], positions: Positions
) -> set[int]:
    """Return the relations of which judging reads pairs that no reference object reaches.

    `possible` gives pairs among which are all that a relation has.
    """
    language, vocabulary = rules.language, rules.language.vocabulary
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
        if _follow_relations(language, tables, np.flatnonzero(types == type)).any():
            needed.update(_own_relations(language, type))
    return needed - {-1}


def _follow_relations(language: Language, tables: Tables, chosen: Indices) -> Mask:
    left, right = (language.relations(rows).max(axis=1, initial=-1) >= 0 for rows in (tables.lefts, tables.rights))
    return left[tables.left[chosen]] & right[tables.right[chosen]]


def _own_relations(language: Language, type: int) -> list[int]:
    name = language.vocabulary.types[type].name
    return [n for n, r in enumerate(language.facts.relations) if r.symmetric and r.source == name and r.parent < 0]


def judge(
    rules: Rules,
    tables: Tables,
    task: model.Task,
    sets: Sets,
    provenance: Provenance,
    positions: Positions,
    threads: Threads,
) -> Verdicts:
    """Return each rule's measures, its p-value, and the first reason, if any, why it is no finding."""
    court = _Court(rules, tables, task, sets, Autocorrelation(sets, positions, threads))
    court.rule_out_by_form(provenance)
    court.test_parts(trials_of(rules, court.tables, court.comparisons, court.open_tables(), sets))
    court.test_degrees()
    court.rule_out_rewordings()
    return court.verdicts()


class _Court:
    """A rule keeps the first reason that it is given. Those that get none are the findings."""

    def __init__(
        self, rules: Rules, tables: Tables, task: model.Task, sets: Sets, autocorrelation: Autocorrelation
    ) -> None:
        self.rules, self.task, self.sets, self.autocorrelation = rules, task, sets, autocorrelation
        self.reason = np.zeros(len(rules), np.uint8)
        self.detail, self.other = np.zeros(len(rules), np.int64), np.full(len(rules), -1)
        self.tables = tables
        self.comparisons = self.tables.comparisons(sets)
        self.cells = sets.cells(self.comparisons)
        self.inflation = autocorrelation.inflation(self.comparisons, self.cells)
        factors = log_corrections(rules.patterns, task.limits.consequent)
        self.correction = factors[rules.level, rules.patterns.lengths[rules.pattern]]
        self.has_table = np.bincount(self.tables.rule, minlength=len(rules)) > 0
        self.log_p = self._worst(self.tables.rule, log_p(self.cells, self.inflation))
        self.strength = np.where(self.has_table, np.inf, 0)
        np.minimum.at(self.strength, self.tables.rule, measures.chi_squared(self.cells))

    def _worst(self, rule: Indices, logs: Floats) -> Floats:
        """Return the largest corrected log p-value of each rule, or minus infinity where it has none."""
        worst = np.full(len(self.rules), -np.inf)
        np.maximum.at(worst, rule, logs)
        return worst + self.correction

    def _give(self, reason: Reason, rule: Indices, detail: Indices | int = 0, other: Indices | int = -1) -> None:
        """Give the reason to those of the rules that have none. Where a rule is listed twice, the first counts."""
        first = first_by(rule, len(self.rules))
        given = np.flatnonzero((first >= 0) & (self.reason == Reason.FINDING))
        self.reason[given] = reason
        self.detail[given] = np.broadcast_to(detail, rule.shape)[first[given]]
        self.other[given] = np.broadcast_to(other, rule.shape)[first[given]]

    def _is_open(self, rule: Indices) -> Mask:
        return self.reason[rule] == Reason.FINDING

    def open_tables(self) -> Indices:
        return np.flatnonzero(self._is_open(self.tables.rule))

    def rule_out_by_form(self, provenance: Provenance) -> None:
        language, rule = self.rules.language, self.tables.rule
        self._give(Reason.UNTESTABLE, np.flatnonzero(~self.has_table))
        for known in self.task.all(model.Known):
            self._give(Reason.KNOWN, np.flatnonzero(_is_known(self.rules, known)), known.place.line)
        cause = construction.shared_source(language, self.tables, provenance)
        is_tied = cause < len(construction.CAUSES)
        self._give(Reason.CONSTRUCTION, rule[is_tied], cause[is_tied])
        self._give(Reason.COMMON, rule[~self.cells.is_positive])
        # A test that allows for autocorrelation cannot be asked whether there is any.
        test = construction.predicts_itself(language, self.tables)
        repeats = np.flatnonzero(test > 0)
        is_clear = log_p(self.cells.take(repeats)) + self.correction[rule[repeats]] <= LOG_ALPHA
        self._give(Reason.AUTOCORRELATION, rule[repeats[is_clear]], test[repeats[is_clear]])

    def test_parts(self, trials: Trials) -> None:
        rule, cells = self.tables.rule[trials.table], self.sets.cells(trials.comparisons)
        is_significant = np.append(self.log_p <= LOG_ALPHA, False)
        # Without its link to the reference object, a side is another rule's, and only that rule can replace it.
        counts = ~trials.cuts_off_key | is_significant[trials.simpler]

        np.minimum.at(self.strength, rule[counts], measures.chi_squared(cells.take(counts)))
        # Such a rule is strong only because one of many neighbours is enough, so direct ones are shown first.
        types = self.rules.language.vocabulary.type[self.tables.scopes[self.tables.scope[trials.table], 1]]
        self.strength[rule[~counts & (types == self.rules.language.vocabulary.key_type)]] *= _DETOUR

        def fail(reason: Reason, which: Indices) -> None:
            which = which[np.lexsort((trials.simpler[which], trials.simpler[which] < 0))]
            other = trials.simpler[which] if reason == Reason.REDUNDANT else -1
            self._give(reason, rule[which], trials.name[which], other)

        def test(reason: Reason, which: Indices, inflation: Floats | None) -> None:
            logs = log_p(cells.take(which), inflation)
            fail(reason, which[logs + self.correction[rule[which]] > LOG_ALPHA])

        fail(Reason.REDUNDANT, np.flatnonzero(counts & ~cells.is_positive))
        self._give(Reason.NOT_SIGNIFICANT, np.flatnonzero(~is_significant[:-1]))
        # The exact test is cheap, and fails most parts before their autocorrelation is needed.
        test(Reason.REDUNDANT, np.flatnonzero(counts & self._is_open(rule)), None)
        left = np.flatnonzero(counts & self._is_open(rule))
        inflation = np.ones(len(rule))
        inflation[left] = self.autocorrelation.inflation(trials.comparisons[left], cells.take(left))
        test(Reason.REDUNDANT, left, inflation[left])
        left = np.flatnonzero((trials.reach[:, 0] > 0) & self._is_open(rule))
        share = remaining_share(self.sets, trials.comparisons[left], trials.reach[left])
        test(Reason.NEIGHBOURS, left, inflation[left] / share)

    def test_degrees(self) -> None:
        """Where both sides follow relations, test the table itself among objects with equally many neighbours."""
        language, tables = self.rules.language, self.tables
        vocabulary, relations = language.vocabulary, language.facts.relations
        chosen = self.open_tables()
        chosen = chosen[_follow_relations(language, tables, chosen)]
        for type, bare in enumerate(vocabulary.bare):
            own = [n for n in _own_relations(language, type) if len(relations[n].pairs)]
            which = chosen[vocabulary.type[tables.scopes[tables.scope[chosen], 1]] == type]
            if own and len(which):
                edge = language.skeletons.edge(min(own, key=lambda n: len(relations[n].pairs)), 0, 1)
                row = language.bare_row(language.skeletons.project((type, type), [edge]).skeleton)
                row[0, 1] = bare
                share = remaining_share(self.sets, self.comparisons[which], np.tile([1, -1, *row[0]], (len(which), 1)))
                logs = self._worst(tables.rule[which], log_p(self.cells.take(which), self.inflation[which] / share))
                self._give(Reason.NEIGHBOURS, np.flatnonzero(logs > LOG_ALPHA))

    def rule_out_rewordings(self) -> None:
        """Rules with the very same tables differ only in which variable they call the key."""
        chosen, rule = self.open_tables(), self.tables.rule
        chosen = chosen[np.bincount(rule)[rule[chosen]] == 1]
        tables, table = distinct_rows(self.comparisons[chosen])
        original = rule[chosen[first_by(table, len(tables))]][table]
        is_copy = original != rule[chosen]
        self._give(Reason.REWORDING, rule[chosen[is_copy]], 0, original[is_copy])

    def verdicts(self) -> Verdicts:
        table = first_by(self.tables.rule, len(self.rules), np.abs(np.log(measures.lift(self.cells))))
        found = measures.measures(self.cells, self.inflation)
        columns = {name: np.append(values, np.nan)[table] for name, values in found.items()}
        columns["p_value"] = np.where(self.has_table, np.exp(np.minimum(self.log_p, 0)), np.nan)
        variable, *cells = (np.append(values, 0)[table] for values in (self.tables.variable, *self.cells))
        # With no finding to show, what counts is how near a rule came to being significant.
        is_short = self.reason == Reason.NOT_SIGNIFICANT
        strength = np.where(is_short, -self.log_p, self.strength)
        return Verdicts(columns, variable, Cells(*cells), self.reason, self.detail, self.other, strength)


def _is_known(rules: Rules, known: model.Known) -> Mask:
    vocabulary = rules.language.vocabulary
    antecedent, consequent = rules.literals("antecedent"), rules.literals("consequent")
    if known.consequent is not None:
        wanted = [(antecedent, one) for one in known.antecedent] + [(consequent, one) for one in known.consequent]
        return np.all([side.mention(select(vocabulary, [one])) for side, one in wanted], axis=0)
    ends = [select(vocabulary, [one]) for one in known.antecedent]
    return np.any([antecedent.mention(one) & consequent.mention(other) for one, other in permutations(ends, 2)], axis=0)
