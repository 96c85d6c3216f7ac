"""Shapes with straight edges, from well-known binary or text."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely
from numpy.typing import NDArray

from spada.errors import SpadaError
from spada.geometry.shapes import Geometries
from spada.sources.access import offline_gdal

UNREADABLE = "is neither a point, a line nor an area that spada can read"
REMEDY = "It may be damaged, a 3D surface, or a collection that holds curves. Convert it to polygons or lines in a GIS."


def read_shapes(cells: NDArray[np.object_], fault: Callable[[int], SpadaError]) -> tuple[Geometries, int]:
    """Return a shape for each cell of bytes or text, and how many were of a curved type.

    `fault` makes the error for a row that holds something else. A line of one point, or the like, is no shape.
    """
    is_text = isinstance(next((cell for cell in cells if cell is not None), None), str)
    parse = shapely.from_wkt if is_text else shapely.from_wkb
    try:
        geometries = parse(cells, on_invalid="fix")
    except NotImplementedError:
        geometries = np.array([_if_straight(parse, cell) for cell in cells], object)
    absent = np.flatnonzero(shapely.is_missing(geometries)).tolist()
    rows = [row for row in absent if cells[row] and (is_text or _type_of(cells[row]) not in range(1, 7))]
    if rows:
        geometries[rows] = _linearised(cells[row] if is_text else cells[row].hex() for row in rows)
    for row in rows:
        if geometries[row] is None:
            raise fault(row)
    return geometries, len(rows)


def _type_of(wkb: bytes) -> int:
    """Return the type's number without the thousands or the high bits, which say that there are heights or measures."""
    return (int.from_bytes(wkb[1:5], "little" if wkb[0] else "big") & 0xFFFF) % 1000


def _if_straight(parse: Callable[..., shapely.Geometry], cell: bytes | str | None) -> shapely.Geometry | None:
    try:
        return parse(cell, on_invalid="fix")
    except NotImplementedError:
        return None


def _linearised(texts: Iterable[str]) -> list[shapely.Geometry | None]:
    """GDAL gives an edge to each 4 degrees of arc, but only as it reads a file. CSV can hold both text and binary."""
    with tempfile.TemporaryDirectory(prefix="spada-") as folder, warnings.catch_warnings(), offline_gdal():
        warnings.simplefilter("ignore")
        rows = "".join('0,"{}"\n'.format(text.replace('"', "")) for text in texts)
        (path := Path(folder, "shapes.csv")).write_text(f"n,shape\n{rows}", encoding="utf-8")
        straight = pyogrio.raw.read(path, columns=[], GEOM_POSSIBLE_NAMES="shape", MAX_LINE_SIZE="-1")[2]
    return [_if_straight(shapely.from_wkb, cell) for cell in straight]
