"""Numbers from geometry, in true metres. An object with no geometry gets NaN."""

from __future__ import annotations

import numpy as np
import shapely
from numpy.typing import NDArray

from spada.arrays import Floats
from spada.geometry import topology
from spada.geometry.relations import Pairing
from spada.geometry.sheets import Sheet
from spada.study.spatial import SpatialTest

_INTERSECTS = [SpatialTest("intersects")]


def areas(sheet: Sheet) -> Floats:
    return _where_placed(sheet, shapely.area(sheet.equal_area.geometries))


def lengths(sheet: Sheet) -> Floats:
    """Return the length of each line, or the perimeter of each area."""
    return _where_placed(sheet, sheet.outlines().lengths())


def least_distances(pairing: Pairing) -> Floats:
    pairs, metres = pairing.nearest(1)
    least = np.full(len(pairing.left), np.nan)
    np.fmin.at(least, pairs[:, 0], metres)
    return least


def covered_shares(pairing: Pairing) -> Floats:
    """Return the share of each left area that the right ones cover. Where several do, that part counts once."""
    pairs = pairing.pairs(_INTERSECTS)
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    left, right = pairing.left.equal_area, pairing.right.equal_area
    pieces, covered = topology.common(left, right, pairs), np.zeros(len(left))
    owners, starts = np.unique(pairs[:, 0], return_index=True)
    for owner, own in zip(owners, np.split(pieces, starts[1:]), strict=False):
        covered[owner] = (own[0] if len(own) == 1 else shapely.union_all(own)).area
    with np.errstate(invalid="ignore"):
        return np.minimum(covered / areas(pairing.left), 1)


def containers(pairing: Pairing) -> NDArray[np.int64]:
    """Return the right object that holds the most of each left one, or -1. Of equals, it is the first."""
    (left, right), pairs = pairing.plane, pairing.pairs(_INTERSECTS)
    held = np.where(topology.holds("covered_by", left, right, pairs), np.inf, 0)
    is_whole = np.bincount(pairs[:, 0], held > 0, len(left)) > 0
    cut = np.flatnonzero(~is_whole[pairs[:, 0]])
    pieces, dimensions = topology.common(left, right, pairs[cut]), left.dimensions[pairs[cut, 0]]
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
