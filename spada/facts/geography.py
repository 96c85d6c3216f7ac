"""The positions, sizes and distances that the tests of significance ask of the map."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import shapely

from spada.arrays import Floats, Indices
from spada.geometry import earth
from spada.geometry.measures import least_distances
from spada.geometry.relations import Pairing
from spada.geometry.shapes import Shapes, repair
from spada.geometry.sheets import Sheet
from spada.runtime.threads import Threads
from spada.study.spatial import TOLERANCE

_MOST_PAIRS = 10**9


class Geography:
    """A run and its result folder give the same answers. A run passes `sheet`, to save repairing its shapes again."""

    def __init__(self, shapes: Mapping[str, Shapes], sheet: Callable[[str], Sheet] | None = None) -> None:
        self._shapes, self._sheet = shapes, sheet or self._repaired
        self._sheets: dict[str, Sheet] = {}

    def _repaired(self, type: str) -> Sheet:
        if type not in self._sheets:
            shapes = self._shapes[type]
            self._sheets[type] = Sheet(repair(shapes.geometries, shapes.crs)[0], shapes.crs, Threads(1))
        return self._sheets[type]

    def positions(self, type: str) -> Floats | None:
        """Return the centre of each object as a point in space, or NaN. A type with no geometry has none."""
        return earth.positions(self._shapes[type]) if type in self._shapes else None

    def dimension(self, type: str) -> int:
        """Return 2 if a type has areas, 1 if it has lines, and otherwise 0."""
        return max(int(shapely.get_dimensions(self._shapes[type].geometries).max()), 0) if type in self._shapes else 0

    def sizes(self, type: str, objects: Indices) -> Floats:
        """Return a row of areas and a row of lengths, in no set unit: they are only ever compared."""
        shapes = self._shapes[type]
        geometries = shapes.geometries[objects]
        if shapes.crs is not None and shapes.crs.is_geographic:
            stretch = np.cos(np.radians(shapes.centres[objects, 1]))
            points, owners = shapely.get_coordinates(geometries, return_index=True)
            points[:, 0] *= np.nan_to_num(stretch[owners])
            geometries = shapely.set_coordinates(geometries.copy(), points)
        sizes = np.array([shapely.area(geometries), shapely.length(geometries)])
        # Equal cells differ in their last digits, and a ranking would take those for differences in size.
        scale = np.maximum(np.nan_to_num(sizes).max(axis=1, keepdims=True), 1e-300)
        return np.round(sizes / scale, 12).astype(np.float32).astype(float)

    def distances(self, type: str, objects: Indices, target: str, targets: Indices) -> Floats:
        """Return the metres from each of some objects to the nearest of some targets."""
        whole = self._sheet(type), self._sheet(target)
        # A whole sheet keeps the outlines that it has already worked out.
        sheets = (
            each if len(some) == len(each) else each.part(some)
            for each, some in zip(whole, (objects, targets), strict=True)
        )
        return least_distances(Pairing(*sheets, tolerance=TOLERANCE, most=_MOST_PAIRS)).round(3)
