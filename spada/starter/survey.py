"""Looking at files: which are layers, what their ids are, and which tables belong to them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
import shapely
from pyproj import CRS

from spada.errors import Place, SpadaError
from spada.geometry.shapes import looks_projected
from spada.sources import parquet, workbooks
from spada.sources.access import check_file
from spada.sources.columns import Column
from spada.sources.features import layers_in
from spada.sources.files import DELIMITED
from spada.sources.join import bare_ids, match_rows
from spada.sources.layers import Layer, read_layer
from spada.study.files import File
from spada.study.model import Study, TypeStatement
from spada.study.task import Limits
from spada.study.words import Word
from spada.text import require_file

ID_NAME = re.compile(r"(^|[_ ])(id|fid|key)$|^id[_ ]|code|geoid|fips|[a-z]Id$|\dcd$", re.IGNORECASE)
_TABLES = (*DELIMITED, *workbooks.SUFFIXES, *parquet.SUFFIXES, ".gz")
_SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".xml", ".qmd")
_FILLER = {"generalised", "generalized", "resolution", "boundaries", "boundary", "data", "layer", "shp"}


@dataclass(eq=False)
class Source:
    """A layer. `dimension` is 0, 1 or 2, or -1 with no geometry."""

    path: Path
    layer: Layer
    dimension: int
    name: str = ""
    id: Column | None = None
    assumed_crs: bool = False
    joins: list[tuple[Source, str]] = field(default_factory=list)


@dataclass
class Survey:
    sources: list[Source]
    skipped: list[str]


def survey(paths: list[Path]) -> Survey:
    found, tables = Survey([], []), list[Source]()
    for given in paths:
        require_file(given)
        for path in sorted(given.iterdir()) if given.is_dir() and given.suffix != ".gdb" else [given]:
            if path.suffix.lower() in _SIDECARS and path.with_suffix(".shp").exists():
                continue
            try:
                for source in _sources(path):
                    (found.sources if source.dimension >= 0 else tables).append(source)
            except SpadaError as error:
                found.skipped.append(f"{path.name}: {error.faults[0].message.rpartition(' as a layer: ')[2]}")
    # A table with coordinates is still a table if it has a row for each object of a layer.
    placed = [source for source in found.sources if source.path.suffix.lower() in _TABLES and not source.dimension]
    layers = [source for source in found.sources if source not in placed]
    found.sources = layers + [table for table in placed if not _join(table, layers)]
    if not found.sources and tables:
        found.sources.append(tables.pop(max(range(len(tables)), key=lambda n: len(tables[n].layer.columns))))
    for table in tables:
        if not _join(table, found.sources):
            found.skipped.append(f"{table.path.name}: no column of it holds the ids of a layer, one to a row")
    for source in found.sources:
        named = [column for column in _keys(source.layer.columns) if ID_NAME.search(column.name)]
        source.id = source.id or next(iter(named), None)
    _name(found.sources)
    return found


def _sources(path: Path) -> list[Source]:
    def word(text: str) -> Word:
        return Word.at(text, Place(str(path)))

    tables: list[Word | None] = [None]
    if path.suffix.lower() not in _TABLES:
        check_file(path, Place(str(path)), Limits().megabytes)
        try:
            listed = list(layers_in(path))
        except (pyogrio.errors.DataSourceError, BadZipFile):
            raise SpadaError("it is neither a layer nor a table") from None
        if len(listed) > 1:
            tables = list(map(word, listed))
    sources = []
    for table in tables:
        statement = TypeStatement(word(table or path.stem), (File(word(path.name), table=table),))
        layer = read_layer(Study(path), statement)
        dimension = int(np.median(shapely.get_dimensions(layer.records.geometries)))
        assumed = layer.records.crs is None and dimension >= 0 and not looks_projected(layer.records.geometries)
        if assumed:
            layer.records.crs = CRS("EPSG:4326")
        sources.append(Source(path, layer, dimension, assumed_crs=assumed))
    return sources


def _keys(columns: list[Column], *, blanks: bool = False) -> list[Column]:
    """Return the columns in which no value repeats."""
    keys = []
    for column in columns:
        texts = column.texts()
        if pc.count_distinct(texts).as_py() == len(texts) - (texts.null_count if blanks else 0) > 0:
            keys.append(column)
    return keys


def _join(table: Source, sources: list[Source]) -> bool:
    """Join the table to the layer whose ids it matches best, if it has a row for most of that layer."""
    path, columns = table.path, table.layer.columns
    keys = [(key, bare_ids(key.texts()).drop_null()) for key in _keys(columns, blanks=True)]
    options = []
    for source in sources:
        for id in [source.id] if source.id else _keys(source.layer.columns):
            ids = bare_ids(id.texts())
            for key, values in keys:
                shared = pc.sum(pc.is_in(ids, values)).as_py()
                # Codes of another kind match some ids by chance, and row numbers match any others.
                convincing = shared >= 0.9 * len(ids) or shared >= max(len(ids), len(values)) / 2
                if convincing and (not _counts_rows(ids) or len(values) == len(ids)):
                    options.append(((shared, not _counts_rows(ids), bool(ID_NAME.search(id.name))), source, id, key))
    if not options:
        return False
    _, source, id, key = max(options, key=lambda option: option[0])
    rows, _ = match_rows(id.texts(), key, Word.at(key.name, Place(str(path))), source.path.name)
    source.id = id
    source.joins.append((table, key.name))
    source.layer.records.columns += [column.take(rows) for column in columns if column is not key]
    return True


def _counts_rows(ids: pa.Array) -> bool:
    return pc.sum(pc.is_in(ids, pa.array(np.arange(len(ids) + 1)).cast(pa.string()))).as_py() == len(ids)


def words_of(text: str) -> list[str]:
    """
    >>> words_of("motorwayJunction_2021 (final)")
    ['motorway', 'junction', '2021', 'final']
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _name(sources: list[Source]) -> None:
    """Name each type after its file, in the singular, without the words that most of the files share."""
    stems = [words_of(source.layer.statement.name) for source in sources]
    uses = Counter(word for stem in stems for word in set(stem))
    taken: set[str] = set()
    for source, stem in zip(sources, stems, strict=True):
        own = [w for w in stem if w not in _FILLER and not w[0].isdigit() and uses[w] <= max(1, len(sources) * 0.6)]
        name = "_".join(own or [word for word in stem if not word[0].isdigit()] or ["object"])
        source.name = unused(re.sub(r"ies$", "y", re.sub(r"(?<![aisue])s$|(?<=[^i]e)s$", "", name)), taken)


def unused(name: str, taken: set[str]) -> str:
    """Return `name`, with a number if it is in `taken`, and add it there."""
    free = next(n for n in (name, *(f"{name}_{k}" for k in range(2, len(taken) + 3))) if n not in taken)
    taken.add(free)
    return free
