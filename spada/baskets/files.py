"""Baskets from files: one to a line, as in FIMI's, or a table."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spada.baskets.model import Baskets, Counts
from spada.errors import Place, SpadaError
from spada.standalone.items import in_order
from spada.study.task import Limits
from spada.study.words import Word
from spada.text import read_text

if TYPE_CHECKING:
    from spada.sources.columns import Column
    from spada.sources.records import Records

_LINES = ("", ".dat", ".txt", ".fimi", ".basket")
_YES, _NO = ["1", "1.0", "true", "yes"], ["0", "0.0", "false", "no"]
_HINT = (
    "For a table with a row for each item of each basket, name its columns with --basket and --item. "
    "For a basket on each line, with no header, give --separator."
)


def read_path(path: Path, basket: str | None, item: str | None, separator: str | None) -> Baskets:
    """Return the file's baskets, whose items are text."""
    if separator and (basket or item):
        raise SpadaError("--separator is for a basket on each line, but --basket and --item are for a table")
    if item and not basket:
        raise SpadaError("--item needs --basket", hint=_HINT)
    is_lines = separator or (path.suffix.lower() in _LINES and not basket)
    baskets = _of_lines(path, separator) if is_lines else _of_table(path, basket, item)
    if not len(baskets.codes):
        raise SpadaError(f"{path} holds no items")
    return baskets


def read_items(path: Path) -> dict[str, dict[Hashable, str]]:
    """Return each column but the first, as a mapping from the items that the first names. Blanks are left out."""
    first, *others = _records(path).columns
    if not others:
        raise SpadaError(f"{path} has only one column", hint="It needs the items, and then their values.")
    rows: dict[str, int] = {}
    for row, name in enumerate(first.texts().to_pylist()):
        if name and rows.setdefault(name, row) != row:
            raise SpadaError(f"the item '{name}' has a second row", Place(str(path), first.line(row)))
    cells = {column.name: column.texts().to_pylist() for column in others}
    return {title: {name: own[row] for name, row in rows.items() if own[row]} for title, own in cells.items()}


def _of_lines(path: Path, separator: str | None) -> Baskets:
    lines = pa.array(read_text(path, None, Limits().megabytes).rstrip().split("\n"), pa.large_string())
    words = pc.split_pattern(lines, separator) if separator else pc.ascii_split_whitespace(lines)
    return _of_texts(len(lines), pc.list_parent_indices(words).to_numpy(), pc.utf8_trim_whitespace(words.flatten()))


def _of_texts(size: int, owners: Counts, texts: pa.Array) -> Baskets:
    is_item = pc.not_equal(texts.fill_null(""), "")
    coded = texts.filter(is_item).dictionary_encode()
    items, renaming = in_order(coded.dictionary.to_pylist())
    return Baskets.of_pairs(items, size, owners[np.asarray(is_item)], renaming[coded.indices.to_numpy()])


def _records(path: Path) -> Records:
    from spada.sources.files import read_alone  # It is slow to import, and lines do not need it.

    return read_alone(path)


def _of_table(path: Path, basket: str | None, item: str | None) -> Baskets:
    records = _records(path)
    ids = records.column(Word.of(basket, path)) if basket else None
    names = records.column(Word.of(item, path)) if item else None
    others = [column for column in records.columns if column is not ids]
    if names is None:
        strays = [(column, row) for column in others for row in np.flatnonzero(~_is_in(column, [*_YES, *_NO, ""]))[:1]]
        if not strays:
            items, renaming = in_order([column.name for column in others])
            marks = np.array([_is_in(column, _YES) for column in others]).reshape(len(others), len(records))
            codes, rows = np.nonzero(marks)
            size, owners = _owners(ids) if ids is not None else (len(records), np.arange(len(records)))
            return Baskets.of_pairs(items, size, owners[rows], renaming[codes])
        column, row = strays[0]
        message = f"column '{column.name}' holds '{column.texts()[int(row)]}', where a one-hot table has 0 or 1"
        raise SpadaError(message, Place(str(path), column.line(row)), _HINT)
    assert ids is not None
    texts = names.categories()
    for entry in (*records.audit, *names.audit()):
        if not entry.is_routine:
            print(entry, file=sys.stderr)
    return _of_texts(*_owners(ids), texts)


def _is_in(column: Column, words: list[str]) -> np.ndarray:
    return np.asarray(pc.is_in(pc.utf8_lower(column.texts().fill_null("")), pa.array(words)))


def _owners(ids: Column) -> tuple[int, Counts]:
    """Return the number of baskets, and each row's."""
    for row in np.flatnonzero(_is_in(ids, [""]))[:1]:
        raise SpadaError(f"this row has no basket in column '{ids.name}'", Place(ids.file, ids.line(row)))
    coded = ids.texts().dictionary_encode()
    return len(coded.dictionary), coded.indices.to_numpy()
