"""Geometry from a table's columns of coordinates or of well-known text."""

from __future__ import annotations

import re

import numpy as np
import shapely
from pyproj import CRS

from spada.errors import Place, SpadaError
from spada.geometry import shapes
from spada.sources.columns import Column, find_columns
from spada.sources.records import Records
from spada.study.files import File

_DEGREES = [(x, y) for x in ("longitude", "lon", "long", "lng") for y in ("latitude", "lat")]
_PLANAR = [("easting", "northing"), ("x", "y")]
_WKT = re.compile(r"(MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION", re.IGNORECASE)


def place(records: Records, file: File) -> None:
    """Give the rows the geometry in the columns that the study names, or else in columns with the usual names."""
    if file.wkt or file.coordinates:
        columns = [records.column(name) for name in file.coordinates or (file.wkt,) if name]
    elif shapely.is_missing(records.geometries).all():
        pairs = ([find_columns(records.columns, name)[:1] for name in pair] for pair in _DEGREES + _PLANAR)
        columns = next((x + y for x, y in pairs if x and y and _holds(x[0], r"[-+\u2212]?\d")), [])
        named = (c for name in ("wkt", "geometry", "geom", "the_geom") for c in find_columns(records.columns, name))
        columns = [column for column in named if _holds(column, _WKT)][:1] or columns
    else:
        columns = []
    if not columns:
        return
    records.geometries = _from_text(columns[0]) if len(columns) == 1 else _points(*columns)
    text = f"geometry from {' and '.join(column.name for column in columns)}"
    are_degrees = re.search("(?i)lo?ng|lon", columns[0].name) and not shapes.looks_projected(records.geometries)
    if records.crs is None and are_degrees:
        records.crs, text = CRS("EPSG:4326"), f"{text}, taken as WGS 84 since the file has no CRS"
    records.note("geometry", text)


def _holds(column: Column, start: str | re.Pattern[str]) -> bool:
    return any(re.match(start, text) for text in column.texts().drop_null()[:20].to_pylist())


def _points(x: Column, y: Column) -> shapes.Geometries:
    points, geometries = np.column_stack([x.numbers(), y.numbers()]), np.full(len(x), None)
    known = ~np.isnan(points).any(axis=1)
    geometries[known] = shapely.points(points[known])
    return geometries


def _from_text(column: Column) -> shapes.Geometries:
    texts = column.categories()
    geometries = shapely.from_wkt(texts.to_numpy(zero_copy_only=False), on_invalid="fix")
    for row in np.flatnonzero(shapely.is_missing(geometries) & texts.is_valid())[:1]:
        message = f"the column '{column.name}' has '{str(texts[row])[:40]}', which is not well-known text"
        raise SpadaError(message, Place(column.file, column.line(row)), "A spreadsheet cuts long cells short.")
    return geometries
