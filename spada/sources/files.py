"""Reading a file that the study names, whatever its format."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from spada.errors import SpadaError
from spada.sources.features import read_features
from spada.sources.frames import read_frame
from spada.sources.records import Records
from spada.sources.tables import TABLE_SUFFIXES, read_table
from spada.study.model import File, Study, Word
from spada.text import require_file


def read_file(study: Study, file: File) -> Records:
    """Return all the rows of the file, or of the DataFrame that stands in for it. The caller applies `where`."""
    path = study.locate(file.path)
    if file.path in study.frames:
        columns, geometries, crs = read_frame(study.frames[file.path], file.path)
        return Records(str(file.path), columns, geometries, _crs(file.crs, crs))
    return read_path(path, file)


def read_path(path: Path, file: File) -> Records:
    if path.suffix.lower() in TABLE_SUFFIXES:
        columns = read_table(path, file.path.place)
        filled = np.flatnonzero(np.any([column.texts().is_valid() for column in columns], axis=0))
        columns, geometries, crs = [column.take(filled) for column in columns], np.full(len(filled), None), None
    else:
        require_file(path, file.path.place)
        columns, geometries, crs = read_features(path, file.path, file.table)
    sidecars = [path.with_suffix(suffix) for suffix in (".dbf", ".prj", ".cpg") if path.suffix == ".shp"]
    paths = [each for each in (path, *sidecars) if each.is_file()]
    return Records(str(path), columns, geometries, _crs(file.crs, crs), paths)


def _crs(clause: Word | None, stored: str | None) -> CRS | None:
    if clause is None:
        crs = CRS(stored) if stored else None
        # A GeoPackage cannot leave its CRS out, and writes a placeholder.
        return None if crs is None or crs.name.startswith("Undefined") else crs
    try:
        return CRS(str(clause))
    except CRSError:
        raise SpadaError(f"unknown CRS '{clause}'", clause.place, 'Write a code such as "EPSG:4326".') from None
