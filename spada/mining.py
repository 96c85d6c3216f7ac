"""A study's facts to a run: the search, and the judging of what it finds."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from spada.arrays import Mask
from spada.background.prover import Prover
from spada.background.session import Session
from spada.deviations import discovery
from spada.engines.bitset import BitsetEngine
from spada.engines.prolog import PrologEngine
from spada.errors import counted
from spada.facts.progressive import possible_pairs
from spada.facts.provenance import Provenance, provenance
from spada.findings.choice import choose
from spada.findings.gaps import doubts
from spada.findings.judging import judge, needed_in_full
from spada.findings.verdicts import Verdicts
from spada.outputs.rules import RuleRun
from spada.outputs.subgroups import SubgroupRun
from spada.patterns.language import Engine, Language
from spada.patterns.search import LevelFigures, Patterns, search
from spada.preparation import Prepared
from spada.rules.model import Rules
from spada.rules.negative import negative_associations
from spada.rules.sets import Sets
from spada.rules.splitting import strong_rules
from spada.rules.tables import Tables, tables_of
from spada.rules.thresholds import choose_levels
from spada.runtime.context import Runtime
from spada.study.files import COMPARISONS
from spada.study.task import Bound, Negative, Task


class Mining:
    """Holds the facts, the language and the engine, which change together when a partial relation is completed."""

    def __init__(
        self, prepared: Prepared, runtime: Runtime, say: Callable[[str], None], prolog: Session | None
    ) -> None:
        """Given a `prolog`, it is that which counts the candidates."""
        assert prepared.study.task is not None
        self.prepared, self.task, self._say, self._prolog = prepared, prepared.study.task, say, prolog
        self._threads, self._cluster, self._positions = (
            runtime.threads,
            runtime.cluster,
            prepared.extraction.maps.positions,
        )
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.language = Language(self.prepared.facts, self.task.limits, self.prepared.memory)
        vars(self).pop("engine", None)

    @cached_property
    def engine(self) -> Engine:
        if self._prolog:
            return PrologEngine(self.language, Prover(self._prolog, self.language.facts, jobs=self._threads.jobs))
        return self._bitsets(self.language)

    def _bitsets(self, language: Language) -> Engine:
        """Work that is no part of the search is done on bitsets, whichever engine the run has."""
        if language is self.language and isinstance(vars(self).get("engine"), BitsetEngine):
            return self.engine
        return BitsetEngine(language, self._threads, self._positions, self._cluster)

    @cached_property
    def _sources(self) -> Provenance:
        return provenance(
            self.prepared.study, self.prepared.facts, self.prepared.extraction.layers, self.prepared.calls
        )

    def _complete(self, relations: Collection[int]) -> None:
        if not all(self.prepared.facts.relations[number].is_complete for number in relations):
            self.prepared = self.prepared.completed(relations)
            self.language = self.language.on(self.prepared.facts)
            vars(self).pop("engine", None)

    def _complete_for(self, tables: Tables) -> None:
        if not self.prepared.is_complete:
            possible = partial(possible_pairs, estimates=self.prepared.extraction.estimates)
            self._complete(needed_in_full(self.language, tables, possible, self._positions))

    def _on_level(self, figures: LevelFigures) -> None:
        found = f"{counted(figures.candidates, 'candidate')}, {figures.patterns:,}"
        found += " refined further" if self.task.quest else " frequent"
        self._say(f"level {figures.level.number}: {found} ({figures.seconds:.2f} s)")

    def _patterns(self) -> Patterns:
        if not self.task.levels:
            self.task = choose_levels(self.language, self.task, self._bitsets(self.language), self._threads)
            self.prepared = replace(self.prepared, study=replace(self.prepared.study, task=self.task))
            self._start_afresh()  # A new language numbers its skeletons as a study with these lines would.
        patterns = search(self.language, self.task, self.engine, self._threads, self._on_level)
        if len(patterns.table) > 1 or self.prepared.is_complete:
            return patterns
        self._complete(range(len(self.prepared.facts.relations)))  # The best support may be a dropped relation's.
        return search(self.language, self.task, self.engine, self._threads)

    def rules(self) -> RuleRun:
        patterns, task, threads = self._patterns(), self.task, self._threads
        rules = strong_rules(patterns, task, self.engine, threads)
        negatives = next((negative_associations(patterns, task, c, self.engine) for c in task.all(Negative)), None)
        started, verdicts = time.perf_counter(), Verdicts.none()
        if len(rules):
            self._complete_for(tables := tables_of(rules))
            rules, sets = (
                replace(rules, patterns=replace(patterns, language=self.language)),
                Sets(self.language, self.engine),
            )
            verdicts = judge(rules, tables, task, sets, self._sources, self._positions, threads)
            kept = _within_bounds(rules, verdicts, task)
            rules, verdicts = rules.take(kept), verdicts.take(kept)
        shown = choose(rules, verdicts, self.engine, task.limits.findings)
        verdicts = replace(
            verdicts, doubts=doubts(rules, np.union1d(np.flatnonzero(verdicts.is_finding), shown), self._bitsets)
        )
        seconds = time.perf_counter() - started
        return RuleRun(self.prepared, self.language, patterns.figures, verdicts, shown, seconds, rules, negatives)

    def subgroups(self) -> SubgroupRun:
        candidates = discovery.find(self.language, self.task, self.engine, self._sources, self._threads, self._on_level)
        started, found, verdicts, shown = time.perf_counter(), candidates.found, Verdicts.none(), np.zeros(0, np.int64)
        members = np.zeros((0, 1), np.uint64)
        if len(found):
            self._complete_for(tables := discovery.tables_for(candidates, self.language))
            sets = Sets(self.language, self.engine)
            found, verdicts, shown = discovery.judged(
                candidates, tables, self.task, sets, self._sources, self._positions, self._threads
            )
            members = sets.covers(found.rows)
        common = self.prepared, self.language, candidates.figures, verdicts, shown, time.perf_counter() - started
        return SubgroupRun(*common, found, candidates.top, candidates.target, members)


def _within_bounds(rules: Rules, verdicts: Verdicts, task: Task) -> Mask:
    """Say which rules meet every `keep` line. A blank measure meets none."""
    columns, kept = rules.figures() | verdicts.measures, np.ones(len(rules), bool)
    for bound in task.all(Bound):
        kept &= COMPARISONS[bound.comparison](columns[bound.measure], bound.value)
    return kept
