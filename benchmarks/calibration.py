"""How often a world with no links gives a finding, and how often a planted link is found."""

from pathlib import Path

import pandas as pd

import spada
from benchmarks.worlds import Kind, write_world

NULL_WORLDS_EACH = 30
PLANTED_WORLDS_EACH = 50

NULL = [
    Kind(smoothness=0),
    Kind(smoothness=1.5),
    Kind(smoothness=3),
    Kind(smoothness=6),
    Kind("graph", 3),
    Kind("uneven", 0, variables=3),
    Kind("uneven", 2),
    Kind("uneven", 2, "steps"),
    Kind(smoothness=0, gaps="clustered"),
    Kind(smoothness=2, gaps="scattered", variables=3),
    Kind("uneven", 0, gaps="clustered", roads=True, levels=2),
    Kind(smoothness=3, roads=True, levels=2),
    Kind(smoothness=1.5, gaps="clustered", roads=True, levels=2, variables=3),
    Kind("uneven", 1, "steps", "scattered", roads=True, levels=2, variables=3),
    Kind("uneven", 3, gaps="clustered", roads=True, levels=2, variables=3),
]
PLANTED = [
    Kind(smoothness=1, planted="direct", variables=3),
    Kind(smoothness=2, planted="direct", variables=3),
    Kind(smoothness=3, planted="direct", variables=3),
    Kind(smoothness=4, planted="direct", variables=3),
    Kind(smoothness=0, planted="neighbour"),
    Kind("uneven", 1, "steps", roads=True, variables=3, planted="neighbour"),
    Kind(smoothness=2, planted="road", roads=True, levels=2),
]


def findings_of(kind: Kind, seed: int, folder: Path, task: str = "") -> pd.DataFrame:
    return spada.mine(write_world(kind, seed, folder, task), progress=lambda line: None).findings


def has_planted_link(kind: Kind, findings: pd.DataFrame) -> bool:
    cause, effect = r"motorway" if kind.planted == "road" else r"\ba\(", r"\bb\("
    left, right = findings.antecedent.str, findings.consequent.str
    linked = (left.contains(cause) & right.contains(effect)) | (left.contains(effect) & right.contains(cause))
    if kind.planted == "neighbour":
        linked &= left.contains("next_to") | right.contains("next_to")
    return bool(linked.any())


def has_stray_part(findings: pd.DataFrame) -> bool:
    """Say whether a finding mentions an attribute that has nothing to do with the planted link."""
    return bool((findings.antecedent + " " + findings.consequent).str.contains(r"\b(?:[c-f]|toll)\(").any())


def main(data: Path, scratch: Path) -> None:
    seeds, total = iter(range(10_000, 100_000)), 0
    for kind in NULL:
        wrong = sum(len(findings_of(kind, next(seeds), scratch)) > 0 for _ in range(NULL_WORLDS_EACH))
        total += wrong
        print(f"| {kind} | {wrong} of {NULL_WORLDS_EACH} |", flush=True)
    worlds = len(NULL) * NULL_WORLDS_EACH
    print(f"Null worlds with any finding: {total} of {worlds}, {total / worlds:.1%}")
    for kind in PLANTED:
        runs = [findings_of(kind, next(seeds), scratch) for _ in range(PLANTED_WORLDS_EACH)]
        found, stray = sum(has_planted_link(kind, run) for run in runs), sum(map(has_stray_part, runs))
        print(f"| {kind.planted} | {kind} | {found} of {len(runs)} | {stray} of {len(runs)} |", flush=True)
