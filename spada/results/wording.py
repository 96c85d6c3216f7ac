"""A row of a run's table in words, whether it is a pattern, a rule or a subgroup."""

from __future__ import annotations

from typing import Any, NamedTuple

from spada.facts.classes import amount
from spada.findings.wording import effect, evidence
from spada.results import sentences
from spada.results.contents import Contents
from spada.results.goals import Logic
from spada.results.outcomes import STATUSES


class Wording(NamedTuple):
    """`goals` is the row's logic: a line or two, the second with what joins it to the first."""

    sentence: str
    figures: str
    comparison: str
    goals: list[tuple[str, str]]
    logic: Logic
    effect: str = ""
    evidence: str = ""


def words(contents: Contents, row: dict[str, Any]) -> Wording:
    return _statement(contents, row)._replace(effect=effect(row), evidence=evidence(row))


def _statement(contents: Contents, row: dict[str, Any]) -> Wording:
    logic, references = contents.logic(row), contents.record["reference_objects"]
    if "quality" not in row:
        goals = [("", row.get("pattern") or row["antecedent"]), *([("=>", row["consequent"])] if "id" in row else [])]
        comparison = sentences.comparison(row) if "id" in row else ""
        return Wording(
            sentences.sentence(contents.facts, logic), sentences.figures(row, references), comparison, goals, logic
        )
    target = contents.record["target"]
    own, overall = (target_amount(target, row[name]) for name in ("subgroup_value", "population_value"))
    where = sentences.sentence(contents.facts, logic._replace(consequent=()))
    subject = f"{target['text']} {'is ' + target['value'] + ' for' if target['value'] else 'averages'}"
    if logic.partner:
        other = sentences.sentence(contents.facts, logic.partner)
        subject, own = f"the same {other[:-1].partition(' ')[2]} in", f"{own} of cases"
    claim = f"the {target['text']} is" if target["kind"] == "trend" else subject
    sentence = f"Where {where[0].lower()}{where[1:-1]}, {claim} {own}, against {overall} overall."
    quality = f"z = {row['quality']:.1f}" if target["quality"] == "z" else f"WRAcc {row['quality']:.3g}"
    figures = f"{row['count']:,} of {references:,} ({row['support']:.0%}), {quality}{sentences.p_value(row)}"
    return Wording(
        sentence, figures, "", [("", row["description"]), *([("with", row["partner"])] if logic.partner else [])], logic
    )


def target_amount(target: dict[str, Any], number: float) -> str:
    if target["kind"] in ("share", "associations"):
        return f"{number:.0%}" if 0.1 <= number <= 0.99 or number in (0, 1) else f"{number:.1%}"
    rounded = round(number) if abs(number) >= 1000 else float(f"{number:.3g}")
    return ("+" if target["kind"] == "trend" and rounded > 0 else "") + amount(rounded, target["unit"])


def statuses(contents: Contents) -> tuple[str, ...]:
    """Return what an example, a counterexample, an object not covered and one with a gap are called."""
    if (target := contents.record.get("target")) is None:
        return STATUSES
    if target["kind"] == "associations":
        return "in both", "in the first only", "outside", "missing"
    mark = target["value"] or target["class"]
    return f"inside, {mark}", f"inside, not {mark}" if target["value"] else "inside, lower", "outside", "missing"
