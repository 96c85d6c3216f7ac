"""Reading what GDAL reads."""

from __future__ import annotations

import json
import os
import warnings
import zipfile
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from pyproj.exceptions import CRSError

from spada.errors import SpadaError, nearest, some
from spada.sources.access import offline_gdal
from spada.sources.records import Records
from spada.study.files import File
from spada.study.words import Word
from spada.text import decode

_FAILURES = (DataSourceError, DataLayerError, pa.ArrowException, OSError, ValueError, LookupError, CRSError)


def read_features(path: Path, file: File) -> Records:
    try:
        with warnings.catch_warnings(), offline_gdal():
            warnings.simplefilter("ignore")  # GDAL remarks on parts of a file that are not used here.
            source, layer = _chosen(path, file)
            encoding = file.encoding or _dbf_encoding(path, layer, file.path)
            about, table = pyogrio.read_arrow(
                source, layer=layer, encoding=encoding, return_fids=path.suffix == ".gpkg"
            )
        table.validate(full=True)
        geometries, crs = np.full(len(table), None), CRS(about["crs"]) if about["crs"] else None
        if about["geometry_type"]:
            wkb = table[about["geometry_name"] or "wkb_geometry"].to_numpy()
            geometries = shapely.from_wkb(wkb, on_invalid="fix")
    except (*_FAILURES, shapely.errors.ShapelyError, NotImplementedError) as error:
        reason = str(error).split(";")[0].replace(os.path.abspath(path), path.name)
        hint = 'Save it as UTF-8 or, for a shapefile, add: encoding "cp1250"' * ("utf" in reason.lower())
        raise SpadaError(f"cannot read {path} as a layer: {reason}", file.path.place, hint) from None
    if path.suffix.lower() in (".geojson", ".json"):
        _refuse_skipped_features(path, file.path, len(table))
    if path.suffix == ".gpkg" and file.id != about["fid_column"] and about["fid_column"] in table.column_names:
        table = table.drop_columns(about["fid_column"])
    # A GeoPackage cannot leave its CRS out, and writes a placeholder.
    crs = None if crs is None or crs.name.startswith("Undefined") else crs
    how = ", ".join(filter(None, [crs.name if crs else "no CRS" * bool(about["geometry_type"]), encoding]))
    return Records.of_arrow(
        f"{path}, {file.table}" if file.table else str(path), table, geometries, crs, how or "no geometry"
    )


def layers_in(path: Path) -> dict[str, tuple[str, bool]]:
    """Return, for each layer of a file, what GDAL is to open and whether it has geometry."""
    sources = [os.path.abspath(path)]
    if path.suffix.lower() == ".zip":  # GDAL looks for shapefiles only at the top of an archive.
        with zipfile.ZipFile(path) as archive:
            inner = [m for m in archive.namelist() if m.lower().endswith(".shp") and not m.startswith("__MACOSX")]
        sources = [f"/vsizip/{{{sources[0]}}}/{member}" for member in inner] or sources
    with offline_gdal():
        return {name: (source, kind is not None) for source in sources for name, kind in pyogrio.list_layers(source)}


def _chosen(path: Path, file: File) -> tuple[str, str | None]:
    if file.table is None and path.suffix.lower() in (".geojson", ".shp", ".dbf", ".fgb"):
        return os.path.abspath(path), None
    layers = layers_in(path)
    if file.table is not None and file.table not in layers:
        raise SpadaError(f"{path} has no table '{file.table}'", file.table.place, nearest(file.table, layers, "tables"))
    names = [str(file.table)] if file.table else [name for name in layers if layers[name][1]] or list(layers)
    if len(names) != 1:
        hint = f'Choose one after the file\'s name, as in: table "{names[0]}"' if names else ""
        raise SpadaError(
            f"{path} holds {'several layers: ' + some(layers, 12) if names else 'no layer'}", file.path.place, hint
        )
    return layers[names[0]][0], names[0]


def _dbf_encoding(path: Path, layer: str | None, word: Word) -> str | None:
    """Return the encoding of a DBF file that does not state one. Many that say Latin-1 in their header hold UTF-8."""
    if path.suffix.lower() not in (".shp", ".dbf", ".zip"):
        return None
    with zipfile.ZipFile(path) if path.suffix.lower() == ".zip" else nullcontext() as archive:
        names = archive.namelist() if archive else list(map(str, path.parent.iterdir()))
        own = {Path(name).suffix.lower(): name for name in names if Path(name).stem == (layer or path.stem)}
        if ".cpg" in own or ".dbf" not in own:
            return None
        content = archive.read(own[".dbf"]) if archive else Path(own[".dbf"]).read_bytes()
    records = content[int.from_bytes(content[8:10], "little") :].replace(b"\0", b" ")
    return decode(records, own[".dbf"], word.place)[1] if content[29:30] in b"\x00\x03\x57" else None


def _refuse_skipped_features(path: Path, file: Word, read: int) -> None:
    """GDAL skips a GeoJSON feature with a mistyped "type" and says nothing."""
    content, listed = path.read_bytes(), list[Any]()
    if content.count(b'"geometry"') > read:
        with suppress(ValueError, TypeError):  # GDAL also reads files that are not strict JSON.
            outline = json.loads(content, object_hook=lambda one: {k: one.get(k) for k in ("type", "features")})
            listed = outline["features"] or []
    if len(listed) > read:
        wrong = [n for n, one in enumerate(listed, 1) if not (isinstance(one, dict) and one["type"] == "Feature")]
        raise SpadaError(f'in {path}, these features lack "type": "Feature": {some(map(str, wrong))}', file.place)
