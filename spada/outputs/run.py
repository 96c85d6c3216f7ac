"""What was mined, and its tables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import shapely

from spada.findings.verdicts import Verdicts
from spada.outputs.store import Shapes
from spada.patterns.rows import Indices, Rows
from spada.patterns.search import Patterns
from spada.preparation import Prepared
from spada.rules.model import Rules
from spada.rules.negative import Negatives
from spada.study.model import Task

SHOWN_PATTERNS = 20
_TEXTS_AT_ONCE = 1_000_000  # An Arrow array holds 2 GB of text at most.


@dataclass(frozen=True, eq=False)
class Run:
    """`shown` lists the rules for the screen. `negatives` is None unless the study asks for them."""

    prepared: Prepared
    rules: Rules
    verdicts: Verdicts
    shown: Indices
    negatives: Negatives | None
    judging_seconds: float

    @property
    def patterns(self) -> Patterns:
        return self.rules.patterns

    @property
    def task(self) -> Task:
        assert self.prepared.study.task is not None
        return self.prepared.study.task

    @cached_property
    def shown_patterns(self) -> Indices:
        """The positions in patterns.csv of those shown in place of rules: the most frequent of each length."""
        if len(self.rules):
            return np.zeros(0, np.int64)
        patterns, order = self.patterns, self.patterns.order
        starts = np.flatnonzero(np.diff(patterns.levels[order] * 256 + patterns.lengths[order])) + 1
        each = max(1, SHOWN_PATTERNS // (len(starts) + 1))
        counts, parts = patterns.table.counts[order], np.split(np.arange(len(order)), starts)
        best = [part[np.argsort(-counts[part], kind="stable")[:each]] for part in parts]
        return np.concatenate(best)[:SHOWN_PATTERNS]

    def shown_goals(self) -> tuple[Rows, list[str], list[int]]:
        """Return the row, the printed goal and the count of all that the screen shows."""
        rules, table = self.rules, self.patterns.table
        antecedents, consequents = (side.to_pylist() for side in rules.sides(self.shown))
        goals = antecedents + [", ".join(sides) for sides in zip(antecedents, consequents, strict=True)]
        patterns = self.patterns.order[self.shown_patterns]
        goals += rules.notation.goals(table.rows[patterns]).to_pylist()
        indices = np.concatenate([rules.antecedent[self.shown], rules.pattern[self.shown], patterns])
        return table.rows[indices], goals, table.counts[indices].tolist()

    def pattern_table(self, part: Indices) -> pa.Table:
        patterns, which = self.patterns, self.patterns.order[part]
        counts = patterns.table.counts[which]
        columns = {"level": patterns.levels[which], "pattern": self._goals(which), "count": counts}
        return pa.table(columns | {"support": counts / patterns.references})

    def rule_table(self, part: Indices) -> pa.Table:
        rules = self.rules
        antecedents, consequents = map(pa.chunked_array, zip(*map(rules.sides, _split(part)), strict=True))
        columns = {
            "id": part + 1,
            "level": rules.level[part],
            "antecedent": antecedents,
            "consequent": consequents,
            **rules.figures(part),
        }
        measures = self.verdicts.measures | self.verdicts.doubts
        columns |= {name: pa.array(values[part], from_pandas=True) for name, values in measures.items()}
        columns |= {name: columns[name].cast(pa.int64()) for name in ("table_n", "unjudged")}
        columns["finding"] = self.verdicts.is_finding[part]
        return pa.table(columns | {"reason": self.verdicts.reasons(rules.language, part).cast(pa.string())})

    def rule_index(self) -> pa.Table:
        """Return what the report needs to know of all rules, with what rules.csv lacks. `ancestor` is an id, or 0."""
        rules, verdicts = self.rules, self.verdicts
        columns = {"level": rules.level, "finding": verdicts.is_finding, "ancestor": rules.ancestors() + 1}
        columns["lift"] = pa.array(verdicts.measures["lift"], from_pandas=True)
        cells = dict(zip(("table_antecedent", "table_consequent", "table_both"), verdicts.cells[1:], strict=True))
        return pa.table(columns | {"variable": verdicts.variable} | cells)

    @cached_property
    def shapes(self) -> dict[str, Shapes]:
        layers = ((name, layer.records) for name, layer in self.prepared.extraction.layers.items())
        drawn = {name: layer for name, layer in layers if not np.isnan(shapely.bounds(layer.geometries)).all()}
        return {name: Shapes(layer.geometries, layer.crs) for name, layer in drawn.items()}

    def negative_table(self, part: Indices) -> pa.Table:
        assert self.negatives is not None
        patterns, left, right = self.patterns, self.negatives.left[part], self.negatives.right[part]
        columns = {"level": np.maximum(patterns.levels[left], patterns.levels[right])}
        columns |= {"left": self._goals(left), "right": self._goals(right)}
        columns |= {"left_count": patterns.table.counts[left], "right_count": patterns.table.counts[right]}
        return pa.table(columns | {"count": self.negatives.both[part], "kulczynski": self.negatives.kulczynski[part]})

    def _goals(self, which: Indices) -> pa.ChunkedArray:
        return pa.chunked_array([self.rules.notation.goals(self.patterns.table.rows[some]) for some in _split(which)])


def _split(which: Indices) -> list[Indices]:
    return np.array_split(which, 1 + len(which) // _TEXTS_AT_ONCE)
