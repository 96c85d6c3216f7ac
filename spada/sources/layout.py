"""Finding the data in a table that was laid out for people: under a title, and above totals and notes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spada.audit import Entry
from spada.errors import SpadaError, counted, some
from spada.sources import numerals
from spada.sources.columns import Column, find_columns, plain_name
from spada.sources.numerals import where

HEAD = 100  # The header is among so many rows at the top.

_EDGE = 60  # Rows at the foot that can be notes.
_TOTALS = ("total", "totals", "subtotal", "sub-total", "grand total")
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.*|all( .*)?|sum|summe|(ins)?gesamt|totale?|totaal|ensemble")
_NOTE = re.compile(r"(sources?|notes?|footnotes?|copyright)\b.*|[*#©\[(†].*|.*: .*|(\S+ ){3,}.*", re.DOTALL)


@dataclass(frozen=True)
class Expectation:
    """The columns that the study names for a table, of which the first holds its keys, and the `ids` that those are."""

    names: tuple[str, ...] = ()
    has_key: bool = False
    ids: pa.Array | None = None

    def is_met_by(self, row: Sequence[str]) -> bool:
        return set(map(plain_name, self.names)) <= set(map(plain_name, row))


def header_row(head: Sequence[Sequence[str]], expected: Expectation) -> int:
    """Return the first row that is about as full as most, and among those, one that has the expected names."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    counts = sorted(filter(None, filled)) or [0]
    most = counts[3 * len(counts) // 4]
    full = [
        n for n, count in enumerate(filled) if len(head[n]) >= most and count >= max(0.75 * most - 0.5, min(most, 2))
    ]
    named = [n for n, row in enumerate(head) if expected.names and expected.is_met_by(row)]
    return next(iter([n for n in named if n in full] or named or full))


def named(header: Sequence[str]) -> list[str]:
    return [" ".join(name.split()) or f"column_{number}" for number, name in enumerate(header, start=1)]


def with_shared_style(columns: list[Column]) -> list[Column]:
    """Let each column ask the others whether the table's decimal mark is a point or a comma."""

    @cache
    def shown() -> str | None:
        written = [column.source for column in columns if pa.types.is_string(column.source.type)]
        samples = [cells[:: 1 + len(cells) // 300] for cells in written]
        # A column of names shows nothing.
        return numerals.shown_decimal(
            pa.concat_arrays([s for s in samples if _is_numeric(s)] or [pa.array([], pa.string())])
        )

    return [replace(column, style=replace(column.style, elsewhere=shown)) for column in columns]


def _is_numeric(texts: pa.Array) -> bool:
    texts = pc.utf8_trim_whitespace(texts.drop_null())
    texts = texts.filter(pc.match_substring_regex(texts, r"\d|\w{4}"))
    return bool(len(texts)) and numerals.is_number(texts).mean() > 0.6


def data_rows(
    columns: list[Column], expected: Expectation, is_short: NDArray[np.bool_] | bool = False
) -> tuple[NDArray[np.bool_], list[Entry]]:
    """Say which of the rows under the header hold data, and list the others. A row that has one of the ids does."""
    size = len(columns[0])
    key = next(iter(find_columns(columns, expected.names[0]) if expected.has_key else []), None)
    lead = columns[0] if key is None else key
    kept = where(lead.texts().is_valid()).copy()
    blank = np.flatnonzero(~kept)
    for column in columns if len(blank) else ():
        kept[blank] |= where(column.take(blank).texts().is_valid())
    rows, skipped = np.flatnonzero(kept), dict[int, str]()
    edge = np.unique(np.concatenate([rows[:3], rows[-_EDGE:]]))
    texts = [column.take(edge).texts() for column in columns]
    cells = dict(zip(edge.tolist(), zip(*(each.to_pylist() for each in texts), strict=True), strict=True))
    numeric = [n for n, column in enumerate(columns) if column is not key and _looks_numeric(texts[n])]

    for row in rows[:3].tolist() if numeric and len(rows) > 2 else ():
        labels = [cell for n in numeric if (cell := cells[row][n]) and cell.lower() not in numerals.SUPPRESSION_MARKS]
        if not all(map(_is_label, labels)) or (not labels and cells[row][columns.index(lead)]):
            break
        skipped[row] = "labels"
    tail = []
    for row in rows[::-1][:_EDGE].tolist() if len(columns) > 1 else ():
        if not _may_be_note(cells[row], numeric, np.broadcast_to(is_short, size)[row]):
            break
        tail.append(row)
    for start in reversed(tail):
        first = next(cell for cell in cells[start] if cell)
        if _NOTE.fullmatch(first.lower()) or (start and not kept[start - 1]):
            skipped |= dict.fromkeys(range(start, size), "note")
            break
    rest = [row for row in cells if row not in skipped]
    for row in dict.fromkeys(rest[:1] + rest[-1:]) if numeric and len(rest) > 2 else ():
        label = cells[row][columns.index(lead)] or next(cell for cell in cells[row] if cell)
        is_alone = pc.sum(pc.equal(lead.texts(), label), min_count=0).as_py() <= 1
        is_total = is_alone and _TOTAL.fullmatch(label.lower())
        if is_total or (expected.ids is None and _adds_up([columns[n] for n in numeric], row, rows, skipped)):
            skipped[row] = "total"
    inner = [(lead.name, "header")] + [(form(t), "total") for t in _TOTALS for form in (str.capitalize, str.upper)]
    inner = inner[: None if key else 1]
    for row in np.flatnonzero(where(pc.is_in(lead.texts(), pa.array([text for text, _ in inner])))).tolist():
        text = lead.texts()[row].as_py()
        if text != lead.name or columns[-1].take(np.array([row])).texts()[0].as_py() == columns[-1].name:
            skipped[row] = dict(inner)[text]

    doubtful = np.array([row for row in sorted(skipped) if kept[row]], np.int64)
    if expected.ids is not None and len(doubtful):
        doubtful = doubtful[~where(pc.is_in(lead.texts().take(doubtful), expected.ids))]
    kept[doubtful] = False
    entries = []
    for reason, words in (
        ("labels", "of labels"),
        ("header", "that repeat the header"),
        ("total", "of totals"),
        ("note", "of notes"),
    ):
        if own := [row for row in doubtful.tolist() if skipped[row] == reason]:
            first = next(filter(None, (column.take(np.array(own[:1])).texts()[0].as_py() for column in columns)))
            entries.append(skipped_lines(words, [lead.line(row) for row in own], first))
    return kept, entries


def skipped_lines(what: str, lines: list[int], first: str) -> Entry:
    text = f"skipped {counted(len(lines), 'line')} {what} ({some(lines)}): '{first[:60]}'"
    return Entry("rows", "", text, figures={"skipped_lines": lines[:1000]})


def _looks_numeric(texts: pa.Array) -> bool:
    filled = [text for text in texts.to_pylist() if text and text.lower() not in numerals.SUPPRESSION_MARKS]
    return 2 * sum(not _is_label(text) for text in filled) > len(filled)


def _is_label(text: str) -> bool:
    return text.lower() not in numerals.SUPPRESSION_MARKS and not re.fullmatch(r"[-+\u2212<$€£ .,]*\d[\W\deE]*", text)


def _may_be_note(cells: tuple[str | None, ...], numeric: list[int], is_short: bool) -> bool:
    has_number = any((cell := cells[n]) and not _is_label(cell) for n in numeric if n)
    return not has_number and (is_short or sum(map(bool, cells)) <= max(1, min(2, len(cells) - 2)))


def _adds_up(columns: list[Column], row: int, rows: NDArray[np.intp], skipped: dict[int, str]) -> bool:
    """Say whether a row, such as one for the whole country, is the sum of the others in several columns."""
    others, found = rows[~np.isin(rows, [row, *skipped])], 0
    for column in columns[:30] if len(others) >= 5 else ():
        try:
            own, *sample = column.take(np.append(row, others[:50])).numbers()
            if own > np.nansum(sample) * 0.999 > 0:
                found += bool(np.isclose(own, np.nansum(column.take(others).numbers()), rtol=1e-9))
        except SpadaError:
            continue
    return found >= (1 if len(others) >= 10 else 2)
