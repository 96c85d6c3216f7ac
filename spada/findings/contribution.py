"""Whether each part of a rule earns its place.

A part is tested among the objects that match its side's baseline: there, does having the part too make the
other side more likely? This is Webb's test of a productive rule, for concepts and relations as well as values.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spada.arrays import Indices, Mask
from spada.findings.parts import pair_up, parts_of
from spada.patterns.rows import Rows, RowTable, first_by
from spada.rules.model import Rules
from spada.rules.sets import SCOPE, WITHIN, Sets
from spada.rules.tables import Tables


class Trials(NamedTuple):
    """Trial n tests the part `name` (see Parts) of a side of table[n], by comparisons[n].

    `simpler` is the strong rule that lacks the part, or -1.
    """

    table: Indices
    comparisons: Indices
    name: Indices
    simpler: Indices
    reach: Rows
    cuts_off_key: Mask


def trials_of(rules: Rules, tables: Tables, comparisons: Indices, chosen: Indices, sets: Sets) -> Trials:
    """Return a trial for each part of each of the `chosen` tables."""
    language, vocabulary = rules.language, rules.language.vocabulary
    index, ancestors = _RuleIndex(rules, tables, sets), rules.ancestors()
    open_scopes = tables.scopes.copy()
    open_scopes[:, 1] = vocabulary.lifted[1, open_scopes[:, 1]]
    found = []
    for is_left, rows, side in ((True, tables.lefts, tables.left), (False, tables.rights, tables.right)):
        parts = parts_of(language, rows)
        owner, part = pair_up(parts, side[chosen])
        table = chosen[owner]
        tested = comparisons[table]
        tested[:, WITHIN] = sets.add(parts.baseline)[part]
        if is_left:  # The baseline may have a wider concept than the table.
            tested[:, SCOPE] = sets.add(open_scopes)[tables.scope[table]]
            simpler = index.find(parts.simpler, part, tables.rights, tables.right[table])
        else:
            simpler = index.find(tables.lefts, tables.left[table], parts.simpler, part)
        names = parts.name[part]
        is_lifted = np.where(names >= 0, vocabulary.depth[names.clip(0)] > 1, names < -len(language.facts.relations))
        is_lifted &= simpler < 0
        simpler[is_lifted] = ancestors[tables.rule[table[is_lifted]]]
        reach = parts.reach[part]
        found.append(Trials(table, tested, parts.name[part], simpler, reach, parts.cuts_off_key[part] & is_left))
    return Trials(*map(np.concatenate, zip(*found, strict=True)))


class _RuleIndex:
    """Finds the first strong rule that has just one given table, whichever variable it calls the key."""

    def __init__(self, rules: Rules, tables: Tables, sets: Sets) -> None:
        self._sets, self._sides, self._pairs = sets, RowTable(rules.language.width), RowTable(2)
        left, right = (self._sides.add(sets.unrestricted(rows)) for rows in (tables.lefts, tables.rights))
        alone = np.flatnonzero(np.bincount(tables.rule)[tables.rule] == 1)
        pair = self._pairs.add(np.column_stack([left[tables.left], right[tables.right]])[alone])
        self._rules = np.append(tables.rule[alone][first_by(pair, len(self._pairs))], -1)

    def find(self, lefts: Rows, left: Indices, rights: Rows, right: Indices) -> Indices:
        ours, theirs = (self._sides.find(self._sets.unrestricted(rows)) for rows in (lefts, rights))
        return self._rules[self._pairs.find(np.column_stack([ours[left], theirs[right]]))]
