"""Reading a file that the study names, whatever its format."""

from __future__ import annotations

import gzip
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyproj import CRS
from pyproj.exceptions import CRSError

from spada.errors import SpadaError, nearest, some
from spada.sources import parquet, workbooks
from spada.sources.access import check_file, files_of, refuse_remote
from spada.sources.columns import Column, plain_name
from spada.sources.features import read_features
from spada.sources.frames import read_frame
from spada.sources.layout import Expectation
from spada.sources.records import Records
from spada.sources.tables import read_delimited
from spada.study.files import File
from spada.study.model import Study
from spada.study.words import Word
from spada.text import check_size, read_bytes

DELIMITED = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat")


def read_file(study: Study, file: File, key: Word | None = None, ids: pa.Array | None = None) -> Records:
    """Return the rows of the file, or of the DataFrame that stands in for it. The caller selects and reshapes them.

    `key` is the column that is to identify the rows, perhaps by these `ids`. That helps to find a table's data.
    """
    if file.path in study.frames:
        records = read_frame(study.frames[file.path], file.path)
    elif file.is_in_database:
        records = study.databases.read(file)
    else:
        refuse_remote(file.path, file.path.place)
        path, megabytes = study.locate(file.path), study.limits.megabytes
        check_file(path, file.path.place, megabytes)
        names = tuple(filter(None, [key, *file.pivot]))
        records = _read_path(path, file, Expectation(names, key is not None, ids), megabytes)
        records.paths = files_of(path)
    records.columns = [_as_declared(column, study, file) for column in records.columns]
    if file.crs is not None:
        try:
            records.crs = CRS(str(file.crs))
        except CRSError:
            raise SpadaError(f"unknown CRS '{file.crs}'", file.crs.place, 'Write a code such as "EPSG:4326".') from None
    return records


def _as_declared(column: Column, study: Study, file: File) -> Column:
    decimal = column.style.decimal or file.decimal
    return replace(
        column, style=replace(column.style, decimal=decimal, missing=study.missing_marks(plain_name(column.name)))
    )


def _read_path(path: Path, file: File, expected: Expectation, megabytes: int) -> Records:
    suffix, place = path.suffix.lower(), file.path.place
    if suffix in DELIMITED:
        return read_delimited(read_bytes(path, place, megabytes), str(path), file, expected)
    if suffix in workbooks.SUFFIXES:
        return workbooks.read_workbook(path, file, expected)
    if suffix in parquet.SUFFIXES:
        return parquet.read_parquet(path, file, megabytes)
    try:
        if suffix == ".gz":
            with gzip.open(path) as packed:
                size = 0
                while block := packed.read(1 << 22):
                    check_size(f"{path}, unpacked,", size := size + len(block), megabytes, place)
            if Path(path.stem).suffix.lower() in DELIMITED:
                return read_delimited(gzip.decompress(path.read_bytes()), str(path), file, expected)
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                if member := _table_in(archive.namelist(), path, file):
                    return read_delimited(archive.read(member), f"{path}/{member}", file, expected)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise SpadaError(f"cannot unpack {path}: {error}", place) from None
    return read_features(path, file)


def _table_in(members: list[str], path: Path, file: File) -> str | None:
    """Return the table to read from an archive, unless GDAL is to find a layer there."""
    tables = [m for m in members if Path(m).suffix.lower() in DELIMITED and not m.startswith("__MACOSX")]
    if chosen := [member for member in tables if file.table in (member, Path(member).name, Path(member).stem)]:
        return chosen[0]
    if not tables or any(member.lower().endswith((".shp", ".gpkg", ".gdbtable", "json")) for member in members):
        return None
    tables = [member for member in tables if not member.lower().endswith(".txt")] or tables
    if file.table:
        raise SpadaError(f"{path} has no table '{file.table}'", file.table.place, nearest(file.table, tables, "tables"))
    if len(tables) > 1:
        hint = f'Choose one after the file\'s name, as in: table "{tables[0]}"'
        raise SpadaError(f"{path} holds several tables: {some(tables, 12)}", file.path.place, hint)
    return tables[0]


def read_alone(path: Path, key: str | None = None) -> Records:
    """Return the rows of a table that is named on the command line, with no study."""
    return read_file(Study(Path("study")), File(Word.of(path, path)), None if key is None else Word.of(key, path))
