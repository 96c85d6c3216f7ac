"""The relations between regions with broad boundaries, after Clementini, Di Felice and Koperski (2000).

A matrix is nine digits, II IB IE BI BB BE EI EB EE. Each says whether the interior, boundary or exterior of
the first region meets that of the second.
"""

from __future__ import annotations

from functools import cache
from itertools import product

MATRICES = tuple(map("".join, product("01", repeat=9)))

_CONVERSES = {
    "covered_by_boundary": "covers_with_boundary",
    "nearly_inside": "nearly_contains",
    "interior_covered_by_interior": "interior_covers_interior",
    "partly_inside": "partly_contains",
}
_CONVERSES |= {other: one for one, other in _CONVERSES.items()}


def transposed(matrix: str) -> str:
    return matrix[0::3] + matrix[1::3] + matrix[2::3]


def converse(name: str) -> str:
    """Return the relation that holds with the regions swapped."""
    return f"matrix_{transposed(name[7:])}" if name.startswith("matrix_") else _CONVERSES.get(name, name)


@cache
def classify(matrix: str) -> tuple[str, ...]:
    """Return the matrix's relation at each level, from the top down.

    >>> classify("100110111")
    ('in', 'nearly_inside', 'matrix_100110111')
    """
    ii, ib, ie, bi, bb, be, ei, eb, _ = map(int, matrix)
    if not (ii or ib or bi or bb):
        return ("disjoint",)
    touches = ("boundary_overlap", "covered_by_boundary", "covers_with_boundary", "nearly_meet")
    cases = [
        (not ii, "touch", touches[2 * ie + ei]),
        (not (ie or ei) and ib + bi + be + eb <= 1, "in", "nearly_equal"),
        (not (ib or ie or be), "in", "nearly_inside"),
        (not (bi or ei or eb), "in", "nearly_contains"),
        (not (ib or ie) and (bi or ei), "overlap", "interior_covered_by_interior"),
        (not (bi or ei) and (ib or ie), "overlap", "interior_covers_interior"),
        ((not bb and ib and bi) or (ie and ei and not (ib or bi)), "overlap", "cross_containment"),
        (ie and not ib, "overlap", "partly_inside"),
        (ei and not bi, "overlap", "partly_contains"),
        (True, "overlap", "nearly_overlap"),
    ]
    return next((top, middle, f"matrix_{matrix}") for applies, top, middle in cases if applies)


@cache
def is_realisable(matrix: str) -> bool:
    """Say whether two regions can have the matrix. There are 117 that they can.

    No part of a region is empty, and a walk from far away reaches every cell that is. It can cross both
    regions' borders at once only where their boundaries, which are closed, meet.
    """
    cells = {divmod(cell, 3) for cell in range(9) if matrix[cell] == "1"}
    reached = {(2, 2)} & cells
    for _ in cells:
        reached |= {b for a in reached for b in cells if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1 or (1, 1) in (a, b)}
    return reached == cells and all(len(set(parts)) == 3 for parts in zip(*cells, strict=True)) and bool(cells)


def relations(*, one_layer: bool) -> list[tuple[str, str | None]]:
    """Return each relation with its parent. Within one layer, a relation's converse would say the same."""
    paths = sorted(classify(matrix) for matrix in MATRICES if is_realisable(matrix))
    if one_layer:
        paths = [path for path in paths if path <= tuple(map(converse, path))]
    steps = (path[:depth] for depth in (1, 2, 3) for path in paths)
    return [(path[-1], path[-2] if len(path) > 1 else None) for path in dict.fromkeys(steps)]
