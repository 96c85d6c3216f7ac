"""From the facts to judged subgroups."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from spada.arrays import Indices, Mask
from spada.deviations import judging
from spada.deviations.associations import best_pairs
from spada.deviations.model import Subgroups, Target
from spada.deviations.quality import Scorer
from spada.deviations.search import BeamSearch, TopSearch
from spada.facts.model import Positions
from spada.facts.provenance import Provenance
from spada.findings.significance import Autocorrelation
from spada.findings.verdicts import Verdicts
from spada.patterns.language import Engine, Language
from spada.patterns.search import LevelFigures, Search
from spada.patterns.selection import Allowance
from spada.rules.sets import Sets
from spada.rules.tables import Tables, scopes_of
from spada.runtime.threads import Threads
from spada.study.task import Task


@dataclass(frozen=True, eq=False)
class Candidates:
    """What a search kept, in the order of its ids: the `top` ones from the highest quality down, and then the rest."""

    found: Subgroups
    top: int
    target: Target | None
    figures: list[LevelFigures]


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
        return _ordered(*best_pairs(patterns, task, engine, provenance, threads), None, patterns.figures)
    target = Target.of(quest, language.facts, provenance)
    is_helper = np.array([attribute.name in quest.helpers for attribute in language.facts.attributes] + [False])
    is_banned = (target.is_made_from(provenance.attributes) | is_helper)[vocabulary.attribute]
    allowance.key_tests &= ~is_banned
    allowance.tests &= ~is_helper[vocabulary.attribute] if quest.allows_neighbours else ~is_banned
    allowance.relations &= ~target.is_made_from(provenance.relations)[:-1]
    scorer = Scorer(target.values, target.weights, quality=quest.quality)
    search = (BeamSearch if quest.beam else TopSearch)(language, task, engine, threads, allowance, scorer)
    search.run(on_level)
    return _ordered(*search.results(), target, search.figures)


def _ordered(found: Subgroups, is_top: Mask, target: Target | None, figures: list[LevelFigures]) -> Candidates:
    return Candidates(
        found.take(np.lexsort((-np.round(found.quality, 11), ~is_top))), int(is_top.sum()), target, figures
    )


def tables_for(candidates: Candidates, language: Language) -> Tables:
    """Return a table for each subgroup. Its right side is the partner, or else stands for the target's attribute."""
    found, each = candidates.found, np.arange(len(candidates.found))
    # Every reference object has a target, so that narrows no scope.
    rights = found.partner if found.has_partners else language.bare_row(language.key_skeleton).repeat(len(found), 0)
    scopes, scope = scopes_of(language, found.rows, each, rights, each)
    if candidates.target is not None:
        language.items(rights)[:, 0] = language.vocabulary.value_test(candidates.target.attribute, 0)
    return Tables(each, 0 * each, each, each, scope, found.rows, rights, scopes)


def judged(
    candidates: Candidates,
    tables: Tables,
    task: Task,
    sets: Sets,
    provenance: Provenance,
    positions: Positions,
    threads: Threads,
) -> tuple[Subgroups, Verdicts, Indices]:
    """Return the top subgroups with any others that are shown, their verdicts, and the positions of those shown."""
    assert task.quest is not None
    found, autocorrelation = candidates.found, Autocorrelation(sets, positions, threads)
    verdicts = judging.judge(
        found, tables, candidates.target, task.quest, candidates.figures, sets, autocorrelation, provenance
    )
    shown = judging.choose(found, verdicts, sets, task.limits.findings)
    kept = np.arange(len(found)) < candidates.top
    shown = shown[kept[shown] | verdicts.is_finding[shown]]
    kept[shown] = True
    return found.take(kept), verdicts.take(kept), (np.cumsum(kept) - 1)[shown]
