"""The 20 best subgroups of one DataFrame in a warm process, beside pysubgroup's exact searches."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pysubgroup as peer

import spada
from benchmarks.common import seconds

COLUMNS = ["Drive", "Carpool", "Transit", "Walk", "WorkAtHome", "MeanCommute", "Income", "Poverty", "Hispanic"]
COLUMNS += ["White", "Black", "Professional", "Service", "Office", "Construction", "Production"]
DEPTH = 4
# Its other exact searches take longer than these two on the counties.
SEARCHES = {"Apriori": partial(peer.Apriori, use_numba=False), "DFS": peer.DFS}


def theirs(frame: pd.DataFrame, search: Any) -> list[float]:
    selectors, target = peer.create_selectors(frame, ignore=["high"]), peer.BinaryTarget("high", True)
    task = peer.SubgroupDiscoveryTask(frame, target, selectors, peer.WRAccQF(), result_set_size=20, depth=DEPTH)
    return [quality for quality, *_ in search().execute(task).results]


def ours(frame: pd.DataFrame) -> list[float]:
    found = spada.subgroups(frame, "high", quality="wracc", min_support=1 / len(frame), max_literals=DEPTH)
    return list(found.subgroups.quality)


def main(data: Path, scratch: Path) -> None:
    warnings.simplefilter("ignore")
    counties = pd.read_csv(data / "us_counties/acs2017_county_data.csv")
    table = pd.DataFrame({name: pd.qcut(counties[name], 3, False, duplicates="drop").astype(str) for name in COLUMNS})
    table["high"] = counties.Unemployment > 8
    for copies in (1, 100):
        frame = pd.concat([table] * copies, ignore_index=True)
        if not np.allclose(ours(frame), theirs(frame, SEARCHES["Apriori"])):
            raise RuntimeError("pysubgroup finds other qualities")
        time = seconds(partial(ours, frame), 5)
        peers = {name: seconds(partial(theirs, frame, search), 3) for name, search in SEARCHES.items()}
        listed = ", ".join(f"{name} {taken:.3f} s" for name, taken in peers.items())
        print(f"{len(frame):,} rows: {time:.3f} s; {listed}; {min(peers.values()) / time:.2f} times the fastest")
