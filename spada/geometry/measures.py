"""Numbers from geometry, in true metres. An object with no geometry gets NaN."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import shapely
from numpy.typing import NDArray

from spada.arrays import Floats, Indices, Pairs
from spada.geometry import topology
from spada.geometry.relations import Pairing
from spada.geometry.shapes import Geometries
from spada.geometry.sheets import NoMetres, Sheet
from spada.runtime.progress import phase
from spada.study.spatial import SpatialTest

_INTERSECTS = [SpatialTest("intersects")]
_FEW_TIES = 4
_VERTICES_AT_ONCE = 20_000


def areas(sheet: Sheet) -> Floats:
    return _where_placed(sheet, shapely.area(sheet.equal_area.geometries))


def lengths(sheet: Sheet) -> Floats:
    """Return the length of each line, or the perimeter of each area."""
    return _where_placed(sheet, sheet.outlines().lengths())


def least_distances(pairing: Pairing) -> Floats:
    """Objects at one place, such as addresses in a tower, would all tie for nearest. So one stands for them all."""
    kept, stand_ins = _distinct(pairing.right)
    if len(kept) == len(pairing.right):
        return pairing.least_distances()
    right = pairing.right.part(kept)
    fewer = Pairing(right if pairing.is_own else pairing.left, right, tolerance=pairing.tolerance, most=pairing.most)
    try:
        least = fewer.least_distances()
    except NoMetres as error:
        raise NoMetres(pairing.right if error.args[0] is right else error.args[0]) from None
    return np.where(np.bincount(stand_ins) > 1, 0, least)[stand_ins] if pairing.is_own else least


def _distinct(sheet: Sheet) -> tuple[Indices, Indices]:
    """Return one object for each distinct shape, and which of those has each object's shape."""
    firsts = np.arange(len(sheet))
    corners = sheet.bounds[:, 0] + 1j * sheet.bounds[:, 3]
    _, places, sizes = np.unique(corners, return_inverse=True, return_counts=True, equal_nan=False)
    if len(crowded := np.flatnonzero(sizes[places] > _FEW_TIES)):
        shapes = shapely.to_wkb(sheet.geometries[crowded])
        _, first, same = np.unique(shapes, return_index=True, return_inverse=True)
        firsts[crowded] = crowded[first[same]]
    return np.unique(firsts, return_inverse=True)


def covered_shares(pairing: Pairing) -> Floats:
    """Return the share of each left area that the right ones cover. Where several do, that part counts once."""
    pairs = pairing.pairs(_INTERSECTS)
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    left, right, covered = pairing.left.equal_area, pairing.right.equal_area, np.zeros(len(pairing.left))
    owners, starts = np.unique(pairs[:, 0], return_index=True)
    ends = np.append(starts[1:], len(pairs))

    def cover(part: slice) -> None:
        pieces = _cut(left, right, pairs[starts[part.start] : ends[part.stop - 1]], advance)
        for owner, own in zip(owners[part], np.split(pieces, starts[part][1:] - starts[part.start]), strict=True):
            covered[owner] = (own[0] if len(own) == 1 else shapely.union_all(own)).area
            advance(0)

    with phase(total=len(pairs)) as advance:
        step = max(1, min(len(owners) // (8 * left.threads.jobs), 2000))
        left.threads.map(cover, (slice(n, min(n + step, len(owners))) for n in range(0, len(owners), step)))
    with np.errstate(invalid="ignore"):
        return np.minimum(covered / areas(pairing.left), 1)


def _cut(left: Sheet, right: Sheet, pairs: Pairs, advance: Callable[[int], None]) -> Geometries:
    """Return what each pair has in common. A call to GEOS cannot be stopped, so each gets only so many vertices."""
    work = np.cumsum(left.sizes[pairs[:, 0]] + right.sizes[pairs[:, 1]], dtype=np.int64) // _VERTICES_AT_ONCE
    pieces = []
    for some in np.split(pairs, np.flatnonzero(np.diff(work)) + 1):
        pieces.append(shapely.intersection(left.geometries[some[:, 0]], right.geometries[some[:, 1]]))
        advance(len(some))
    return np.concatenate(pieces)


def containers(pairing: Pairing) -> NDArray[np.int64]:
    """Return the right object that holds the most of each left one, or -1. Of equals, it is the first."""
    (left, right), pairs = pairing.plane, pairing.pairs(_INTERSECTS)
    held = np.where(topology.holds("covered_by", left, right, pairs), np.inf, 0)
    is_whole = np.bincount(pairs[:, 0], held > 0, len(left)) > 0
    cut = np.flatnonzero(~is_whole[pairs[:, 0]])
    with phase(total=len(cut)) as advance:
        parts = left.threads.over(len(cut), lambda part: _cut(left, right, pairs[cut[part]], advance), grain=100)
    pieces, dimensions = np.concatenate(parts), left.dimensions[pairs[cut, 0]]
    held[cut] = np.choose(
        dimensions, [shapely.get_num_coordinates(pieces), shapely.length(pieces), shapely.area(pieces)]
    )
    # An area outside them all may still overlap one by a sliver.
    held[cut[(dimensions == 2) & (held[cut] < 0.01 * shapely.area(left.geometries[pairs[cut, 0]]))]] = 0
    pairs, held = pairs[held > 0], held[held > 0]
    best, order = np.full(len(left), -1), np.lexsort((-pairs[:, 1], held))
    best[pairs[order, 0]] = pairs[order, 1]
    return best


def _where_placed(sheet: Sheet, numbers: Floats) -> Floats:
    return np.where(sheet.is_absent, np.nan, numbers)
