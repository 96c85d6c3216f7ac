"""What a study loaded: for run.json, and as `spada check` prints it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from spada.audit import HEADINGS
from spada.errors import counted, some
from spada.facts.model import Attribute, Relation
from spada.preparation import Prepared

_MOST_VALUES = 12


def contents(prepared: Prepared) -> dict[str, Any]:
    facts = prepared.facts
    return {
        "types": [{"name": name, "objects": len(type)} for name, type in facts.types.items()],
        "attributes": [_attribute(a, len(facts.types[a.type])) for a in facts.attributes],
        "relations": [_relation(prepared, relation) for relation in facts.relations],
        "broad_boundaries": [
            {
                "source": source,
                "target": target,
                "near_pairs": len(pairing.candidates),
                "intersection_tests": pairing.tests,
            }
            for (source, target), pairing in prepared.extraction.maps.broad_pairings.items()
        ],
        "audit": [entry.as_json() for entry in prepared.audit],
        "notes": prepared.notes,
        "warnings": [warning.message for warning in prepared.warnings],
    }


def inventory(prepared: Prepared, width: int) -> str:
    facts, study = prepared.facts, prepared.study
    sections = {
        "Types": list(_type_lines(prepared)),
        "Attributes": list(value_lines(contents(prepared)["attributes"], width - 2)),
        "Relations": list(_relation_lines(prepared)),
        "Rule files": [study.name_of(file.path) for file in prepared.rule_files],
        **{
            f"Audit: {title.lower()}": [str(e) for e in prepared.audit if e.kind == kind]
            for kind, title in HEADINGS.items()
        },
    }
    parts = ["\n  ".join([title, *"\n".join(lines).split("\n")]) for title, lines in sections.items() if lines]
    if reference := facts.reference:
        which = f" for which {reference.where} holds" if reference.where else ""
        parts.append(f"{counted(len(reference.objects), 'reference object')}: each {reference.type}{which}.")
    return "\n\n".join([*parts, f"No errors, {counted(len(prepared.warnings), 'warning')}."])


def value_lines(attributes: list[dict[str, Any]], width: int) -> Iterator[str]:
    """Yield each attribute's values, with their intervals and numbers of objects."""
    names = [f"{attribute['name']}({attribute['type']})" for attribute in attributes]
    for name, attribute in zip(names, attributes, strict=True):
        values = [
            f"{value['value']}{': ' + value['interval'] if value['interval'] else ''} ({value['objects']:,})"
            for value in attribute["values"]
        ]
        if attribute["breaks"] is None and len(values) > _MOST_VALUES:
            values[_MOST_VALUES:] = [f"{len(values) - _MOST_VALUES:,} more"]
        if attribute["missing"]:
            values.append(f"missing ({attribute['missing']:,})")
        yield fill([*(f"{value};" for value in values[:-1]), values[-1]], name.ljust(max(map(len, names)) + 2), width)


def fill(parts: list[str], margin: str, width: int) -> str:
    lines = [margin + parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + 1 + len(part) > width:
            lines.append(" " * len(margin) + part)
        else:
            lines[-1] += " " + part
    return "\n".join(lines)


def _type_lines(prepared: Prepared) -> Iterator[str]:
    for name, type in prepared.facts.types.items():
        layer = prepared.extraction.layers.get(name)
        source = "the rule files"
        if layer:
            source = ", ".join(Path(file.path).name for file in layer.statement.files)
            source += f" ({layer.records.crs.name})" if layer.records.crs else ""
        yield f"{name}: {counted(len(type), 'object')} from {source}"
        concepts, sizes = type.concepts, np.bincount(type.is_a[:, 1], minlength=len(type.concepts.nodes))
        for level, number in sorted(Counter(concepts.depths[1:]).items()):
            named = (f"{c.label} ({sizes[n]:,})" for n, c in enumerate(concepts.nodes) if concepts.depths[n] == level)
            yield f"  level {level}, {counted(number, 'concept')}: {some(named, 5)}"


def _relation_lines(prepared: Prepared, parent: int = -1) -> Iterator[str]:
    for number, relation in enumerate(prepared.facts.relations):
        statement = prepared.study.relations[number]
        if relation.parent == parent and (len(relation.pairs) or not statement.is_broad):
            line = f"{relation.name}({relation.source}, {relation.target}): {counted(len(relation.pairs), 'pair')}"
            if parent < 0 or not statement.is_broad:
                line += f", {statement.definition or 'from the rule files'}" + (", symmetric" * relation.symmetric)
                alone = len(prepared.facts.types[relation.source]) - len(np.unique(relation.pairs[:, 0]))
                line += f"; none for {alone:,} of type {relation.source}" if alone else ""
            yield line
            yield from (f"  {below}" for below in _relation_lines(prepared, number))


def _relation(prepared: Prepared, relation: Relation) -> dict[str, Any]:
    estimate = prepared.extraction.estimates.get(relation.key)
    return {
        **dict(zip(("name", "source", "target"), relation.key, strict=True)),
        "under": prepared.facts.relations[relation.parent].name if relation.parent >= 0 else None,
        **(estimate.figures() if estimate and estimate.statement.tests else {}),
        "pairs": len(relation.pairs),
        "complete": relation.is_complete,
        "symmetric": relation.symmetric,
    }


def _attribute(attribute: Attribute, objects: int) -> dict[str, Any]:
    sizes = np.bincount(attribute.pairs[:, 1], minlength=len(attribute.values.nodes)).tolist()
    return {
        "name": attribute.name,
        "type": attribute.type,
        "breaks": None if attribute.numbers is None else list(attribute.breaks),
        "values": [
            {"value": value.label, "interval": attribute.intervals.get(value), "objects": size}
            for value, size in zip(attribute.values.nodes, sizes, strict=True)
        ],
        "missing": objects - len(attribute.known),
    }
