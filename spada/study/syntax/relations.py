"""Relations and their spatial tests."""

from __future__ import annotations

import re
from dataclasses import dataclass

from lark import Token, v_args

from spada.errors import Place, SpadaError, nearest
from spada.study import broad, model
from spada.study.files import File
from spada.study.spatial import BEARINGS, TOPOLOGY, SpatialTest, check_bounded
from spada.study.syntax.objects import Clauses, with_clauses, without_ids
from spada.study.syntax.words import Words
from spada.study.words import Word


@dataclass(frozen=True)
class ToleranceStatement:
    metres: float
    place: Place


@v_args(inline=True)
class Relations(Words):
    tests = staticmethod(lambda *tests: tests)

    def relation(
        self,
        name: Word,
        source: Word,
        target: Word,
        definition: tuple[SpatialTest, ...] | model.PairTable | None,
        parent: Word | None,
    ) -> model.RelationStatement:
        if not isinstance(definition, tuple):
            return model.RelationStatement(name, source, target, table=definition, parent=parent)
        if parent is None:
            check_bounded(definition, name.place)
        return model.RelationStatement(name, source, target, definition, parent=parent)

    def broad(self, source: Word, target: Word, metres: float | None) -> list[model.RelationStatement]:
        statements = []
        for name, parent in broad.relations(one_layer=source == target):
            tests: tuple[SpatialTest, ...] = (SpatialTest("broad", text=name),)
            if name == "disjoint":  # Nearly all pairs are.
                if metres is None:
                    continue
                tests += (self.within(metres),)
            above = Word.at(parent, self._start()) if parent else None
            statements.append(model.RelationStatement(Word.at(name, self._start()), source, target, tests, None, above))
        return statements

    def tolerance(self, metres: float) -> ToleranceStatement:
        return ToleranceStatement(metres, self._start())

    def pair_table(self, file: File, source: Word, target: Word, clauses: Clauses) -> model.PairTable:
        return model.PairTable(without_ids(with_clauses(file, clauses)), source, target)

    def named_test(self, name: Word, sectors: Token | None) -> SpatialTest:
        if name in BEARINGS:
            if sectors not in (None, "4", "8"):
                raise SpadaError("there can be 4 or 8 sectors", self._at(sectors))
            return SpatialTest(str(name), int(sectors or (8 if "_" in name else 4)))
        if name not in TOPOLOGY:
            known = [*TOPOLOGY, *BEARINGS, "within", "beyond", "nearest", "relate"]
            raise SpadaError(f"unknown spatial test '{name}'", name.place, nearest(name, known, "tests"))
        if sectors:
            raise SpadaError("only a direction has sectors", self._at(sectors))
        return SpatialTest(str(name))

    def relate(self, pattern: Word) -> SpatialTest:
        if not re.fullmatch(r"[TF012*]{9}", pattern.upper()):
            hint = 'It has nine of T, F, 0, 1, 2 and *, as in "T*F**F***".'
            raise SpadaError(f"'{pattern}' is not a DE-9IM pattern", pattern.place, hint)
        return SpatialTest("relate", text=pattern.upper())

    def within(self, metres: float) -> SpatialTest:
        return SpatialTest("within", metres)

    def beyond(self, metres: float) -> SpatialTest:
        return SpatialTest("beyond", metres)

    def nearest(self, count: Token | None) -> SpatialTest:
        return SpatialTest("nearest", self._whole(count, most=10**6) if count else 1)
