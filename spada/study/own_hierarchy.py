"""Mining the reference type's own hierarchy, in a study that leaves the choices to spada."""

from __future__ import annotations

import re
from dataclasses import replace

from spada.study.expressions import Alternatives, Container, Step
from spada.study.model import AttributeStatement, Study
from spada.study.words import Word


def with_own_hierarchy(study: Study) -> Study:
    """Return the study with an attribute that repeats that hierarchy, since a pattern never narrows its key."""
    task = study.task
    if task is None or task.levels or task.goal not in ("rules", "subgroups"):
        return study
    for hierarchy in (each for each in study.hierarchies if each.type == task.about):
        steps = hierarchy.steps
        if any(a.type == task.about and (a.steps or (a.expression,)) == steps for a in study.attributes):
            break
        first = steps[0]
        noun = first.type if isinstance(first, Container) else first if isinstance(first, Word) else "kind"
        name = re.sub(r"\W+", "_", f"{task.about}_{noun.lower()}")
        while name in study.predicates:
            name += "_"
        added = AttributeStatement(Word.at(name, hierarchy.type.place), task.about, None, None, steps)
        if len(steps) == 1 and isinstance(first, Word):  # This is how the printed line is read back.
            added = replace(added, expression=first, steps=())
        line = f"attribute {name}({task.about}) = {' > '.join(map(_written, steps))}"
        return replace(
            study,
            attributes=(*study.attributes, added),
            predicates=study.predicates | {name},
            task=replace(task, chosen=(line,)),
        )
    return study


def _written(step: Step) -> str:
    if isinstance(step, Container):
        return f"in {step.type}" + (f" by {_written(step.column)}" if step.column else "")
    if isinstance(step, Alternatives):
        return " or ".join(map(_written, step.columns))
    if step.isidentifier() and step not in ("in", "each", "or", "by"):
        return str(step)
    return f"'{step}'" if '"' in step else f'"{step}"'
