"""Making a layer from its files and the tables joined to it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from spada.errors import SpadaError, some
from spada.sources.columns import Column
from spada.sources.files import read_file
from spada.sources.join import match_rows, refuse_repeats
from spada.sources.records import Records, dissolve, stack
from spada.study.model import JoinStatement, Study, TypeStatement, Word


@dataclass
class Layer:
    """The objects of one type, in order of id, so that the order of a file's rows changes no result.

    With no id they are named after their rows, as road_1, and are in order of position.
    """

    statement: TypeStatement
    ids: pa.Array
    records: Records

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
        self.records.notes += other.notes


def read_layer(study: Study, statement: TypeStatement) -> Layer:
    """`where` and `dissolve` come before the joins if they need only the layer's own columns, and else after."""
    joins = [join for join in study.joins if join.type == statement.name]
    parts, later = [], statement.files[0].where
    for file in statement.files:
        records = read_file(study, file)
        if not len(records):
            raise SpadaError(f"{records.name} has no features", file.path.place)
        if len(statement.files) > 1 or not joins or records.has([condition.column for condition in file.where]):
            records, later = records.where(file.where), ()
        parts.append(records)
    first, by = statement.files[0], statement.dissolve
    id = first.id
    if len(parts) > 1 or first.label:
        labels = [
            file.label or Word.at(file.table or Path(file.path).stem, file.path.place) for file in statement.files
        ]
        for part, file in zip(parts, statement.files, strict=True):
            part.columns += [replace(part.column(file.id), name=str(id))] if file.id and file.id != id else []
        records = stack(str(statement.name), parts, labels)
    if by and not later and not (id and joins and id != by) and (records.has([by]) or not joins):
        records, id, by = dissolve(records, by), by, None
    layer = identified(statement, records, id)
    for join in joins:
        _join(study, layer, join, has_ids=id is not None)
    if later:
        rows = layer.records.passing(later)
        layer = Layer(statement, layer.ids.take(rows), layer.records.take(rows))
    return identified(statement, dissolve(layer.records, by), by) if by else layer


def identified(statement: TypeStatement, records: Records, id: Word | None) -> Layer:
    ids = pa.nulls(len(records), pa.string())
    if id is not None:
        column = records.column(id)
        ids = column.categories() if id is statement.dissolve else column.texts()
        if ids.null_count and id is not statement.dissolve:
            blank = np.flatnonzero(ids.is_null()) + 1
            raise SpadaError(f"{records.name} has no '{id}' for feature {some(blank)}", id.place)
        refuse_repeats(column, ids, id)
    order = pc.sort_indices(ids).to_numpy().astype(np.int64)
    if ids.null_count:
        nameless = np.flatnonzero(ids.is_null())
        geometries = records.geometries[nameless]
        order[-len(nameless) :] = nameless[np.lexsort([shapely.length(geometries), *shapely.bounds(geometries).T])]
        numbers = pa.array(np.arange(len(ids)) + 1).cast(pa.string())
        ids = pc.coalesce(ids, pc.binary_join_element_wise(f"{statement.name}_", numbers, ""))
    return Layer(statement, ids.take(order), records.take(order))


def _join(study: Study, layer: Layer, statement: JoinStatement, *, has_ids: bool) -> None:
    """Add the table's columns to the layer. An object with no row has missing values."""
    if not has_ids:
        hint = f"Name its id column on line {layer.statement.name.place.line}: id COLUMN"
        raise SpadaError(f"the layer '{statement.type}' has no ids to join on", statement.type.place, hint)
    table = read_file(study, statement.file).where(statement.file.where)
    key = table.column(statement.key)
    rows, notes = match_rows(layer.ids, key, statement.key, layer.statement.origin)
    layer.records.columns += [column.take(rows) for column in table.columns if column is not key]
    table.notes += notes
    layer.take_in(table)
