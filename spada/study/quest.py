"""The lines of `mine subgroups`, gathered into one question."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from spada.errors import SpadaError
from spada.study import model
from spada.study.expressions import Expression, expression_text
from spada.study.model import AttributeStatement, Study
from spada.study.task import Quest
from spada.study.words import Word

HAS_TARGET = "has_target"

_SIGNS = {"high": (1,), "low": (-1,), "both": (1, -1)}
_HALVES = model.Binning((model.Classes("quantiles", 2),))


class Aim(NamedTuple):
    kind: str
    expression: Expression | None = None
    value: Word | None = None


@dataclass(frozen=True)
class Option:
    name: Word
    value: Any


def with_quest(study: Study, options: tuple[Option, ...]) -> Study:
    """Return the study with its task's quest, and attributes for a target or a weight that needs one."""
    task, given = study.task, {str(option.name): option for option in options}
    if task is None or task.goal != "subgroups":
        for option in options:
            raise SpadaError("this line is about subgroups", option.name.place, "Remove it, or write 'mine subgroups'.")
        return study
    if "target" not in given:
        raise SpadaError("subgroups need a target", task.goal.place, "Add a line such as: target sick = yes")
    about = task.about
    aim, place, added = given["target"].value, given["target"].name.place, []
    for name in given.keys() & {"weight", "beam", "allow"} if aim.kind == "associations" else ():
        raise SpadaError("this line needs a target other than associations", given[name].name.place, "Remove it.")
    if aim.kind == "associations" and task.limits.literals < 2:
        raise SpadaError("an association needs at least 2 literals", place, "Raise 'max literals'.")

    def attribute_for(option: Option, expression: Expression, binning: model.Binning | None) -> str:
        for declared in study.attributes:
            if (declared.name, declared.type) == (expression, about) and (
                declared.binning or not binning or option.name == "target"
            ):
                return str(declared.name)
        name = str(option.name)
        while {name, model.number_predicate(name)} & study.predicates:
            name += "_"
        added.append(AttributeStatement(Word.at(name, option.name.place), about, expression, binning))
        return name

    settings = {name: option.value for name, option in given.items() if name in ("quality", "top", "beam")}
    quest = Quest(aim.kind, place, signs=_SIGNS[given["end"].value if "end" in given else "high"], **settings)
    if aim.expression is not None:
        attribute = attribute_for(given["target"], aim.expression, _HALVES if aim.value is None else None)
        quest = replace(quest, attribute=attribute, value=aim.value, text=expression_text(aim.expression))
    if weight := given.get("weight"):
        quest = replace(quest, weight=attribute_for(weight, weight.value, _HALVES))
    quest = replace(quest, helpers=tuple(str(a.name) for a in added), allows_neighbours="allow" in given)
    return replace(study, task=replace(task, quest=quest), attributes=(*study.attributes, *added))
