"""Our two engines on the job of mining.py. The Prolog engine runs it whole, which takes minutes."""

import filecmp
from pathlib import Path

from benchmarks.common import SPADA, cost, real_study
from benchmarks.mining import TASK


def main(data: Path, scratch: Path) -> None:
    study = real_study("counties", data, scratch, task=TASK.format("county"))
    ours = cost(*SPADA, "mine", study, "--out", scratch / "bitset")
    proved = cost(*SPADA, "mine", study, "--out", scratch / "prolog", "--engine", "prolog", repeats=1, warm=False)
    if not filecmp.cmp(scratch / "bitset/patterns.csv", scratch / "prolog/patterns.csv", shallow=False):
        raise RuntimeError("the engines disagree")
    ratio = proved.seconds / ours.seconds
    print(f"US counties: bitset {ours.seconds:.2f} s, prolog {proved.seconds:.0f} s, {ratio:.0f} times; same patterns")
