"""How a study says to read a file."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from spada.study.words import Word

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Condition:
    """A test of a column. With "=" the cell is one of the values, and with "!=" it is none."""

    column: Word
    comparison: str
    values: tuple[Word, ...]

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {' or '.join(self.values)}"


@dataclass(frozen=True)
class File:
    """A file of a layer or a table, with the clauses that say how to read it.

    `label` names one file of a layer, or starts the names of a joined table's columns. `pivot` is the columns of a
    long table's categories, and then that of its values.
    """

    path: Word
    id: Word | None = None
    table: Word | None = None
    crs: Word | None = None
    label: Word | None = None
    where: tuple[Condition, ...] = ()
    encoding: Word | None = None
    separator: str | None = None
    decimal: Word | None = None
    coordinates: tuple[Word, ...] = ()
    wkt: Word | None = None
    pivot: tuple[Word, ...] = ()
    distinct: bool = False
    partial: bool = False
    dates: str | None = None
    is_in_database: bool = False
    service: Word | None = None
    geometry: Word | None = None
