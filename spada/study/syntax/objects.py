"""Layers, files, joins and hierarchies."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lark import Token, v_args

from spada.errors import SpadaError
from spada.study import model
from spada.study.model import File, Word
from spada.study.syntax.words import Words

Clauses = tuple[tuple[Word, Any], ...]

_FIELDS = {"as": "label"}


def with_clauses(file: File, clauses: Clauses) -> File:
    for keyword, value in clauses:
        field = _FIELDS.get(keyword, keyword)
        if getattr(file, field):
            raise SpadaError(f"this file has two '{keyword}' clauses", keyword.place, "Remove one.")
        file = replace(file, **{field: value})
    return file


def without_ids(file: File) -> File:
    """Return a table's file, which cannot have the clauses that make objects."""
    for word in filter(None, (file.id, file.label, file.crs)):
        raise SpadaError("only a layer can have 'id', 'crs' and 'as'", word.place, "Remove this clause.")
    return file


@v_args(inline=True)
class Objects(Words):
    type = model.TypeStatement
    background = model.BackgroundStatement
    container = model.Container
    clauses = conditions = staticmethod(lambda *parts: parts)

    def layer(self, name: Word, *parts: Any) -> model.TypeStatement:
        *files, dissolve = parts
        id = files[-1].id
        for file in files:
            if file.id and not id:
                raise SpadaError("only some of the files have ids", file.id.place, "Name the id after the last file.")
        return model.TypeStatement(name, tuple(replace(file, id=file.id or id) for file in files), dissolve)

    def file(self, path: Word, clauses: Clauses) -> File:
        return with_clauses(File(path), clauses)

    def clause(self, keyword: Token, value: Any) -> tuple[Word, Any]:
        return self.NAME(keyword), value

    def equality(self, token: Token) -> Token:
        return token

    comparison = equality

    def condition(self, column: Word, comparison: Token, *values: Word) -> model.Condition:
        if comparison not in ("=", "!="):
            for value in values:
                if value is not values[0] or not value.lstrip("-.")[:1].isdigit():
                    raise SpadaError(f"'{comparison}' takes one number", value.place)
        return model.Condition(column, comparison.value, values)

    def join(self, type: Word, file: File, key: Word, clauses: Clauses) -> model.JoinStatement:
        return model.JoinStatement(type, without_ids(with_clauses(file, clauses)), key)

    def width_column(self, column: Word, unit: Word) -> tuple[float, Word]:
        return self._unit(unit), column

    def boundary(self, type: Word, width: float | tuple[float, Word] | File) -> model.BoundaryStatement:
        if isinstance(width, File):
            return model.BoundaryStatement(type, outer=width)
        return model.BoundaryStatement(type, *(width if isinstance(width, tuple) else (width, None)))

    def hierarchy(self, type: Word, *steps: model.Step) -> model.HierarchyStatement:
        return model.HierarchyStatement(type, steps)

    def concept(self, name: Word, type: Word, *members: Word) -> model.ConceptStatement:
        return model.ConceptStatement(name, type, members)
