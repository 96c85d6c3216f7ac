"""Rows of columns, perhaps with geometry, and the ways in which a study selects and combines them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from spada.errors import SpadaError, counted, nearest
from spada.geometry import shapes
from spada.geometry.shapes import Geometries
from spada.sources.columns import Column, find_column, find_columns
from spada.sources.join import bare_ids
from spada.study.model import COMPARISONS, Condition, Word


@dataclass
class Records:
    """`name` is what messages call them, `paths` are the files read, and `notes` go into the audit."""

    name: str
    columns: list[Column]
    geometries: Geometries
    crs: CRS | None = None
    paths: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.geometries)

    def column(self, name: Word) -> Column:
        return find_column(self.columns, name, self.name)

    def has(self, names: Sequence[str]) -> bool:
        return all(find_columns(self.columns, name) for name in names)

    def take(self, rows: NDArray[np.int64]) -> Records:
        return replace(self, columns=[column.take(rows) for column in self.columns], geometries=self.geometries[rows])

    def note(self, text: str) -> None:
        self.notes.append(f"{Path(self.name).name}: {text}")

    def passing(self, conditions: Sequence[Condition]) -> NDArray[np.int64]:
        """Return the rows that meet every condition. A missing cell meets only "!="."""
        kept = np.ones(len(self), bool)
        for condition in conditions:
            kept &= _meets(self.column(condition.column), condition)
        if conditions:
            said = " and ".join(map(str, conditions))
            if not kept.any():
                raise SpadaError(f"no row of {self.name} has {said}", conditions[0].column.place)
            self.note(f"kept {kept.sum():,} of {counted(len(self), 'row')}, where {said}")
        return np.flatnonzero(kept)

    def where(self, conditions: Sequence[Condition]) -> Records:
        return self.take(self.passing(conditions)) if conditions else self

    def valid_geometries(self) -> Geometries:
        geometries, repaired = shapes.repair(self.geometries, self.crs)
        if repaired:
            self.note(f"{counted(repaired, 'geometry', 'geometries')} repaired")
        return geometries


def _meets(column: Column, condition: Condition) -> NDArray[np.bool_]:
    if condition.comparison in COMPARISONS:
        try:
            return COMPARISONS[condition.comparison](column.numbers(), float(condition.values[0]))
        except ValueError:
            raise SpadaError(f"'{condition.comparison}' takes one number", condition.values[0].place) from None
    texts, found = column.texts(), np.zeros(len(column.cells), bool)
    for value in condition.values:
        own = pc.equal(texts, value.strip()) if value.strip() else texts.is_null()
        if not pc.any(own).as_py():
            own = pc.equal(bare_ids(texts), bare_ids(pa.array([str(value)]))[0])
        if value.strip() and not pc.any(own).as_py():  # A misspelling must not pass for an empty selection.
            hint = nearest(value, pc.unique(texts).drop_null()[:5000].to_pylist(), "values")
            raise SpadaError(f"no row has '{value}' in the column '{column.name}'", value.place, hint)
        found |= own.fill_null(False).to_numpy(zero_copy_only=False)
    return found == (condition.comparison == "=")


def stack(name: str, parts: Sequence[Records], labels: Sequence[Word]) -> Records:
    """Return the rows of several files, with a column `layer` that says which. Columns are matched by name."""
    if any(part.crs != parts[0].crs for part in parts):
        for part, label in zip(parts, labels, strict=True):
            if part.crs is None:
                hint = 'Name it after the file, as in: crs "EPSG:4326"'
                raise SpadaError(f"{part.name} has no CRS, unlike the layer's other files", label.place, hint)
            part.geometries = shapes.to_degrees(part.valid_geometries(), part.crs)
            part.crs = CRS(shapes.LONGITUDE_LATITUDE)
    sizes = list(map(len, parts))
    columns = [Column("layer", name, pa.array(map(str, labels)).take(np.repeat(np.arange(len(parts)), sizes)))]
    for first in (column for part in parts for column in part.columns):
        if not find_columns(columns, first.name):
            own = [next(iter(find_columns(part.columns, first.name)), None) for part in parts]
            columns.append(Column.stacked(first, own, sizes))
    geometries = np.concatenate([part.geometries for part in parts])
    paths, notes = [path for part in parts for path in part.paths], [note for part in parts for note in part.notes]
    return Records(name, columns, geometries, parts[0].crs, paths, notes)


def dissolve(records: Records, by: Word) -> Records:
    """Unite the rows that have one value in a column. A row that has none stays on its own."""
    keys = records.column(by).categories().dictionary_encode()
    group = keys.indices.fill_null(-1).to_numpy().astype(np.int64)
    group[group < 0] = len(keys.dictionary) + np.arange((group < 0).sum())
    order, geometries = np.argsort(group, kind="stable"), records.valid_geometries()
    united = np.full(group.max() + 1, None)
    for number, parts in enumerate(np.split(geometries[order], np.flatnonzero(np.diff(group[order])) + 1)):
        united[number] = parts[0] if len(parts) == 1 else shapely.union_all(parts)
    columns = []
    for column in records.columns:
        codes = column.texts().dictionary_encode().indices.fill_null(-1).to_numpy()
        rows, filled = np.full(len(united), -1), np.flatnonzero(codes >= 0)
        rows[group[filled]] = filled
        differs = filled[codes[filled] != codes[rows[group[filled]]]]
        columns.append(replace(column.take(rows), differs=str(keys[differs[0]]) if len(differs) else None))
    alone = f", of which {keys.null_count:,} have none and stay as they were" if keys.null_count else ""
    records.note(f"dissolved {counted(len(records), 'row')} by {by} into {counted(len(united), 'object')}{alone}")
    return replace(records, columns=columns, geometries=united)
