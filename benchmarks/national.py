"""From a GeoPackage of up to a million polygons to findings and a report."""

from pathlib import Path

from benchmarks import maps
from benchmarks.baselines import prolog_seconds
from benchmarks.common import SPADA, cost, record_of

TASK = "mine rules about zone\n  level 1 support 10% confidence 70%\n"
CLOSE_TO = "close_to(X, Y) :- adjacent_to(X, Z), adjacent_to(Z, Y), Y \\= X.\n"


def run(name: str, study: Path, repeats: int = 1) -> float:
    out = study.parent / "out"
    taken = cost(
        *SPADA,
        "mine",
        study,
        "--out",
        out,
        repeats=repeats,
        warm=repeats > 1,
        cache=None if repeats > 1 else study.parent / "cache",
    )
    record = record_of(out)
    (level,), judging = record["levels"], record["judging_seconds"]
    figures = f"{level['patterns']:,} patterns, {level['rules']:,} rules, {level['findings']:,} findings"
    print(f"{name}: {taken}; {figures}; search {level['seconds']:.1f} s, judging {judging:.1f} s", flush=True)
    return taken.seconds


def main(data: Path, scratch: Path) -> None:
    for kind in (maps.squares, maps.zones):
        (folder := scratch / kind.__name__).mkdir()
        study, times = folder / "study.spada", []
        for size, repeats in ((100_000, 3), (1_000_000, 1)):
            study.write_text((layers := maps.write_census(kind(size), folder)) + TASK)
            times.append(run(f"{size:,} {kind.__name__}", study, repeats))
        print(f"  ten times the areas: {times[1] / times[0]:.1f} times the time")
    prolog_seconds(folder / "out", 10, is_compiled=False)
    print("  SWI-Prolog gives ten of its patterns the same counts, over all the zones")
    study.write_text(layers + TASK.replace("70%", "80%"))
    run("  with another confidence, from the cache", study)
    (folder / "close.pl").write_text(CLOSE_TO)
    study.write_text(f'{layers}background "close.pl"\nrelation close_to(zone, zone)\n{TASK}')
    print(f"  spada check with close_to: {cost(*SPADA, 'check', study, repeats=1, warm=False, cache=folder / 'cache')}")
    print(f"  again, from the cache: {cost(*SPADA, 'check', study, repeats=1, warm=False, cache=folder / 'cache')}")
    run("  mined with close_to, from the cache", study)
