"""The verdict on each rule, and how it is put into words."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spada.arrays import Floats, Indices, Mask
from spada.findings.construction import CAUSES
from spada.patterns.language import Language
from spada.patterns.rows import distinct_rows
from spada.rules.sets import Cells
from spada.study.task import MEASURES


class Reason(IntEnum):
    FINDING = 0
    UNTESTABLE = 1
    KNOWN = 2
    CONSTRUCTION = 3
    AUTOCORRELATION = 4
    COMMON = 5
    NEIGHBOURS = 6
    REDUNDANT = 7
    REWORDING = 8
    NOT_SIGNIFICANT = 9


HEADINGS = {
    Reason.FINDING: "",
    Reason.UNTESTABLE: "untestable",
    Reason.KNOWN: "known",
    Reason.CONSTRUCTION: "true by construction",
    Reason.AUTOCORRELATION: "autocorrelation",
    Reason.COMMON: "prevalence",
    Reason.NEIGHBOURS: "prevalence",
    Reason.REDUNDANT: "redundant",
    Reason.REWORDING: "redundant",
    Reason.NOT_SIGNIFICANT: "not significant",
}


@dataclass(frozen=True, eq=False)
class Verdicts:
    """An entry for each rule. `measures` has the columns of rules.csv from `lift` to `p_value`.

    They come from `cells`, the table over the antecedent's `variable`. `detail` depends on the reason: a
    line of the study, a number in CAUSES, a test, or the name of a part. `other` is the rule that makes
    this one redundant, or -1. `strength` ranks rules that have one reason: for findings, it is the least
    chi-squared among the rule's tables and parts. `doubts` are added last, by gaps.py.
    """

    measures: dict[str, Floats]
    variable: Indices
    cells: Cells
    reason: NDArray[np.uint8]
    detail: Indices
    other: Indices
    strength: Floats
    doubts: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def none(cls) -> Verdicts:
        floats, empty = np.zeros(0), np.zeros(0, np.int64)
        measures = dict.fromkeys((*MEASURES, "p_value"), floats)
        return cls(measures, empty, Cells(empty, empty, empty, empty), np.zeros(0, np.uint8), empty, empty, floats)

    @property
    def is_finding(self) -> Mask:
        return self.reason == Reason.FINDING

    def take(self, kept: Mask) -> Verdicts:
        numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return replace(
            self,
            measures={name: values[kept] for name, values in self.measures.items()},
            variable=self.variable[kept],
            cells=self.cells.take(kept),
            reason=self.reason[kept],
            detail=self.detail[kept],
            other=numbers[self.other[kept]],
            strength=self.strength[kept],
        )

    def reasons(self, language: Language, part: Any, noun: str = "rule") -> pa.DictionaryArray:
        """Return the `reason` column for some of the rules. It is blank for a finding."""
        detail = np.where(self.other[part] < 0, self.detail[part], 0)
        kinds, kind = distinct_rows(np.column_stack([self.reason[part], detail, self.other[part]]))
        texts = [_in_words(language, Reason(reason), noun, *rest) for reason, *rest in kinds.tolist()]
        return pa.DictionaryArray.from_arrays(pa.array(kind, mask=self.is_finding[part]), pa.array(texts, pa.string()))


def subject_of(language: Language, test: int) -> str:
    """Return the name of a test's attribute, or that of the concept."""
    attribute = language.vocabulary.attribute[test]
    return language.facts.attributes[attribute].name if attribute >= 0 else language.vocabulary.terms[test].text


def _in_words(language: Language, reason: Reason, noun: str, detail: int, other: int) -> str:
    match reason:
        case Reason.UNTESTABLE:
            words = "one object could serve both sides, so the rule has no table"
        case Reason.KNOWN:
            words = f"declared on line {detail} of the study"
        case Reason.CONSTRUCTION:
            words = list(CAUSES.values())[detail]
        case Reason.AUTOCORRELATION:
            words = f"{subject_of(language, detail)} predicts itself next door"
        case Reason.COMMON:
            words = (
                "the consequent is as common elsewhere"
                if noun == "rule"
                else "most of its objects do not lean that way"
            )
        case Reason.NEIGHBOURS:
            words = "both sides favour objects with many neighbours"
        case Reason.REWORDING:
            words = f"{f'rule {other + 1}' if other >= 0 else 'another rule'} says the same"
        case Reason.REDUNDANT if other >= 0:
            words = f"{noun} {other + 1} predicts as much"
        case Reason.REDUNDANT if detail < -len(language.facts.relations):
            relation = language.facts.relations[-1 - detail - len(language.facts.relations)]
            words = f"it predicts as much with {language.facts.relations[relation.parent].name} for {relation.name}"
        case Reason.REDUNDANT if detail < 0:
            words = f"it predicts as much without {language.facts.relations[-1 - detail].name}"
        case Reason.REDUNDANT:
            vocabulary = language.vocabulary
            label, parent = vocabulary.terms[detail].text, vocabulary.parent[detail]
            words = f"it predicts as much with {vocabulary.terms[parent].text} for {label}"
            if vocabulary.depth[parent] == 0:
                words = f"it predicts as much without {subject_of(language, detail)} {label}"
        case _:
            return HEADINGS[reason]
    return f"{HEADINGS[reason]}: {words}"
