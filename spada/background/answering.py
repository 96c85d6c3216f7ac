"""Running the compiled rule files on the extracted facts."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from spada.background.files import Background
from spada.background.session import Reply
from spada.facts.datalog import write_datalog, write_neighbours
from spada.facts.model import Facts, Relation
from spada.runtime.cache import Arrays
from spada.runtime.progress import phase

_LONGEST_ROW = 100
_MOST_THREADS = 4  # Each can fill a stack of its own.


class Answering:
    """Loads nothing until a request needs it. `types` has the objects that answers are numbered by."""

    def __init__(self, background: Background, facts: Facts) -> None:
        self.background, self.facts, self.types = background, facts, facts.types
        self._session = background.session
        self._is_numbered = False

    def declare(self) -> None:
        """Make the fact predicates known, which is all that checking the rules takes."""
        self._load("declared.pl", lambda name: False)

    def ask(self, request: Any) -> tuple[Reply, Arrays]:
        """Ask "start", then "taxonomy" or ("answers", kind, name, type). Answers come as "counts" and "answers"."""
        if request == "start":
            self._load_facts()
        if isinstance(request, str):
            return self._session.ask(request), {}
        if not self._is_numbered:
            self._session.tell(("number_objects", [("type", name, type.objects) for name, type in self.types.items()]))
            self._is_numbered = True
        counts, answers = self._session.folder / "counts.txt", self._session.folder / "answers.txt"
        # Trusted code can load a predicate that only looks like one of those known to be free of side effects.
        threads = 1 if self.background.trust else min(self.background.jobs, _MOST_THREADS)
        (done := self._session.folder / "done.txt").write_text("0")
        with phase(f"proving {request[2]}", len(self.types[request[3]]), lambda: _number_in(done)):
            reply = self._session.ask((*request, threads, ("files", str(counts), str(answers), str(done))))
        if reply.value is None:
            return reply, {}
        type = pa.float64() if request[1] == "number" else pa.int32()
        return reply, {"counts": _column(counts, pa.int32()), "answers": _column(answers, type)}

    def _load_facts(self) -> None:
        in_rows = {relation.name: relation for relation in self.facts.relations if self._suits_rows(relation)}
        self._load("extracted.pl", lambda name: self.background.may_call(name) and name not in in_rows)
        for number, relation in enumerate(in_rows.values()):
            with (path := self._session.folder / f"neighbours{number}.pl").open("wb") as file:
                write_neighbours(self.facts, relation, file)
            self._session.tell(("load_neighbours", relation.name, str(path)))

    def _load(self, name: str, wanted: Callable[[str], bool]) -> None:
        with (path := self._session.folder / name).open("wb") as file:
            write_datalog(self.facts, file, wanted=wanted)
        self._session.tell(("load_facts", str(path)))

    def _suits_rows(self, relation: Relation) -> bool:
        """A row for each object serves both directions of a symmetric relation. To test a pair scans its row."""
        if self.background.sees_everything or not self.background.may_call(relation.name) or not relation.symmetric:
            return False
        lengths = np.bincount(relation.pairs[:, 0])
        names = [other.name for other in self.facts.relations] + [other.name for other in self.facts.attributes]
        return names.count(relation.name) == 1 and bool(lengths @ lengths <= _LONGEST_ROW * len(relation.pairs))


def _number_in(path: Path) -> int:
    """Prolog writes over the number, which only grows, so the file is never empty."""
    try:
        return int(path.read_bytes())
    except (OSError, ValueError):
        return 0


def _column(path: Path, type: pa.DataType) -> NDArray[Any]:
    options = (
        pyarrow.csv.ReadOptions(use_threads=False),
        None,
        pyarrow.csv.ConvertOptions(column_types={"number": type}),
    )
    # Arrow's own pool would keep the memory.
    table = pyarrow.csv.read_csv(path, *options, memory_pool=pa.system_memory_pool())
    path.unlink()
    return np.concatenate([np.zeros(0, type.to_pandas_dtype()), *(chunk.to_numpy() for chunk in table[0].chunks)])
