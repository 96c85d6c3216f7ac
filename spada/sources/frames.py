"""DataFrames and GeoDataFrames in place of files."""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np
import pyarrow as pa

from spada.errors import SpadaError
from spada.sources.columns import Column
from spada.sources.layout import with_shared_style
from spada.sources.records import Records
from spada.study.words import Word


def read_frame(frame: Any, name: Word) -> Records:
    """Return the frame's columns, with its index if that has a name, and its geometries and CRS."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise SpadaError(f"data['{name}'] is of type {type(frame).__name__}, not a DataFrame", name.place)
    series = [(level, frame.index.get_level_values(level)) for level in frame.index.names if level is not None]
    columns = []
    for label, cells in [*series, *frame.items()]:
        if (kind := cells.dtype).name != "geometry":
            is_text = isinstance(kind, pd.StringDtype)
            is_number = not is_text and pd.api.types.is_numeric_dtype(kind)
            ready = cells if is_number else cells.array if is_text else cells.astype("string")
            array = pa.array(ready, from_pandas=True)
            array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
            columns.append(Column(str(label), str(name), array if is_number else array.cast(pa.string())))
    records = Records(str(name), with_shared_style(columns), np.full(len(frame), None))
    if getattr(frame, "active_geometry_name", None) in frame.columns:
        records.geometries, records.crs = frame.geometry.to_numpy(), frame.crs
    records.note_read("a DataFrame")
    return records


def frame_digest(frame: Any) -> str:
    import pandas as pd

    plain = frame.to_wkb() if hasattr(frame, "to_wkb") else frame
    nested = {name: str for name, cells in frame.items() if cells.dtype == object}
    hashes = pd.util.hash_pandas_object(plain.astype(nested), categorize=False).to_numpy()
    return hashlib.sha256(repr(list(frame.columns)).encode() + hashes.tobytes()).hexdigest()
