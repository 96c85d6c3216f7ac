"""The files of a result folder."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa

from spada.outputs.csv import csv_rows
from spada.outputs.prolog import write_study
from spada.outputs.run import Run
from spada.outputs.store import write_store
from spada.runtime.threads import Threads


def write_run(folder: Path, run: Run, index: pa.Table, threads: Threads) -> None:
    """Fill an empty folder with all but run.json and the report."""
    write_study(folder, run.prepared, ("mined", len(run.pattern_levels()), len(index), (run.shown + 1).tolist()))
    write_store(folder / "data", run.prepared.facts, run.shapes)
    run.write_tables(folder, index, threads)
    if run.sequence_rules is not None:
        (folder / "sequence_rules.csv").write_bytes(csv_rows(run.sequence_rules, header=True))
