"""Reading Parquet and GeoParquet."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from spada.errors import SpadaError
from spada.geometry.shapes import LONGITUDE_LATITUDE
from spada.sources.records import Records
from spada.study.files import File
from spada.text import check_size

SUFFIXES = (".parquet", ".geoparquet", ".pq")


def read_parquet(path: Path, file: File, megabytes: int) -> Records:

    try:
        with pa.parquet.ParquetFile(path) as stored:
            about = stored.metadata
            unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            check_size(
                f"{path}, unpacked,", max(unpacked, 4 * about.num_rows * about.num_columns), megabytes, file.path.place
            )
            table = stored.read()
        table.validate(full=True)
        geometries, crs = np.full(len(table), None), None
        if geo := json.loads((table.schema.metadata or {}).get(b"geo", "null")):
            column = geo["columns"][geo["primary_column"]]
            if column["encoding"] != "WKB":
                raise SpadaError(f"the geometry of {path} is not WKB", file.path.place, "Save it with that encoding.")
            geometries = shapely.from_wkb(table[geo["primary_column"]].to_numpy(), on_invalid="fix")
            crs = column.get("crs", LONGITUDE_LATITUDE)
        return Records.of_arrow(str(path), table, geometries, crs and CRS(crs), "Parquet")
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, CRSError) as error:
        raise SpadaError(f"cannot read {path} as Parquet: {error}", file.path.place) from None
