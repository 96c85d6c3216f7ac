"""Tests of pairs of shapes on one plane, by GEOS."""

from __future__ import annotations

from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray

from spada.geometry.boxes import Pairs
from spada.geometry.outlines import Outlines, compare, inside_both
from spada.geometry.shapes import Geometries
from spada.geometry.sheets import Mask, Sheet
from spada.study.broad import transposed

_AREAS = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)
_CONVERSES = {"contains": "within", "within": "contains", "covers": "covered_by", "covered_by": "covers"}


def holds(name: str, left: Sheet, right: Sheet, pairs: Pairs, pattern: str = "") -> Mask:
    """Say which pairs pass shapely's predicate of that name or, given one, match a DE-9IM pattern."""
    # Only the first of a pair gains from being prepared, so that should be the intricate one.
    is_swapped = name in ("within", "covered_by")
    if name not in _CONVERSES:
        is_swapped = left.sizes[pairs[:, 0]].sum() < right.sizes[pairs[:, 1]].sum()
    if is_swapped:
        name, pattern, left, right, pairs = _CONVERSES.get(name, name), transposed(pattern), right, left, pairs[:, ::-1]
    predicate = partial(shapely.relate_pattern, pattern=pattern) if pattern else getattr(shapely, name)
    order = np.argsort(pairs[:, 0], kind="stable")
    owners, others = pairs[order].T
    passed = np.zeros(len(pairs), bool)

    def test(part: slice) -> None:
        # A prepared shape builds its index as it is used, so each belongs to one thread.
        start, end = (np.searchsorted(owners, owners[n]) if n < len(owners) else n for n in (part.start, part.stop))
        for first in range(start, end, 4096):
            some = slice(first, min(first + 4096, end))
            shapes = left.geometries[owners[some]]
            shapely.prepare(shapes)
            passed[order[some]] = predicate(shapes, right.geometries[others[some]])
            shapely.destroy_prepared(shapes)

    left.threads.over(len(pairs), test, grain=200)
    return passed


def boxes_meet(left: Sheet, right: Sheet, pairs: Pairs) -> Mask:
    ours, theirs = left.bounds.take(pairs[:, 0], axis=0).T, right.bounds.take(pairs[:, 1], axis=0).T
    return (ours[0] <= theirs[2]) & (ours[1] <= theirs[3]) & (ours[2] >= theirs[0]) & (ours[3] >= theirs[1])


def box_covers(left: Sheet, right: Sheet, pairs: Pairs) -> Mask:
    ours, theirs = left.bounds.take(pairs[:, 0], axis=0).T, right.bounds.take(pairs[:, 1], axis=0).T
    return (ours[0] <= theirs[0]) & (ours[1] <= theirs[1]) & (ours[2] >= theirs[2]) & (ours[3] >= theirs[3])


def overlapping(left: Sheet, right: Sheet, pairs: Pairs, sliver: NDArray[np.float64]) -> Mask:
    """Say which pairs overlap. Two areas must have more in common than a strip as wide, in x and y, as `sliver`."""
    are_areas = (left.dimensions[pairs[:, 0]] == 2) & (right.dimensions[pairs[:, 1]] == 2)
    is_wide = _share_a_circle(left, right, pairs, sliver.max() / 2)
    passed = is_wide & ~box_covers(left, right, pairs) & ~box_covers(right, left, pairs[:, ::-1])
    passed[~passed] = holds("overlaps", left, right, pairs[~passed])
    doubtful = np.flatnonzero(passed & are_areas & ~is_wide)
    pieces = common(left, right, pairs[doubtful])
    # A strip has half its width in area to each unit of its outline, and a blob of that width has less.
    is_thin = shapely.area(pieces) <= sliver.max() * shapely.length(pieces)
    if sliver.all():
        stretched = shapely.transform(pieces[is_thin], lambda points: points / sliver)
        passed[doubtful[is_thin]] = ~shapely.is_empty(shapely.buffer(stretched, -0.5))
    return passed


def _share_a_circle(left: Sheet, right: Sheet, pairs: Pairs, radius: float) -> Mask:
    """Say where two areas are seen, at one of a few heights, to share a circle. That spares cutting them."""
    ours, theirs = (
        sheet.flat_outlines(np.bincount(n, minlength=len(sheet)) > 0)
        for sheet, n in zip((left, right), pairs.T, strict=True)
    )
    are_plain = [np.isin(shapely.get_type_id(s.geometries), _AREAS) & (s.sizes < 5000) for s in (left, right)]
    found = np.zeros(len(pairs), bool)

    def search(part: slice) -> None:
        open = part.start + np.flatnonzero(are_plain[0][pairs[part, 0]] & are_plain[1][pairs[part, 1]])
        for share in (0.5, 0.25, 0.75, 0.1, 0.9):
            a, b = (tried := pairs.take(open, axis=0)).T
            low, high = (
                np.maximum(left.bounds[a, 1], right.bounds[b, 1]),
                np.minimum(left.bounds[a, 3], right.bounds[b, 3]),
            )
            y = low + share * (high - low)
            x = inside_both(ours, theirs, tried, y)
            points = Outlines.of(np.column_stack([x, y, 0 * y]), np.zeros(len(y), bool), np.arange(len(y) + 1))
            held = np.flatnonzero(~np.isnan(x))
            for outlines, objects in ((ours, a), (theirs, b)):
                centres = np.column_stack([objects[held], held]).astype(np.int32)
                held = held[compare(outlines, points, centres, radius, radius, False)[:, 0] > radius]
            found[open[held]], open = True, np.delete(open, held)

    left.threads.over(len(pairs), search, grain=2000)
    return found


def common(left: Sheet, right: Sheet, pairs: Pairs) -> Geometries:
    def cut(part: slice) -> Geometries:
        return shapely.intersection(left.geometries[pairs[part, 0]], right.geometries[pairs[part, 1]])

    return np.concatenate(left.threads.over(len(pairs), cut, grain=100))
