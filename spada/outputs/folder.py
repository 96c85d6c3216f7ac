"""The files of a result folder."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.feather

from spada.facts.datalog import joined
from spada.facts.terms import quote
from spada.findings.gaps import DOUBTS
from spada.kernels import Threads
from spada.outputs.prolog import write_study
from spada.outputs.run import Run
from spada.outputs.store import write_store
from spada.patterns.rows import Indices

_ROWS_AT_ONCE = 10_000


def write_run(folder: Path, run: Run, index: pa.Table, threads: Threads) -> None:
    """Fill an empty folder with all but run.json and the report."""
    write_study(folder, run.prepared, ("mined", len(run.patterns), len(run.rules), (run.shown + 1).tolist()))
    write_store(folder / "data", run.prepared.facts, run.shapes)
    pa.feather.write_feather(index, folder / "data/rules.arrow")
    with (folder / "patterns.csv").open("wb") as file:
        file.writelines(threads.stream(lambda part: _csv(run.pattern_table(part), part), _parts(len(run.patterns))))
    if run.negatives is not None:
        with (folder / "negatives.csv").open("wb") as file:
            file.writelines(_csv(run.negative_table(part), part) for part in _parts(len(run.negatives.both)))

    def render(part: Indices) -> tuple[pa.Buffer, pa.Buffer]:
        table = run.rule_table(part)
        return _csv(table, part), _rule_facts(table)

    with (folder / "rules.csv").open("wb") as file, (folder / "data/rules.pl").open("wb") as facts:
        for rows, terms in threads.stream(render, _parts(len(run.rules))):
            file.write(rows)
            facts.write(terms)


def _parts(rows: int) -> list[Indices]:
    return np.array_split(np.arange(rows), 1 + rows // _ROWS_AT_ONCE)


def _csv(table: pa.Table, part: Indices) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    if not part[:1].any():
        sink.write((",".join(table.column_names) + "\n").encode())
    pa.csv.write_csv(table, sink, pa.csv.WriteOptions(include_header=False))
    return sink.getvalue()


def _rule_facts(table: pa.Table) -> pa.Buffer:
    """Return the text of rule/9, verdict/4 and unjudged/4 for the rows of rules.csv."""

    def cells(name: str) -> pa.Array:
        return table[name].combine_chunks().cast(pa.string()).fill_null("none")

    pieces = ["rule(", cells("id"), ", ", cells("level"), ", (", cells("antecedent"), "), (", cells("consequent"), ")"]
    for name in ("count", "antecedent_count", "support", "confidence", "lift"):
        pieces += [", ", cells(name)]
    reasons = table["reason"].combine_chunks().fill_null("").dictionary_encode()
    quoted = pa.array(map(quote, reasons.dictionary.to_pylist()), pa.string()).take(reasons.indices)
    pieces += [").\nverdict(", cells("id"), ", ", cells("p_value"), ", ", cells("finding"), ", ", quoted]
    if pc.any(has_doubt := pc.greater(table["unjudged"].combine_chunks().fill_null(0), 0)).as_py():
        doubts = pc.binary_join_element_wise(
            ").\nunjudged(", pc.binary_join_element_wise(*map(cells, ["id", *DOUBTS]), ", "), ""
        )
        pieces.append(pc.if_else(has_doubt, doubts, ""))
    return joined(*pieces, ").\n")
