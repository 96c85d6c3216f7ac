"""Judging and choosing, beside the rest of the `spada mine` process."""

import re
from pathlib import Path

from benchmarks.common import ROOT, SPADA, cost, real_study, record_of


def main(data: Path, scratch: Path) -> None:
    studies = {"Trafford": ROOT / "examples/trafford/study.spada"}
    studies |= {"Sacramento": ROOT / "examples/sacramento/all_tracts.spada"}
    for name in ("counties", "manchester"):  # With default settings, like the others.
        studies[name] = real_study(name, data, scratch)
        studies[name].write_text(re.sub(r"\n  level .*", "", studies[name].read_text()))
    for name, study in studies.items():
        out = scratch / f"{name}-results"
        whole = cost(*SPADA, "mine", study, "--out", out).seconds
        judging, rules = record_of(out)["judging_seconds"], sum(level["rules"] for level in record_of(out)["levels"])
        share = judging / (whole - judging)
        print(f"{name}, {rules:,} rules: {whole:.2f} s, of which judging {judging:.2f} s; {share:.2f} of the rest")
