"""run.json: what was run, on what, and how it went."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import spada
from spada.findings.verdicts import HEADINGS, Reason, subject_of
from spada.outputs.inventory import contents
from spada.outputs.placement import STAMP
from spada.outputs.run import Run
from spada.sources.frames import frame_digest


def run_record(run: Run, settings: dict[str, Any]) -> dict[str, Any]:
    prepared, task = run.prepared, run.task
    study = prepared.study
    layers = prepared.extraction.layers.values()
    files = [*(file for layer in layers for file in layer.records.paths), *(file.path for file in prepared.rule_files)]
    inputs = {
        study.path.name: _sha256(study.path)
        if study.path.is_file()
        else hashlib.sha256(study.text.encode()).hexdigest()
    }
    inputs |= {study.name_of(file): _sha256(file) for file in files}
    inputs |= {name: frame_digest(frame) for name, frame in study.frames.items()}
    rules = np.bincount(run.rules.level, minlength=len(task.levels) + 1)
    findings = np.bincount(run.rules.level[run.verdicts.is_finding], minlength=len(rules))
    listed = np.bincount(run.patterns.levels[run.patterns.order], minlength=len(rules))
    reasons: Counter[str] = Counter()
    for reason, number in enumerate(np.bincount(run.verdicts.reason).tolist()):
        reasons[HEADINGS[Reason(reason)]] += number if reason else 0
    return {
        **STAMP,
        "version": spada.__version__,
        **settings,
        "study": study.path.name,
        "inputs": inputs,
        "mine": task.goal,
        "about": task.about,
        "where": task.where,
        "reference_objects": run.patterns.references,
        "limits": asdict(task.limits),
        "levels": [
            {
                "level": figures.level.number,
                "support": float(figures.level.support),
                "confidence": None if figures.level.confidence is None else float(figures.level.confidence),
                "minimum_count": figures.minimum_count,
                "candidates": figures.candidates,
                "patterns": int(listed[figures.level.number]),
                "rules": int(rules[figures.level.number]),
                "findings": int(findings[figures.level.number]),
                "best_support": figures.best_count / run.patterns.references,
                "seconds": round(figures.seconds, 3),
            }
            for figures in run.patterns.figures
        ],
        "shown": (run.shown + 1).tolist(),
        "shown_patterns": run.shown_patterns.tolist(),
        "negatives": None if run.negatives is None else len(run.negatives.both),
        "autocorrelation": _autocorrelation(run),
        "reasons": dict((+reasons).most_common()),
        "judging_seconds": round(run.judging_seconds, 3),
        **contents(prepared),
    }


def _autocorrelation(run: Run) -> list[dict[str, Any]]:
    """Return each attribute or concept that predicts itself next door, with its shortest and strongest rule."""
    rules, verdicts, language = run.rules, run.verdicts, run.rules.language
    own = np.flatnonzero(verdicts.reason == Reason.AUTOCORRELATION)
    own = own[np.lexsort((-verdicts.measures["chi_squared"][own], rules.patterns.lengths[rules.pattern[own]]))]
    tests, firsts, sizes = np.unique(verdicts.detail[own], return_index=True, return_counts=True)
    return [
        {
            "name": subject_of(language, test),
            "is_concept": bool(language.vocabulary.attribute[test] < 0),
            "rules": size,
            "rule": rule + 1,
            "lift": verdicts.measures["lift"][rule].item(),
        }
        for test, rule, size in zip(tests.tolist(), own[firsts].tolist(), sizes.tolist(), strict=True)
    ]


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
