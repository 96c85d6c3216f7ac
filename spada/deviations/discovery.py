"""From the facts to the subgroups that are worth judging."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from spada.arrays import Mask
from spada.deviations.associations import best_pairs
from spada.deviations.model import Subgroups, Target, target_value
from spada.deviations.quality import Scorer
from spada.deviations.search import BeamSearch, TopSearch
from spada.facts.provenance import Provenance
from spada.patterns.language import Engine, Language
from spada.patterns.search import LevelFigures, Search
from spada.patterns.selection import Allowance
from spada.rules.tables import Tables, tables_of_pairs
from spada.runtime.threads import Threads
from spada.study.task import Quest, Task


@dataclass(frozen=True, eq=False)
class Candidates:
    """What a search kept, in the order of its ids: the `top` ones from the highest quality down, and then the rest."""

    found: Subgroups
    top: int
    target: Target | None
    figures: list[LevelFigures]
    allowance: Allowance


def find(
    language: Language,
    task: Task,
    engine: Engine,
    provenance: Provenance,
    threads: Threads,
    on_level: Callable[[LevelFigures], None],
) -> Candidates:
    assert task.quest is not None
    quest, vocabulary, allowance = task.quest, language.vocabulary, Allowance(language.vocabulary, task)
    if quest.kind == "associations":
        sides = replace(task, limits=replace(task.limits, literals=task.limits.literals - 1))
        patterns = Search(language, sides, engine, threads).run(on_level)
        return _ordered(*best_pairs(patterns, task, engine, provenance, threads), None, patterns.figures, allowance)
    target = Target.of(quest, language.facts, provenance)
    is_helper = np.array([attribute.name in quest.helpers for attribute in language.facts.attributes] + [False])
    is_banned = (target.is_made_from(provenance.attributes) | is_helper)[vocabulary.attribute]
    allowance.key_tests &= ~is_banned
    allowance.tests &= ~is_helper[vocabulary.attribute] if quest.allows_neighbours else ~is_banned
    allowance.relations &= ~target.is_made_from(provenance.relations)[:-1]
    scorer = Scorer(target.values, target.weights, quality=quest.quality)
    search = (BeamSearch if quest.beam else TopSearch)(language, task, engine, threads, allowance, scorer)
    search.run(on_level)
    return _ordered(*search.results(), target, search.figures, allowance)


def _ordered(
    found: Subgroups, is_top: Mask, target: Target | None, figures: list[LevelFigures], allowance: Allowance
) -> Candidates:
    order = np.lexsort((-np.round(found.quality, 11), ~is_top))
    return Candidates(found.take(order), int(is_top.sum()), target, figures, allowance)


def tables_for(candidates: Candidates, language: Language, quest: Quest) -> Tables:
    """Return a table for each subgroup. Its right side is the partner, or the target's value or highest class."""
    found, each = candidates.found, np.arange(len(candidates.found))
    if candidates.target is None:
        return tables_of_pairs(language, found.rows, each, found.partner, each)
    right = language.bare_row(language.key_skeleton)
    # Every reference object has a target, so that narrows no scope.
    tables = tables_of_pairs(language, found.rows, each, right, 0 * each)
    value = target_value(language.facts.attributes[candidates.target.attribute], quest)
    language.items(tables.rights)[:, 0] = language.vocabulary.value_test(candidates.target.attribute, value)
    return tables
