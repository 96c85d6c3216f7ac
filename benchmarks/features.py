"""Each kind of study through the command and through Python, on real and on large made-up maps, beside SWI-Prolog."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import maps
from benchmarks.baselines import prolog_seconds
from benchmarks.common import ROOT, SPADA, Cost, cost, real_study, record_of
from benchmarks.national import CLOSE_TO

RULES = "mine rules about {}\n  level 1 support 10% confidence 70%\n"
DEEP = "".join(f"  level {n} support {support}% confidence 70%\n" for n, support in ((2, 5), (3, 2), (4, 0.8)))
SAME_STATE = "same_state(X, Y) :- sub_atom(X, 0, 2, _, S), is_a(Y, county), sub_atom(Y, 0, 2, _, S), Y \\= X.\n"
# The second call is timed, as in a notebook that has run once.
IN_PYTHON = """
import sys, time, spada
for _ in range(2):
    started = time.perf_counter()
    spada.mine(sys.argv[1], cache=False, progress=len).findings
open(sys.argv[2], "w").write(str(time.perf_counter() - started))
"""


def studies(data: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    def counties(task: str) -> Path:
        return real_study("counties", data, scratch, task=task.format("county"))

    def zones(task: str) -> Path:
        (scratch / "zones.spada").write_text(layers + task.format("zone"))
        return scratch / "zones.spada"

    layers = maps.write_census(maps.zones(50_000), scratch, seed=1, is_shuffled=False)
    (scratch / "states.pl").write_text(SAME_STATE)
    (scratch / "close.pl").write_text(CLOSE_TO)
    yield "rules with findings, Sacramento", ROOT / "examples/sacramento/study.spada"
    yield "rules with findings, US counties", counties(RULES)
    yield "rules with findings, 50,000 zones", zones(RULES)
    yield (
        "dense background, US counties",
        counties('background "states.pl"\nrelation same_state(county, county)\n' + RULES),
    )
    yield "dense background, 50,000 zones", zones('background "close.pl"\nrelation close_to(zone, zone)\n' + RULES)
    yield "four variables, US counties", counties(RULES + "max variables 4\nmax literals 5\n")
    yield "four variables, 50,000 zones", zones(RULES + "max variables 4\nmax literals 5\n")
    yield "two levels, Trafford", real_study("trafford", data, scratch)
    yield (
        "four levels, 50,000 zones",
        zones("hierarchy zone: region > district > ward\n" + RULES + DEEP + "max literals 3\n"),
    )
    yield "subgroups, 50,000 zones", zones("mine subgroups about zone\n  target a1 = high\n")
    for name in ("british_columbia", "county_layers", "county_trends", "helsinki_baskets", "manchester_sequences"):
        yield name, real_study(name, data, scratch)


def in_python(study: Path, scratch: Path) -> Cost:
    whole = cost(sys.executable, "-c", IN_PYTHON, study, timing := scratch / "seconds.txt", repeats=1, warm=False)
    return whole._replace(seconds=float(timing.read_text()))


def main(data: Path, scratch: Path) -> None:
    out = scratch / "out"
    print("| Study | Patterns | Command | From the cache | Python | Times SWI-Prolog |")
    for name, study in studies(data, scratch):
        command = cost(*SPADA, "mine", study, "--out", out, repeats=1)
        cached = cost(*SPADA, "mine", study, "--out", out, repeats=1, cache=scratch / "cache").seconds
        record = record_of(out)
        patterns, sample = (
            sum(level["patterns"] for level in record["levels"]),
            5_000_000 // record["reference_objects"],
        )
        ratio = f"{prolog_seconds(out, min(sample, 1000)) / command.seconds:,.1f}" if patterns else ""
        print(
            f"| {name} | {patterns:,} | {command} | {cached:.2f} s | {in_python(study, scratch)} | {ratio} |",
            flush=True,
        )
        if name.startswith("rules with findings"):
            others = {"check": [study], "shell": [out], "report": [out]}
            others["export"] = [out, "--rule", record["shown"][0], "--out", scratch / "rule.png", "--force"]
            print("   ", "; ".join(f"{verb} {cost(*SPADA, verb, *more, repeats=1)}" for verb, more in others.items()))
    uncompiled = ["env", f"NUMBA_CACHE_DIR={scratch / 'kernels'}", *SPADA]
    first = cost(*uncompiled, "mine", ROOT / "examples/sacramento/study.spada", "--out", out, repeats=1, warm=False)
    print(f"The first run after installing: {first}")
    print(f"spada --help: {cost(*SPADA, '--help')}")
