"""Judging and choosing, beside the rest of the `spada mine` process."""

from pathlib import Path

from benchmarks.common import ROOT, SPADA, cost, real_study, record_of


def main(data: Path, scratch: Path) -> None:
    studies = {"Sacramento": ROOT / "examples/sacramento/study.spada"}
    studies |= {name: real_study(name, data, scratch) for name in ("trafford", "counties")}
    for name, study in studies.items():
        whole = cost(*SPADA, "mine", study, "--out", scratch / "out", "--no-report").seconds
        record = record_of(scratch / "out")
        judging, rules = record["judging_seconds"], sum(level["rules"] for level in record["levels"])
        share = judging / (whole - judging)
        print(f"{name}, {rules:,} rules: {whole:.2f} s, of which judging {judging:.2f} s; {share:.2f} of the rest")
