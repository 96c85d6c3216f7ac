"""run.json: what was run, on what, and how it went."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import spada
from spada.findings.verdicts import HEADINGS, Reason
from spada.outputs.inventory import contents
from spada.outputs.placement import STAMP
from spada.outputs.run import Run
from spada.preparation import Prepared
from spada.sources.frames import frame_digest


def input_hashes(prepared: Prepared) -> dict[str, str]:
    study, layers = prepared.study, prepared.extraction.layers.values()
    files = [*(file for layer in layers for file in layer.records.paths), *(file.path for file in prepared.rule_files)]
    own = _sha256(study.path) if study.path.is_file() else hashlib.sha256(study.text.encode()).hexdigest()
    inputs = {study.path.name: own} | {study.name_of(file): _sha256(file) for file in files}
    inputs |= {f"postgis {file.path}": stored.digest for file, stored in study.databases.stored.items()}
    return inputs | {name: frame_digest(frame) for name, frame in study.frames.items()}


def run_record(run: Run, index: pa.Table, settings: dict[str, Any]) -> dict[str, Any]:
    """The hashes of the inputs are left for the caller to add, since a result that is never saved may not need them."""
    prepared, task, levels = run.prepared, run.task, index["level"].to_numpy()
    rules, findings, listed = (
        np.bincount(own, minlength=len(task.levels) + 1)
        for own in (levels, levels[run.verdicts.is_finding], run.pattern_levels())
    )
    reasons: Counter[str] = Counter()
    for reason, number in enumerate(np.bincount(run.verdicts.reason).tolist()):
        reasons[HEADINGS[Reason(reason)]] += number if reason else 0
    return {
        **STAMP,
        "version": spada.__version__,
        **settings,
        "study": prepared.study.path.name,
        "inputs": None,
        "mine": task.goal,
        "about": task.about,
        "where": prepared.facts.reference and prepared.facts.reference.where,
        "reference_objects": run.references,
        "limits": asdict(task.limits),
        "levels": [
            {
                "level": figures.level.number,
                "support": float(figures.level.support),
                "confidence": None if figures.level.confidence is None else float(figures.level.confidence),
                "minimum_count": figures.minimum_count,
                "candidates": figures.candidates,
                "patterns": int(listed[figures.level.number]),
                "subgroups" if task.quest else "rules": int(rules[figures.level.number]),
                "findings": int(findings[figures.level.number]),
                "best_support": figures.best_count / run.references,
                "seconds": round(figures.seconds, 3),
            }
            for figures in run.figures
        ],
        "shown": (run.shown + 1).tolist(),
        **{"shown_patterns": [], "negatives": None, "autocorrelation": []} | run.particulars(),
        **({} if run.sequence_rules is None else {"sequence_rules": len(run.sequence_rules)}),
        "reasons": dict((+reasons).most_common()),
        "judging_seconds": round(run.judging_seconds, 3),
        **contents(prepared),
    }


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
