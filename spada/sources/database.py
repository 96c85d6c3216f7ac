"""Tables and views in PostgreSQL, with PostGIS. Connections are read-only, and psycopg quotes every name and value."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyproj import CRS
from pyproj.exceptions import CRSError

from spada.errors import Place, SpadaError, nearest, some
from spada.geometry.arcs import along_great_circles
from spada.sources import wkb
from spada.sources.records import Records
from spada.study.files import File

ROW_KEY = "\0key"  # The column that tells rows apart. No study can name it.

_NUMBERS = {"int2": pa.int64(), "int4": pa.int64(), "int8": pa.int64(), "float4": pa.float32(), "float8": pa.float64()}
_RELATIONS = """
    SELECT c.oid, n.nspname, c.relname, c.relkind, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'v', 'm', 'f', 'p') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
"""
_COLUMNS = """
    SELECT a.attname, coalesce(base.typname, t.typname),
           EXISTS (SELECT FROM pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary
                   AND i.indnatts = 1 AND i.indkey[0] = a.attnum)
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
    WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum
"""
_POSTGIS = """
    SELECT n.nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
    WHERE e.extname = 'postgis' AND n.nspname <> ALL (current_schemas(true))
"""
# What PostGIS defines, outside quoted names and texts.
_OF_POSTGIS = re.compile(r"""("[^"]*"|'[^']*')|\b(ST_\w+|spatial_ref_sys|(?<=::)geo(?:metry|graphy))\b|&&""")


class Stored(NamedTuple):
    """Where a file's rows are. The names are quoted, and `key` is None if no column tells the rows apart.

    `postgis` is the schema of that extension, if it is not on the search path.
    """

    service: str | None
    table: str
    key: str | None
    geometry: str | None
    srid: int
    digest: str
    postgis: str | None = None


def qualified(query: str, postgis: str | None) -> str:
    """Return the query with the schema before each of PostGIS's names, so that it runs on any search path.

    >>> qualified('ST_Area("ST_x"::geography)', "gis")
    'gis.ST_Area("ST_x"::gis.geography)'
    """
    if postgis is None:
        return query
    return _OF_POSTGIS.sub(lambda m: m[1] or (f"{postgis}.{m[2]}" if m[2] else f"OPERATOR({postgis}.&&)"), query)


def quoted(*names: str) -> str:
    from psycopg import sql

    return sql.Identifier(*map(str, names)).as_string()


def literal(value: object) -> str:
    from psycopg import sql

    return sql.Literal(value).as_string().strip()


class Databases:
    """A connection to each service that a run uses, on one snapshot. libpq finds the host and the password."""

    def __init__(self) -> None:
        self._connections: dict[str | None, Any] = {}
        self.stored: dict[File, Stored] = {}

    def __enter__(self) -> Databases:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections.values():
            connection.close()

    @contextmanager
    def _connected(self, service: str | None, place: Place) -> Iterator[Any]:
        try:
            import psycopg
        except ImportError:
            raise SpadaError(
                "reading from PostGIS needs psycopg", place, 'In a clone, run: pip install ".[postgis]"'
            ) from None
        was_connected = service in self._connections
        try:
            if not was_connected:
                options = {"service": str(service)} if service else {}
                connection = psycopg.connect(**options, client_encoding="utf8", fallback_application_name="spada")  # type: ignore[arg-type]
                connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
                self._connections[service] = connection
                connection.execute("SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL jit = off")
            yield self._connections[service]
        except psycopg.Error as error:
            reason = str(error).strip().partition("\n")[0]
            if service not in self._connections:
                hint = 'It is found by PGHOST, PGDATABASE, PGUSER and ~/.pgpass, or by a clause such as: service "gis"'
                raise SpadaError(f"cannot connect to the database: {reason}", place, hint) from None
            if self._connections[service].closed:
                raise SpadaError(f"the connection to the database was lost: {reason}", place, "Run it again.") from None
            raise SpadaError(f"the database refuses: {reason}", place) from None

    def rows(self, service: str | None, place: Place, query: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a query in which $1, $2 and so on stand for the `values`."""
        with self._connected(service, place) as connection:
            from psycopg import RawCursor

            with connection.transaction():  # A failure must not spoil the snapshot for the next query.
                return RawCursor(connection).execute(query, values or None).fetchall()

    def read(self, file: File) -> Records:
        place, service = file.path.place, file.service
        names: dict[str, tuple[int, str, str]] = {}
        for oid, schema, name, kind, is_visible in self.rows(service, place, _RELATIONS):
            names |= dict.fromkeys([f"{schema}.{name}", *[name] * is_visible], (oid, quoted(schema, name), kind))
        if file.path not in names:
            raise SpadaError(
                f"the database has no table or view '{file.path}'", place, nearest(file.path, names, "tables")
            )
        oid, table, kind = names[file.path]
        columns = self.rows(service, place, _COLUMNS, [oid])
        spatial = [name for name, type, _ in columns if type in ("geometry", "geography")]
        if file.geometry not in (None, *spatial) or (len(spatial) > 1 and not file.geometry):
            hint = f"Choose one with: geometry {spatial[0]}" if spatial else ""
            raise SpadaError(f"the geometry columns of '{file.path}' are {some(spatial) or 'none'}", place, hint)
        geometry = next((quoted(name) for name in spatial if file.geometry in (None, name)), None)
        keys = [name for name, _, _ in columns if name == file.id] + [name for name, _, is_key in columns if is_key]
        key = quoted(keys[0]) if keys else "ctid" if kind in "rm" else None
        plain = {name: type for name, type, _ in columns if name not in spatial and type not in ("bytea", "raster")}
        selected = [quoted(name) + ("" if type in _NUMBERS else "::text") for name, type in plain.items()]
        postgis = next((quoted(schema) for (schema,) in self.rows(service, place, _POSTGIS)), None)
        shape = f"{geometry}::geometry"
        # Other curves are made straight here, as those of files are.
        whole = (
            f"CASE ST_GeometryType({shape}) WHEN 'ST_GeometryCollection' THEN ST_CurveToLine({shape}) ELSE {shape} END"
        )
        selected += [f"{key or 'NULL'}::text"]
        selected += [
            qualified(sql, postgis) if geometry else "NULL" for sql in (f"ST_SRID({shape})", f"ST_AsBinary({whole})")
        ]
        rows = self.rows(
            service, place, f"SELECT {', '.join(selected)} FROM {table}" + (f" ORDER BY {table}.{key}" if key else "")
        )
        *cells, row_srids, binary = zip(*rows, strict=True) if rows else [()] * len(selected)
        arrays = [
            pa.array(own, _NUMBERS.get(type, pa.string()))
            for own, type in zip(cells, [*plain.values(), ""], strict=True)
        ]
        if key and pc.count_distinct(arrays[-1]).as_py() < len(rows):  # An id can repeat in rows that `where` drops.
            key = None
        geometries, curves = wkb.read_shapes(
            np.array(binary, object),
            lambda row: SpadaError(f"the shape in row {row + 1} of '{file.path}' {wkb.UNREADABLE}", place, wkb.REMEDY),
        )
        is_geography = any(type == "geography" for name, type, _ in columns if quoted(name) == geometry)
        geometries = along_great_circles(geometries) if is_geography else geometries
        srids = set(row_srids) - {None}
        if len(srids) > 1:
            raise SpadaError(
                f"'{file.path}' mixes the SRIDs {some(sorted(srids))}", place, "Transform them to one in a view."
            )
        srid = max(srids, default=0)
        crs = self._crs(file, srid, postgis) if srid else None
        records = Records.of_arrow(str(file.path), pa.table(arrays, [*plain, ROW_KEY]), geometries, crs, "PostgreSQL")
        for column in records.columns:
            if plain.get(column.name) == "numeric":
                column.style = replace(column.style, decimal=".")
        records.note_curves(curves)
        records.is_as_stored &= not is_geography
        digest = hashlib.sha256(repr((cells, srid)).encode() + b"".join(filter(None, binary))).hexdigest()
        self.stored[file] = Stored(service, table, key, geometry, srid, digest, postgis)
        return records

    def _crs(self, file: File, srid: int, postgis: str | None) -> CRS:
        query = "SELECT auth_name || ':' || auth_srid, srtext FROM spatial_ref_sys WHERE srid = $1"
        for code, text in self.rows(file.service, file.path.place, qualified(query, postgis), [srid]):
            with suppress(CRSError):
                return CRS(code if str(code).upper().startswith(("EPSG", "ESRI")) else text)
        raise SpadaError(f"'{file.path}' has the unknown SRID {srid}", file.path.place)
