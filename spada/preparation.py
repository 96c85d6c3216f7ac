"""A study's text to its facts: the stages before the search."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from spada.background.answers import add_background, refuse_built_in_names
from spada.background.files import Background, RuleFile
from spada.background.session import Session
from spada.errors import Fault, Faults, SpadaError, counted, nearest, some
from spada.facts.extract import Extraction, extract
from spada.facts.model import Facts
from spada.facts.progressive import brought_up_to_date, completed, refined
from spada.geometry.relations import is_among
from spada.kernels import Threads
from spada.patterns.selection import check_clause
from spada.patterns.vocabulary import Vocabulary
from spada.study.check import read_study
from spada.study.model import Study, Task


@dataclass(frozen=True)
class Prepared:
    """A checked study and all its facts. `calls` says which predicates each rule of the background calls."""

    study: Study
    facts: Facts
    extraction: Extraction
    rule_files: tuple[RuleFile, ...]
    calls: list[Any]
    warnings: tuple[Fault, ...]

    @property
    def notes(self) -> list[str]:
        """What was repaired or left out on the way."""
        notes = [note for layer in self.extraction.layers.values() for note in layer.records.notes]
        return list(dict.fromkeys([*notes, *_islands(self.study, self.facts)]))

    @property
    def is_complete(self) -> bool:
        return all(relation.is_complete for relation in self.facts.relations)

    def completed(self, relations: Collection[int] | None = None) -> Prepared:
        """Return the same with some of the relations complete, or all."""
        return replace(self, facts=completed(self.facts, self.extraction.estimates, relations))


def prepare(
    path: Path,
    session: Session,
    *,
    trust: bool,
    text: str | None = None,
    frames: Mapping[str, Any] | None = None,
    threads: Threads | None = None,
    all_facts: bool = True,
) -> Prepared:
    """Read everything that the study names, or raise a SpadaError that lists every fault found.

    Without `all_facts`, geometric relations get only the pairs that the background or the search can use.
    """
    faults = Faults()
    study = replace(read_study(path, faults, text), frames=frames or {})
    named = [file.path for file in study.files]
    for name in study.frames:
        if name not in named:
            faults.error(f"the study reads nothing called '{name}'", hint=nearest(str(name), named, "files"))
    extraction = extract(study, faults, threads or Threads())
    background = Background(study, session, faults, trust=trust)
    refuse_built_in_names(study, background)
    facts, estimates = extraction.facts, extraction.estimates
    # A relation of the rule files must be checked against all of its parent.
    parents = {relation.parent for relation in study.relations if not relation.definition}
    for relation in facts.relations:
        if all_facts or not study.task or relation.name in parents or background.may_call(relation.name):
            with faults.gathering():
                estimates[relation.key].settle()
    facts = brought_up_to_date(facts, estimates)
    with faults.gathering():
        facts = add_background(study, replace(extraction, facts=facts), background)
    if len(facts.relations) == len(study.relations) and not faults.errors:
        with faults.gathering():
            facts = _in_hierarchies(study, facts)
    if (
        study.task
        and len(facts.types) == len(study.types)
        and not (faults.errors and any(r.parent for r in study.relations))
    ):
        with faults.gathering():
            _check_levels(study, facts)
    faults.stop_on_errors()
    if study.task and study.task.clauses:
        _check_selectors(study.task, facts, faults)
    if study.task and not all(relation.is_complete for relation in facts.relations):
        facts = refined(facts, estimates, study.limits, study.task.least_supports(max(facts.relation_tree.depths)))
    _warn_of_empty_facts(study, facts, faults)
    _warn_of_flags(study, facts, faults)
    files, calls = tuple(background.files.values()), background.ask("dependencies")
    return Prepared(study, facts, extraction, files, calls, tuple(faults.warnings))


def _in_hierarchies(study: Study, facts: Facts) -> Facts:
    """Give each relation its parent. Under a directed one, a relation is directed too."""
    keys, relations = [relation.key for relation in facts.relations], list(facts.relations)
    for number, (statement, relation) in enumerate(zip(study.relations, facts.relations, strict=True)):
        if statement.parent:
            above = keys.index((statement.parent, *relation.key[1:]))
            strays = () if statement.definition else relation.pairs[~is_among(relation.pairs, relations[above].pairs)]
            for source, target in strays:
                ends = facts.types[relation.source].objects[source], facts.types[relation.target].objects[target]
                message = f"{relation.name}({ends[0].text}, {ends[1].text}) holds, but '{statement.parent}' does not"
                raise SpadaError(message, statement.parent.place, f"Call {statement.parent}/2 in its rule.")
            relations[number] = replace(
                relation, parent=above, symmetric=relation.symmetric and relations[above].symmetric
            )
    return replace(facts, relations=tuple(relations))


def _islands(study: Study, facts: Facts) -> Iterator[str]:
    for statement, relation in zip(study.relations, facts.relations, strict=True):
        is_contiguity = [test.name for test in statement.tests] in (["adjacent"], ["touches"], ["shares_edge"])
        if is_contiguity and relation.symmetric and relation.is_complete and not statement.parent:
            objects = facts.types[relation.source].objects
            if len(alone := np.flatnonzero(np.bincount(relation.pairs[:, 0], minlength=len(objects)) == 0)):
                examples = some((objects[code].label for code in alone), 5)
                yield f"{relation.name}: {counted(len(alone), 'island')} of type {relation.source} ({examples})"


def _check_selectors(task: Task, facts: Facts, faults: Faults) -> None:
    vocabulary = Vocabulary(facts)
    for clause in task.clauses:
        with faults.gathering():
            check_clause(vocabulary, clause)
    faults.stop_on_errors()


def _check_levels(study: Study, facts: Facts) -> None:
    assert study.task is not None
    chains = [[str(hierarchy.type), *map(str, hierarchy.steps)] for hierarchy in study.hierarchies]
    chains += [list(map(str, attribute.steps)) for attribute in study.attributes]
    trees = [type.concepts for type in facts.types.values()] + [attribute.values for attribute in facts.attributes]
    for hierarchy in [*trees, facts.relation_tree]:
        chains.append(hierarchy.path(max(range(len(hierarchy.nodes)), key=hierarchy.depths.__getitem__, default=-1)))
    deepest = max(chains, key=len, default=[])
    for level in study.task.levels[len(deepest) :][:1]:
        hint = f"The deepest is {' > '.join(deepest)}. Remove this line, or add a column to a hierarchy."
        if len(deepest) < 2:
            hint = "The study has no hierarchy. Remove this line, or add one: hierarchy TYPE: COLUMN"
        raise SpadaError(f"no hierarchy has a level {level.number}", level.place, hint)


def _warn_of_empty_facts(study: Study, facts: Facts, faults: Faults) -> None:
    """The background has its own warnings for what it defines."""
    for statement, relation in zip(study.relations, facts.relations, strict=True):
        if statement.definition and relation.is_complete and not len(relation.pairs) and not statement.is_broad:
            hint = "Check that the layers cover the same area, and that each has the right CRS."
            faults.warn(f"'{relation.name}' holds for no pair", statement.name.place, "" if statement.parent else hint)
    for declared, attribute in zip(study.attributes, facts.attributes, strict=True):
        if (declared.steps or declared.expression is not None) and not len(attribute.pairs):
            faults.warn(f"'{attribute.name}' is missing for every {attribute.type}", declared.name.place)


def _warn_of_flags(study: Study, facts: Facts, faults: Faults) -> None:
    for statement, attribute in zip(study.attributes, facts.attributes, strict=True):
        if len(attribute.values.nodes) == 1 and 0 < len(attribute.known) < len(facts.types[attribute.type]):
            message = (
                f"'{attribute.name}' is {attribute.values.nodes[0].text} or else missing, so it can be in no finding"
            )
            hint = "Missing means unknown. Give the other objects a value too, such as no, to compare them."
            faults.warn(message, statement.name.place, hint)
