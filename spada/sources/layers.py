"""Making a layer from its files and the tables joined to it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from spada.errors import SpadaError, counted, some
from spada.geometry.cached import UNCACHED, CachedGeometry
from spada.sources.columns import Column, take_all
from spada.sources.database import ROW_KEY
from spada.sources.files import read_file
from spada.sources.join import match_rows, refuse_repeats
from spada.sources.places import place
from spada.sources.records import Records
from spada.sources.reshaping import dissolve, distinct, pivot, stack
from spada.sources.totals import without_totals
from spada.study.files import File
from spada.study.model import JoinStatement, Study, TypeStatement
from spada.study.words import Word

_MOST_GROUPS = 2**62


@dataclass
class Layer:
    """The objects of one type, in order of id, so that the order of a file's rows changes no result.

    With no id they are named after their rows, as road_1, and are in order of position.
    """

    statement: TypeStatement
    ids: pa.Array
    records: Records
    other_columns: list[str] = field(default_factory=list)  # Those of its long tables and tables of pairs.

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def columns(self) -> list[Column]:
        return self.records.columns

    def column(self, name: Word) -> Column:
        return replace(self.records, name=f"'{self.statement.name}'").column(name)

    def take_in(self, other: Records) -> None:
        """Keep for the audit what was read and noted of another file."""
        self.records.paths += other.paths
        self.records.audit += other.audit
        self.other_columns += [column.name for column in other.columns]


def read_layer(study: Study, statement: TypeStatement, cached: CachedGeometry = UNCACHED) -> Layer:
    """`where` and `dissolve` come before the joins if they need only the layer's own columns, and else after."""
    joins = [each for each in study.joins if each.type == statement.name]
    parts, later = [], statement.files[0].where
    for file in statement.files:
        records = read_file(study, file, file.id)
        if not len(records):
            raise SpadaError(f"{records.name} has no rows", file.path.place)
        is_own = records.has([condition.column for condition in file.where])
        if is_own or len(statement.files) > 1 or not joins:
            records, later = records.where(file.where), ()
        records = without_totals(one_row_each(study, records, file, file.id), file, file.id)
        place(records, file, study)
        parts.append(records)
    first, by = statement.files[0], statement.dissolve
    id = first.id
    if len(parts) > 1 or first.label:
        labels = [
            file.label or Word.at(file.table or Path(file.path).stem, file.path.place) for file in statement.files
        ]
        for part, file in zip(parts, statement.files, strict=True):
            part.columns += [replace(part.column(file.id), name=str(id))] if file.id and file.id != id else []
        records = stack(str(statement.name), parts, labels, cached)
    if by and not later and not (id and joins and id != by) and (records.has([by]) or not joins):
        records, id, by = dissolve(records, by, cached), by, None
    layer = identified(statement, records, id)
    for each in joins:
        if id is None and not each.own:
            hint = f"Name its id column on line {statement.name.place.line}: id COLUMN"
            raise SpadaError(f"the layer '{statement.name}' has no ids to join on", each.type.place, hint)
        join(study, layer, each)
    if later:
        rows = layer.records.passing(later)
        layer = replace(layer, ids=layer.ids.take(rows), records=layer.records.take(rows))
    return identified(statement, dissolve(layer.records, by, cached), by) if by else layer


def identified(statement: TypeStatement, records: Records, id: Word | None) -> Layer:
    ids = pa.nulls(len(records), pa.string())
    if id is not None:
        column = records.column(id)
        ids = column.categories() if id is statement.dissolve else column.texts()
        if ids.null_count and id is not statement.dissolve:
            blank = (column.line(row) or row + 1 for row in np.flatnonzero(ids.is_null()))
            where = "for feature" if column.lines is None else "on line"
            raise SpadaError(f"{records.name} has no '{id}' {where} {some(blank)}", id.place)
    order = np.arange(len(ids)) if id is None else pc.sort_indices(ids).to_numpy().astype(np.int64)
    if id is not None and pc.any(pc.equal((ordered := ids.take(order))[1:], ordered[:-1])).as_py():
        refuse_repeats(column, ids, id, f"To unite the rows that share one, add: dissolve by {id}")
    has_shapes = not shapely.is_missing(records.geometries).all()
    if ids.null_count:
        if has_shapes:
            nameless = np.flatnonzero(ids.is_null())
            shapes = records.geometries[nameless]
            order[-len(nameless) :] = nameless[np.lexsort([shapely.length(shapes), *shapely.bounds(shapes).T])]
        numbers = pa.array(np.arange(len(ids)) + 1).cast(pa.string())
        ids = pc.coalesce(ids, pc.binary_replace_slice(numbers, 0, 0, f"{statement.name}_"))
    if id is not None or has_shapes:
        ids, records = ids.take(order), records.take(order)
    if id is None:
        _note_copies(records, has_shapes)
    return Layer(statement, ids, records)


def _note_copies(records: Records, has_shapes: bool) -> None:
    """With no ids to tell them apart, rows that are alike in every cell would otherwise go unnoticed."""
    rows, group, groups = np.arange(len(records)), np.zeros(len(records), np.int64), 1
    if has_shapes:
        bounds = np.nan_to_num(shapely.bounds(records.geometries), nan=np.inf)
        group, groups = np.append(0, (bounds[1:] != bounds[:-1]).any(axis=1).cumsum()), _MOST_GROUPS
    for column in (column for column in records.columns if column.name != ROW_KEY):
        if groups * (len(rows) + 1) >= _MOST_GROUPS:  # Number the groups afresh, and drop the rows that are alone.
            _, group, sizes = np.unique(group, return_inverse=True, return_counts=True)
            rows, group, groups = rows[sizes[group] > 1], group[sizes[group] > 1], len(sizes)
        if not len(rows):
            return
        cells = (column if len(rows) == len(records) else column.take(rows)).encoded
        group *= len(cells.dictionary) + 1
        group += cells.indices.fill_null(-1).to_numpy()
        groups *= len(cells.dictionary) + 1
    if copies := int((np.diff(np.sort(group)) == 0).sum()):
        records.note("rows", f"kept {counted(copies, 'row')} that copy another exactly", copies=copies)


def one_row_each(study: Study, records: Records, file: File, key: Word | None) -> Records:
    if key and file.pivot:
        return pivot(records, key, file.pivot, study)
    return distinct(records, key) if key and file.distinct else records


def join(study: Study, layer: Layer, statement: JoinStatement) -> None:
    """Add the table's columns to the layer. An object with no row has missing values."""
    file, ids = statement.file, layer.column(statement.own).texts() if statement.own else layer.ids
    table = read_file(study, file, statement.key, ids)
    if not len(table):
        raise SpadaError(f"{table.name} has no rows", file.path.place)
    table = one_row_each(study, table.where(file.where), file, statement.key)
    key = table.column(statement.key)
    rows, entry = match_rows(ids, key, statement.key, layer.statement.origin, may_be_partial=file.partial)
    for column in take_all([column for column in table.columns if column is not key and column.name != ROW_KEY], rows):
        layer.columns.append(
            replace(column, name=f"{file.label}_{column.name}").declared(study) if file.label else column
        )
    table.audit.append(entry)
    layer.take_in(table)
