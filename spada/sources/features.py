"""Reading what GDAL reads."""

from __future__ import annotations

import contextlib
import json
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from spada.errors import SpadaError, nearest, some
from spada.sources.columns import Column
from spada.study.model import Word


def read_features(path: Path, file: Word, name: Word | None) -> tuple[list[Column], NDArray[np.object_], str | None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL remarks on parts of a file that are not used here.
            _check_table(path, file, name)
            about, table = pyogrio.read_arrow(os.path.abspath(path), layer=name and str(name))
        table.validate(full=True)
    except (DataSourceError, DataLayerError, pa.ArrowException, OSError, UnicodeError) as error:
        reason = str(error).split(";")[0].replace(os.path.abspath(path), path.name)
        raise SpadaError(f"cannot read {path} as a layer: {reason}", file.place) from None
    if path.suffix.lower() in (".geojson", ".json"):
        _refuse_skipped_features(path, file, len(table))
    columns = [
        Column(field, str(path), table[field].combine_chunks())
        for field in about["fields"]
        if not pa.types.is_nested(table[field].type) and not pa.types.is_binary(table[field].type)
    ]
    geometries = np.full(len(table), None)
    if about["geometry_type"]:
        geometries = shapely.from_wkb(table[about["geometry_name"] or "wkb_geometry"].to_numpy(), on_invalid="fix")
    return columns, geometries, about["crs"]


def _refuse_skipped_features(path: Path, file: Word, read: int) -> None:
    """GDAL skips a GeoJSON feature with a mistyped "type" and says nothing."""
    listed: list[Any] = []
    with contextlib.suppress(ValueError):  # GDAL also reads files that are not strict JSON.
        outline = json.loads(path.read_bytes(), object_hook=lambda one: {k: one.get(k) for k in ("type", "features")})
        listed = outline["features"] or []
    if len(listed) > read:
        wrong = [n for n, one in enumerate(listed, 1) if not (isinstance(one, dict) and one["type"] == "Feature")]
        raise SpadaError(f'in {path}, these features lack "type": "Feature": {some(map(str, wrong))}', file.place)


def _check_table(path: Path, file: Word, table: Word | None) -> None:
    listed = pyogrio.list_layers(os.path.abspath(path))
    names = [name for name, _ in listed]
    if table is not None and table not in names:
        raise SpadaError(f"{path} has no table '{table}'", table.place, nearest(table, names, "tables"))
    if table is None and sum(kind is not None for _, kind in listed) > 1:
        hint = f'Choose one after the id, as in: table "{names[0]}"'
        raise SpadaError(f"{path} holds several layers: {some(names, 12)}", file.place, hint)
