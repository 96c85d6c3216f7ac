"""Reading a clean table, joining it to a layer's ids and getting all its numbers, beside pandas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.common import seconds
from spada.errors import Faults
from spada.sources.layers import Layer, join
from spada.sources.records import Records
from spada.study.check import read_study


def measure(rows: int, scratch: Path) -> float:
    chance, ids = np.random.default_rng(0), np.char.zfill(np.arange(rows).astype(str), 11)
    counts = {f"count_{n}": chance.integers(0, 5000, rows) for n in range(5)}
    shares = {f"share_{n}": chance.random(rows).round(4) for n in range(3)}
    table = pd.DataFrame({"geoid": chance.permutation(ids), "region": chance.choice(["North", "South"], rows)})
    table.assign(**counts, **shares).to_csv(scratch / "census.csv", index=False)
    text = 'layer zone from "zones.gpkg" id geoid\njoin zone with "census.csv" on geoid'
    study, zones, own = (
        read_study(scratch / "study", Faults(), text),
        pd.DataFrame({"geoid": ids}),
        pa.array(ids.tolist()),
    )

    def ours() -> list[np.ndarray]:
        layer = Layer(study.types[0], own, Records("zones", [], np.full(rows, None)))
        join(study, layer, study.joins[0])
        return [layer.columns[0].categories(), *(column.numbers() for column in layer.columns[1:])]

    def theirs() -> pd.DataFrame:
        return zones.merge(pd.read_csv(scratch / "census.csv", dtype={"geoid": str}), on="geoid", how="left")

    if not np.array_equal(ours()[-1], theirs().share_2):
        raise RuntimeError("pandas reads other numbers")
    time, peer = seconds(ours, 5), seconds(theirs, 5)
    print(f"{rows:,} rows: {time:.3f} s; read_csv and merge {peer:.3f} s; {time / peer:.2f} times as long")
    return time


def main(data: Path, scratch: Path) -> None:
    small, large = measure(100_000, scratch), measure(1_000_000, scratch)
    print(f"ten times the rows: {large / small:.1f} times the time")
