"""The main job as a whole `spada mine` process, beside SWI-Prolog and DuckDB counting the same patterns."""

import sys
from pathlib import Path

from benchmarks import maps
from benchmarks.baselines import duckdb_seconds, prolog_seconds
from benchmarks.common import ROOT, SPADA, cost, real_study, record_of

TASK = "mine patterns about {}\n  level 1 support 10%\n  max literals 6\n  max variables 3\n"


def zones_study(scratch: Path) -> Path:
    layers = maps.write_census(maps.zones(50_000), scratch, is_shuffled=False)
    (study := scratch / "zones.spada").write_text(layers + TASK.format("zone"))
    return study


def main(data: Path, scratch: Path) -> None:
    counties, out = real_study("counties", data, scratch, task=TASK.format("county")), scratch / "out"
    for name, study, sample in (("US counties", counties, 1500), ("50,000 zones", zones_study(scratch), 400)):
        ours = cost(*SPADA, "mine", study, "--out", out)
        print(f"{name}, {record_of(out)['levels'][0]['patterns']:,} frequent patterns: {ours}")
        peers = {"plain SWI-Prolog": prolog_seconds(out, sample)}
        peers |= {f"DuckDB, {way}": seconds for way, seconds in duckdb_seconds(out, 1500).items()}
        for peer, seconds in peers.items():
            print(f"  {peer}: {seconds:,.0f} s, {seconds / ours.seconds:,.0f} times", flush=True)

    imports = cost(sys.executable, "-c", "import geopandas, numba")
    example = cost(*SPADA, "mine", ROOT / "examples/sacramento/study.spada", "--out", out)
    print(f"Sacramento: {example}, {example.seconds / imports.seconds:.2f} times `import geopandas, numba` ({imports})")
