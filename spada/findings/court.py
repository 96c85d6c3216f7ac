"""Trying claims, each of which has some 2x2 tables. Rules and subgroups both come before this court."""

from __future__ import annotations

import numpy as np

from spada.arrays import Floats, Indices, Mask
from spada.facts.provenance import Provenance
from spada.findings import construction
from spada.findings.contribution import Trials
from spada.findings.degrees import remaining_share
from spada.findings.significance import LOG_ALPHA, Autocorrelation, log_p
from spada.findings.verdicts import Reason, Verdicts
from spada.patterns.language import Language
from spada.patterns.rows import distinct_rows, first_by
from spada.rules import measures
from spada.rules.sets import Cells, Sets
from spada.rules.tables import Tables

_DETOUR = 0.25


class Court:
    """A claim keeps the first reason that it is given. Those that get none are the findings."""

    def __init__(
        self, sets: Sets, autocorrelation: Autocorrelation, tables: Tables, comparisons: Indices, correction: Floats
    ) -> None:
        """`correction` has the log of the factor on each claim's p-value, and `comparisons` the sets of each table."""
        self.sets, self.autocorrelation, self.tables, self.comparisons = sets, autocorrelation, tables, comparisons
        self.correction, size = correction, len(correction)
        self.reason, self.detail, self.other = np.zeros(size, np.uint8), np.zeros(size, np.int64), np.full(size, -1)
        self.cells = sets.cells(comparisons)
        self.inflation = autocorrelation.inflation(comparisons, self.cells)
        self.has_table = np.bincount(tables.rule, minlength=size) > 0
        self.log_p = self._worst(tables.rule, log_p(self.cells, self.inflation))
        self.strength = np.where(self.has_table, np.inf, 0)
        np.minimum.at(self.strength, tables.rule, measures.chi_squared(self.cells))
        self.give(Reason.UNTESTABLE, np.flatnonzero(~self.has_table))

    def _worst(self, rule: Indices, logs: Floats) -> Floats:
        """Return the largest corrected log p-value of each rule, or minus infinity where it has none."""
        worst = np.full(len(self.reason), -np.inf)
        np.maximum.at(worst, rule, logs)
        return worst + self.correction

    def give(self, reason: Reason, rule: Indices, detail: Indices | int = 0, other: Indices | int = -1) -> None:
        """Give the reason to those of the rules that have none. Where a rule is listed twice, the first counts."""
        first = first_by(rule, len(self.reason))
        given = np.flatnonzero((first >= 0) & (self.reason == Reason.FINDING))
        self.reason[given] = reason
        self.detail[given] = np.broadcast_to(detail, rule.shape)[first[given]]
        self.other[given] = np.broadcast_to(other, rule.shape)[first[given]]

    def _is_open(self, rule: Indices) -> Mask:
        return self.reason[rule] == Reason.FINDING

    def open_tables(self) -> Indices:
        return np.flatnonzero(self._is_open(self.tables.rule))

    def rule_out_by_form(self, provenance: Provenance) -> None:
        language, rule = self.sets.language, self.tables.rule
        cause = construction.shared_source(language, self.tables, provenance)
        is_tied = cause < len(construction.CAUSES)
        self.give(Reason.CONSTRUCTION, rule[is_tied], cause[is_tied])
        self.give(Reason.COMMON, rule[~self.cells.is_positive])
        # A test that allows for autocorrelation cannot be asked whether there is any.
        test = construction.predicts_itself(language, self.tables)
        repeats = np.flatnonzero(test > 0)
        is_clear = log_p(self.cells.take(repeats)) + self.correction[rule[repeats]] <= LOG_ALPHA
        self.give(Reason.AUTOCORRELATION, rule[repeats[is_clear]], test[repeats[is_clear]])

    def test_parts(self, trials: Trials) -> None:
        rule, cells = self.tables.rule[trials.table], self.sets.cells(trials.comparisons)
        is_significant = np.append(self.log_p <= LOG_ALPHA, False)
        # Without its link to the reference object, a side is another rule's, and only that rule can replace it.
        counts = ~trials.cuts_off_key | is_significant[trials.simpler]

        np.minimum.at(self.strength, rule[counts], measures.chi_squared(cells.take(counts)))
        # Such a rule is strong only because one of many neighbours is enough, so direct ones are shown first.
        types = self.sets.language.vocabulary.type[self.tables.scopes[self.tables.scope[trials.table], 1]]
        self.strength[rule[~counts & (types == self.sets.language.vocabulary.key_type)]] *= _DETOUR

        def fail(reason: Reason, which: Indices) -> None:
            which = which[np.lexsort((trials.simpler[which], trials.simpler[which] < 0))]
            other = trials.simpler[which] if reason == Reason.REDUNDANT else -1
            self.give(reason, rule[which], trials.name[which], other)

        def test(reason: Reason, which: Indices, inflation: Floats | None) -> None:
            logs = log_p(cells.take(which), inflation)
            fail(reason, which[logs + self.correction[rule[which]] > LOG_ALPHA])

        fail(Reason.REDUNDANT, np.flatnonzero(counts & ~cells.is_positive))
        self.give(Reason.NOT_SIGNIFICANT, np.flatnonzero(~is_significant[:-1]))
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
        language, tables = self.sets.language, self.tables
        vocabulary, relations = language.vocabulary, language.facts.relations
        chosen = self.open_tables()
        chosen = chosen[follow_relations(language, tables, chosen)]
        for type, bare in enumerate(vocabulary.bare):
            own = [n for n in own_relations(language, type) if len(relations[n].pairs)]
            which = chosen[vocabulary.type[tables.scopes[tables.scope[chosen], 1]] == type]
            if own and len(which):
                edge = language.skeletons.edge(min(own, key=lambda n: len(relations[n].pairs)), 0, 1)
                row = language.bare_row(language.skeletons.project((type, type), [edge]).skeleton)
                row[0, 1] = bare
                share = remaining_share(self.sets, self.comparisons[which], np.tile([1, -1, *row[0]], (len(which), 1)))
                logs = self._worst(tables.rule[which], log_p(self.cells.take(which), self.inflation[which] / share))
                self.give(Reason.NEIGHBOURS, np.flatnonzero(logs > LOG_ALPHA))

    def rule_out_rewordings(self) -> None:
        """Rules with the very same tables differ only in which variable they call the key."""
        chosen, rule = self.open_tables(), self.tables.rule
        chosen = chosen[np.bincount(rule)[rule[chosen]] == 1]
        tables, table = distinct_rows(self.comparisons[chosen])
        original = rule[chosen[first_by(table, len(tables))]][table]
        is_copy = original != rule[chosen]
        self.give(Reason.REWORDING, rule[chosen[is_copy]], 0, original[is_copy])

    def verdicts(self) -> Verdicts:
        table = first_by(
            self.tables.rule, len(self.reason), np.abs(np.log(np.maximum(measures.lift(self.cells), 1e-300)))
        )
        found = measures.measures(self.cells, self.inflation)
        columns = {name: np.append(values, np.nan)[table] for name, values in found.items()}
        columns["p_value"] = np.where(self.has_table, np.exp(np.minimum(self.log_p, 0)), np.nan)
        variable, *cells = (np.append(values, 0)[table] for values in (self.tables.variable, *self.cells))
        # With no finding to show, what counts is how near a rule came to being significant.
        is_short = self.reason == Reason.NOT_SIGNIFICANT
        strength = np.where(is_short, -self.log_p, self.strength)
        return Verdicts(columns, variable, Cells(*cells), self.reason, self.detail, self.other, strength)


def follow_relations(language: Language, tables: Tables, chosen: Indices) -> Mask:
    left, right = (language.relations(rows).max(axis=1, initial=-1) >= 0 for rows in (tables.lefts, tables.rights))
    return left[tables.left[chosen]] & right[tables.right[chosen]]


def own_relations(language: Language, type: int) -> list[int]:
    name = language.vocabulary.types[type].name
    return [n for n, r in enumerate(language.facts.relations) if r.symmetric and r.source == name and r.parent < 0]
