"""Decision trees that pick which of the nine intersections to test, built by ID3 (Quinlan 1986)."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from spada.study import broad

# A matrix that no two regions have still gets its right name, but does not shape the tree.
_UNREALISABLE = 1e-6


class Question(NamedTuple):
    """Test one cell of the matrix, and go on by whether it is empty. A str is an answer."""

    cell: int
    empty: Question | str
    filled: Question | str


@cache
def decision_tree(above: tuple[str, ...]) -> Question | str:
    """Return the tree that names a pair's relation one level below those that it is known to have."""
    matrices = [m for m in broad.MATRICES if m[8] == "1" and broad.classify(m)[: len(above)] == above]
    return _id3({matrix: broad.classify(matrix)[len(above)] for matrix in matrices})


def _id3(names: dict[str, str]) -> Question | str:
    if len(set(names.values())) == 1:
        return next(iter(names.values()))
    splits = {cell: [{m: name for m, name in names.items() if m[cell] == bit} for bit in "01"] for cell in range(9)}
    cell = min((cell for cell in splits if all(splits[cell])), key=lambda cell: sum(map(_information, splits[cell])))
    return Question(cell, *map(_id3, splits[cell]))


def _information(names: dict[str, str]) -> float:
    """Return the entropy of the names, times their weight."""
    weights: dict[str, float] = defaultdict(float)
    for matrix, name in names.items():
        weights[name] += 1 if broad.is_realisable(matrix) else _UNREALISABLE
    total = sum(weights.values())
    return sum(weight * math.log2(total / weight) for weight in weights.values())
