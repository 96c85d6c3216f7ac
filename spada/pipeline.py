"""A run, from the study's file to its result."""

from __future__ import annotations

import os
import textwrap
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from spada.background.prover import Prover
from spada.background.session import Session
from spada.engines.bitset import BitsetEngine
from spada.engines.prolog import PrologEngine
from spada.engines.recount import Recount
from spada.errors import Place, SpadaError, counted, writing
from spada.facts.progressive import possible_pairs
from spada.facts.provenance import provenance
from spada.findings.choice import choose
from spada.findings.gaps import doubts
from spada.findings.judging import judge, needed_in_full
from spada.findings.verdicts import Verdicts
from spada.kernels import Threads
from spada.outputs.folder import write_run
from spada.outputs.placement import check_destination
from spada.outputs.record import run_record
from spada.outputs.run import Run
from spada.patterns.language import Engine, Language
from spada.patterns.search import LevelFigures, search
from spada.preparation import Prepared, prepare
from spada.result import Result
from spada.results.contents import Contents
from spada.rules.model import Rules
from spada.rules.negative import negative_associations
from spada.rules.sets import Sets
from spada.rules.splitting import strong_rules
from spada.rules.tables import tables_of
from spada.rules.thresholds import choose_levels, level_line
from spada.study import model

ENGINES = ("bitset", "prolog")
_MOST_NOTES = 12


def mine(
    study: str | os.PathLike[str],
    *,
    data: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    report: bool | None = None,
    engine: str = "bitset",
    jobs: int | None = None,
    trust: bool = False,
    all_facts: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Mine a study, and write a result folder if `out` names one.

    `study` is a file or, if it has more than one line, the study's text. `data` maps the names of layers'
    and tables' files to DataFrames that stand in for them. `report` is as for `Result.save`.
    `jobs` is the number of threads, by default one for each core. `trust` lifts the sandbox from the
    rule files. `all_facts` finds every pair of each geometric relation, and not only those that the run needs.
    `progress` is given a line for each step and each warning; without it, warnings go to Python's `warnings`.
    Raises SpadaError if the study or one of its files cannot be used.
    """
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {ENGINES}, got {engine!r}")
    if jobs is not None and not jobs >= 1:
        raise ValueError(f"jobs must be 1 or more, got {jobs!r}")
    if out is not None:
        check_destination(Path(out))
    say = progress or (lambda line: None)
    started = time.perf_counter()
    with writing("the temporary files"), Session() as session, Threads(jobs) as threads:
        text = textwrap.dedent(study) if isinstance(study, str) and "\n" in study else None
        path = Path(study if text is None else "<study>")
        prepared = prepare(path, session, trust=trust, text=text, frames=data, threads=threads, all_facts=all_facts)
        facts, task = prepared.facts, prepared.study.task
        if task is None:
            hint = f"Add a line such as: mine rules about {next(iter(facts.types))}"
            raise SpadaError("the study does not say what to mine", Place(str(path), 1), hint)
        if not facts.attributes and not facts.relations:
            raise SpadaError("the study has no attribute and no relation to mine", task.goal.place)
        for warning in prepared.warnings:
            (progress or warnings.warn)(str(warning))
        for note in prepared.notes[:_MOST_NOTES]:
            say(note)
        if more := prepared.notes[_MOST_NOTES:]:
            say(f"... and {len(more):,} more. `spada check`, the report and run.json have the whole audit.")
        language = Language(facts, task.limits, prepared.memory)
        say(f"{counted(facts.size, 'fact')}, {counted(len(language.vocabulary.reference.objects), 'reference object')}")

        recount = Recount(language, session) if engine == "bitset" else None
        chosen_lines = []
        if not task.levels:
            task = choose_levels(language, task, BitsetEngine(language, threads), threads)
            prepared = replace(prepared, study=replace(prepared.study, task=task))
            chosen_lines = list(map(level_line, task.levels))
            # A new language numbers its skeletons as a study with these lines would.
            language = Language(facts, task.limits, prepared.memory)

        @lru_cache(1)
        def engine_for(language: Language) -> Engine:
            if engine == "bitset":
                return BitsetEngine(language, threads)
            return PrologEngine(language, Prover(session, language.facts, jobs=threads.jobs))

        run = _discover(prepared, task, language, engine_for, threads, say)
        for note in run.prepared.notes:
            if note not in prepared.notes:
                say(note)
        if recount:
            recount.check(engine_for(run.rules.language), *run.shown_goals())
        settings = {
            "engine": engine,
            "trusted": trust,
            "swi_prolog": ".".join(map(str, session.ask("version").value)),
            "recounted_objects": len(recount.objects) if recount else None,
            "chosen_thresholds": chosen_lines,
            "seconds": round(time.perf_counter() - started, 3),
        }
    contents = Contents.of_run(run, run_record(run, settings))

    def write(folder: Path) -> None:
        with Threads(jobs) as writers:
            write_run(folder, run, contents.index, writers)

    result = Result(contents, write)
    if out is not None:
        result.save(out, report=report)
    return result


def _discover(
    prepared: Prepared,
    task: model.Task,
    language: Language,
    engine_for: Callable[[Language], Engine],
    threads: Threads,
    say: Callable[[str], None],
) -> Run:
    patterns = search(language, task, engine_for(language), threads, lambda figures: say(_progress_line(figures)))
    if len(patterns.table) == 1 and not prepared.is_complete:  # The best support may be that of a dropped relation.
        prepared = prepared.completed()
        language = Language(prepared.facts, task.limits, prepared.memory)
        patterns = search(language, task, engine_for(language), threads)
    engine = engine_for(language)
    rules = strong_rules(patterns, task, engine, threads)
    negatives = next((negative_associations(patterns, task, c, engine) for c in task.all(model.Negative)), None)

    started = time.perf_counter()
    verdicts = Verdicts.none()
    if len(rules):
        extraction, tables = prepared.extraction, tables_of(rules)
        possible = partial(possible_pairs, estimates=extraction.estimates)
        needed = set() if prepared.is_complete else needed_in_full(rules, tables, possible, extraction.maps.positions)
        if not all(prepared.facts.relations[number].is_complete for number in needed):
            prepared = prepared.completed(needed)
            language = language.on(prepared.facts)
            rules, engine = replace(rules, patterns=replace(patterns, language=language)), engine_for(language)
        sources = provenance(prepared.study, prepared.facts, extraction.layers, prepared.calls)
        verdicts = judge(rules, tables, task, Sets(language, engine), sources, extraction.maps.positions, threads)
        kept = _within_bounds(rules, verdicts, task)
        rules, verdicts = rules.take(kept), verdicts.take(kept)
    shown = choose(rules, verdicts, engine, task.limits.findings)
    verdicts = replace(verdicts, doubts=doubts(rules, np.union1d(np.flatnonzero(verdicts.is_finding), shown), threads))
    return Run(prepared, rules, verdicts, shown, negatives, time.perf_counter() - started)


def _within_bounds(rules: Rules, verdicts: Verdicts, task: model.Task) -> np.typing.NDArray[np.bool_]:
    """Say which rules meet every `keep` line. A blank measure meets none."""
    columns, kept = rules.figures() | verdicts.measures, np.ones(len(rules), bool)
    for bound in task.all(model.Bound):
        kept &= model.COMPARISONS[bound.comparison](columns[bound.measure], bound.value)
    return kept


def _progress_line(figures: LevelFigures) -> str:
    found = f"{counted(figures.candidates, 'candidate')}, {figures.patterns:,} frequent"
    return f"level {figures.level.number}: {found} ({figures.seconds:.2f} s)"
