"""How often a world with no link gives a finding."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import spada
from benchmarks import scenarios
from benchmarks.base_maps import REAL, base_map
from benchmarks.worlds import Kind, write_world

REAL_WORLDS_EACH = 60
GRID_WORLDS_EACH = 20
MADE_UP_WORLDS_EACH = 60

# These have gaps, no geometry, or zones of very uneven size. They are mined at low thresholds.
MADE_UP = [
    Kind(smoothness=6),
    Kind("graph", 3),
    Kind("uneven", 0, gaps="clustered", roads=True, levels=2),
    Kind("uneven", 1, "steps", "scattered", roads=True, levels=2),
]


def chance_for(name: str, number: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), number])


def findings_of(kind: Kind, seed: int, folder: Path, task: str = "") -> pd.DataFrame:
    return spada.mine(write_world(kind, seed, folder, task), progress=lambda line: None).findings


def false_in_made_up(kind: Kind, seed: int, folder: Path) -> list[str]:
    """Clustering is true of a smooth attribute."""
    links = scenarios.links(findings_of(kind, seed, folder))
    return [link for link in links if not (kind.smoothness and link.startswith("clustering"))]


def null_worlds(data: Path | None) -> Iterator[tuple[str, Callable[[str, int], scenarios.World]]]:
    """Yield each kind of world, with the function that makes one from the name of a base map and a number."""
    for name, make in scenarios.NULL.items():
        yield name, lambda map, n, name=name, make=make: make(base_map(map, data), chance_for(name, n))

    def streets(map: str, number: int) -> scenarios.World:
        chance = chance_for("streets", number)
        own = scenarios.streets_of(base_map("grid"), chance, None if map == "grid" else data)
        return scenarios.points_on_streets(own, chance)

    yield "points spread evenly along streets, main roads being longer", streets


def main(data: Path, scratch: Path) -> None:
    wrong = total = 0
    print("| World | Real maps | Made-up maps |")
    for name, make in null_worlds(data):
        maps = [REAL[n % len(REAL)] for n in range(REAL_WORLDS_EACH)] + ["grid"] * GRID_WORLDS_EACH
        is_wrong = [bool((world := make(map, n)).false_findings(world.mine())) for n, map in enumerate(maps)]
        real, grid = sum(is_wrong[:REAL_WORLDS_EACH]), sum(is_wrong[REAL_WORLDS_EACH:])
        wrong, total = wrong + real + grid, total + len(maps)
        print(f"| {name} | {real} of {REAL_WORLDS_EACH} | {grid} of {GRID_WORLDS_EACH} |", flush=True)
    for kind in MADE_UP:
        own = sum(bool(false_in_made_up(kind, 10_000 + n, scratch)) for n in range(MADE_UP_WORLDS_EACH))
        wrong, total = wrong + own, total + MADE_UP_WORLDS_EACH
        print(f"| {kind} | | {own} of {MADE_UP_WORLDS_EACH} |", flush=True)
    print(f"Null worlds with a false finding: {wrong} of {total}, {wrong / total:.1%}")
