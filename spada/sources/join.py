"""Matching a table's rows to a layer's objects."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spada.errors import SpadaError, counted, some
from spada.sources.columns import Column
from spada.study.model import Word


def refuse_repeats(column: Column, keys: pa.Array, word: Word) -> None:
    """Raise an error with examples if a key occurs twice."""
    if pc.count_distinct(keys).as_py() < len(keys) - keys.null_count:
        tally = pc.value_counts(keys.drop_null())
        repeated = tally.field("values").filter(pc.greater(tally.field("counts"), 1))
        hint = "Each object needs an id of its own."
        if column.lines is not None:
            lines = column.lines[pc.equal(keys, repeated[0]).fill_null(False).to_numpy(zero_copy_only=False)]
            hint = f"{repeated[0]} is on lines {some(lines)}. Each object can have one row."
        message = f"{column.file} has more than one row for {some(repeated)} in its column '{column.name}'"
        raise SpadaError(message, word.place, hint)


def match_rows(ids: pa.Array, key: Column, word: Word, layer_file: str) -> tuple[NDArray[np.int64], list[str]]:
    """Return each id's row in the table, or -1, and notes on how the match went.

    Ids are text. Leading zeros and a trailing ".0", which spreadsheets drop and add, are
    ignored only for keys that match nothing as written, and only where one object is meant.
    """
    keys = key.texts()
    refuse_repeats(key, keys, word)
    rows = _positions(ids, keys)
    repaired = 0
    if (rows < 0).any():
        spare = pc.if_else(pc.is_in(keys, ids), None, bare_ids(keys))
        bare = bare_ids(ids)
        guesses = np.where(rows < 0, _positions(bare, spare), -1)
        meant = bare.filter(guesses >= 0)
        for names, stripped, file in ((ids, bare, layer_file), (keys, bare_ids(keys), key.file)):
            rivals = pc.is_in(stripped, meant)
            if pc.sum(rivals, min_count=0).as_py() > pc.count_distinct(meant).as_py():
                first = pc.mode(pc.index_in(stripped.filter(rivals), meant))[0]["mode"].as_py()
                message = (
                    f"the ids {some(names.filter(pc.equal(stripped, meant[first])))} of {file} differ only in zeros"
                )
                raise SpadaError(message, word.place, f"Write the ids in {key.file} as {layer_file} does.")
        repaired = int((guesses >= 0).sum())
        rows = np.maximum(rows, guesses)
    matched = int((rows >= 0).sum())
    if not matched:
        hint = f"{layer_file} has ids such as {some(ids)}\n{key.file} has {some(keys.drop_null()) or 'no rows'}"
        raise SpadaError(f"no value in the column '{key.name}' is an id of the layer", word.place, hint)
    note = f"{Path(key.file).name}: joined to {matched:,} of {counted(len(ids), 'object')}"
    if repaired:
        note += f", {repaired:,} after restoring leading zeros or dropping '.0'"
    if matched < len(ids):
        note += f"; no row for {some(ids.filter(rows < 0))}"
    if unused := len(keys) - keys.null_count - matched:
        note += f"; {counted(unused, 'row')} left over"
    return rows, [note] if repaired or unused or matched < len(ids) else []


def match_objects(ids: pa.Array, key: Column, word: Word, layer_file: str) -> NDArray[np.int64]:
    """Return the object that each row of a table names, or -1. Many rows may name one."""
    keys = key.texts().dictionary_encode()
    rows, _ = match_rows(ids, Column(key.name, key.file, keys.dictionary), word, layer_file)
    objects = np.full(len(keys.dictionary) + 1, -1)
    objects[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    return objects[keys.indices.fill_null(-1).to_numpy()]


def _positions(wanted: pa.Array, keys: pa.Array) -> NDArray[np.int64]:
    return pc.index_in(wanted, keys, skip_nulls=True).fill_null(-1).to_numpy().astype(np.int64)


def bare_ids(ids: pa.Array) -> pa.Array:
    """Return the ids as a spreadsheet would see them: without leading zeros or a trailing ".0"."""
    return pc.replace_substring_regex(ids, r"^0*(\d+?)(\.0+)?$", r"\1")
