"""Columns of cells, read as text or as numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spada.errors import Place, SpadaError, nearest
from spada.study.model import Word

# What statistics offices print in place of a number.
SUPPRESSION_MARKS = [
    *("na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "(x)", "x", "n", "-", "--", "\u2013", "\u2014"),
    *(".", "..", "...", ":", "*", "**", "***", "*****", "[c]", "[x]", "[z]", "[u]", "(d)", "(s)", "(na)"),
]
# Among categories, these may be meant as they stand: NA is Namibia.
_ALSO_NAMES = ["na", "none", "null", "nan", "x", "n"]
# The American Community Survey's annotation values.
SURVEY_CODES = [-999999999, -888888888, -666666666, -555555555, -333333333, -222222222]

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"


@dataclass(frozen=True)
class Column:
    """`lines` gives each cell's line in a text file, and is None for a layer's column.

    `differs` names a dissolved object whose parts have different cells, which makes the column unusable.
    """

    name: str
    file: str
    cells: pa.Array
    lines: NDArray[np.int64] | None = None
    may_group_with_points: bool = False
    differs: str | None = None

    @classmethod
    def stacked(cls, first: Column, parts: Sequence[Column | None], sizes: Sequence[int]) -> Column:
        """Return the parts one after another. Where one is None, its cells are missing."""
        is_alike = all(part.cells.type == first.cells.type for part in parts if part)
        kind = first.cells.type if is_alike else pa.string()
        cells = [
            pa.nulls(size, kind) if part is None else part.cells if is_alike else part.texts()
            for part, size in zip(parts, sizes, strict=True)
        ]
        return replace(first, cells=pa.concat_arrays(cells), lines=None)

    def take(self, rows: NDArray[np.int64]) -> Column:
        """Return the cells at `rows`; -1 gives a missing cell."""
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, cells=self.cells.take(pa.array(rows, mask=rows < 0)), lines=lines)

    def place(self, row: int) -> Place:
        return Place(self.file, 0 if self.lines is None else int(self.lines[row]))

    def texts(self) -> pa.Array:
        """Return the cells as text without surrounding space. Blank cells are null."""
        cells = self.cells
        if pa.types.is_floating(cells.type) and pc.all(pc.equal(pc.floor(cells), cells)).as_py():
            cells = pa.array([None if cell is None else f"{cell:.0f}" for cell in cells.to_pylist()], pa.string())
        cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
        return pc.if_else(pc.equal(cells, ""), None, cells)

    def categories(self) -> pa.Array:
        """Return the cells as text, with null for blanks, survey codes and marks that cannot be names."""
        marks = [mark for mark in SUPPRESSION_MARKS if mark not in _ALSO_NAMES] + list(map(str, SURVEY_CODES))
        texts = self.texts()
        return pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(marks)), None, texts)

    def numbers(self) -> NDArray[np.float64]:
        """Return the cells as numbers. Blanks, suppression marks and survey codes are NaN."""
        cells = self.cells
        if pa.types.is_float32(cells.type):  # Widened in binary, 0.7 would fall short of a cut at 0.7.
            cells = cells.cast(pa.string()).cast(pa.float64())
        if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
            cells = self.texts()
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(SUPPRESSION_MARKS)), None, cells)
            self._refuse_other_than_numbers(cells)
        numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return np.where(np.isin(numbers, SURVEY_CODES) | np.isinf(numbers), np.nan, numbers)

    def _refuse_other_than_numbers(self, texts: pa.Array) -> None:
        hint = "Write numbers like 1234.5, with no separators or units, and leave missing ones blank."
        if (row := pc.index(pc.match_substring_regex(texts, _NUMBER), False).as_py()) >= 0:
            message = f"the column '{self.name}' has '{texts[row]}', which is not a plain number"
            raise SpadaError(message, self.place(row), hint)
        if self.may_group_with_points:
            grouped = pc.match_substring_regex(texts, _GROUPED)
            if pc.any(grouped).as_py() and pc.all(pc.equal(grouped, pc.match_substring(texts, "."))).as_py():
                row = pc.index(grouped, True).as_py()
                message = f"in the column '{self.name}', the point in '{texts[row]}' may mark thousands"
                raise SpadaError(message, self.place(row), hint + " Separate the columns with commas.")


def find_columns(columns: Sequence[Column], name: str) -> list[Column]:
    """Return the columns called `name`, or failing that, those that differ only in case or spacing."""
    exact = [column for column in columns if column.name == name]
    return exact or [column for column in columns if column.name.strip().casefold() == name.strip().casefold()]


def find_column(columns: Sequence[Column], name: Word, owner: str) -> Column:
    """Return the one column called `name`. Namesakes are accepted when their cells agree."""
    found = find_columns(columns, name)
    if not found:
        hint = nearest(name, [column.name for column in columns], "columns")
        if "" in [column.name for column in columns] or len(columns) < 3:
            hint += " A table's first line must name its columns, with no title above it."
        raise SpadaError(f"{owner} has no column '{name}'", name.place, hint)
    for other in found[1:]:
        if not other.texts().equals(found[0].texts()):
            where = " and ".join(dict.fromkeys([found[0].file, other.file]))
            raise SpadaError(f"two different columns are called '{name}', in {where}", name.place, "Rename one.")
    if found[0].differs is not None:
        hint = "Dissolving keeps only columns on which the parts agree. To add parts up, keep them as a layer too, "
        hint += f"and write: sum({name}, covers PART)"
        raise SpadaError(f"the parts of {found[0].differs} differ in '{name}'", name.place, hint)
    return found[0]
