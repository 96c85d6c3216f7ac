"""Columns of cells, read as text or as numbers."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from spada.audit import Entry, tally
from spada.errors import Place, SpadaError, counted, nearest
from spada.sources import numerals
from spada.sources.numerals import ALSO_NAMES, SUPPRESSION_MARKS, SURVEY_CODES
from spada.study.words import Word

Rows = NDArray[np.int64]

_BLANK = pa.scalar("")
_NO_CATEGORY = (*(mark for mark in SUPPRESSION_MARKS if mark not in ALSO_NAMES), *map(str, SURVEY_CODES))
_NO_ANSWER = re.compile(
    r"(not? |un)(identified|known|stated|available|applicable|data|specified)|missing|data missing.*"
)


@dataclass(frozen=True)
class Style:
    """How a column writes numbers, and what stands for a missing value. See `numerals.read_numbers`."""

    decimal: str | None = None
    elsewhere: Callable[[], str | None] = lambda: None
    usual: str | None = "."
    missing: tuple[str, ...] = ()


@dataclass(eq=False)
class Column:
    """The cells of `source` at `rows`, where -1 gives a missing one. They are fetched only if the column is used.

    `lines` gives each cell of the source its line in a text file or a sheet. `flaw` is a message and a hint, if
    the column cannot be used.
    """

    name: str
    file: str
    source: pa.Array
    lines: Rows | None = None
    style: Style = field(default_factory=Style)
    rows: Rows | None = None
    flaw: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        self._texts: pa.Array | None = None
        self._numbers: NDArray[np.float64] | None = None
        self._gaps: Counter[str] = Counter()
        self._remarks: list[str] = []

    def __len__(self) -> int:
        return len(self.source if self.rows is None else self.rows)

    @property
    def cells(self) -> pa.Array:
        return self.source if self.rows is None else self.source.take(pa.array(self.rows, mask=self.rows < 0))

    @classmethod
    def stacked(cls, first: Column, parts: Sequence[Column | None], sizes: Sequence[int]) -> Column:
        """Return the parts one after another. Where one is None, its cells are missing."""
        is_alike = all(part.source.type == first.source.type for part in parts if part is not None)
        kind = first.source.type if is_alike else pa.string()
        cells = [
            pa.nulls(size, kind) if part is None else part.cells if is_alike else part.texts()
            for part, size in zip(parts, sizes, strict=True)
        ]
        files = " or ".join(dict.fromkeys(part.file for part in parts if part is not None))
        return cls(first.name, files, pa.concat_arrays(cells), style=Style(usual=None, missing=first.style.missing))

    def take(self, rows: Rows) -> Column:
        return replace(self, rows=rows if self.rows is None else np.where(rows < 0, -1, self.rows[rows]))

    def line(self, row: int | np.integer) -> int:
        return 0 if self.lines is None else int(self.lines[row if self.rows is None else self.rows[row]])

    def texts(self) -> pa.Array:
        """Return the cells as text without surrounding space. Blank cells are null."""
        if self._texts is None:
            cells = self.cells
            if pa.types.is_floating(cells.type):
                cells = pc.if_else(pc.is_nan(cells), None, cells)
                with suppress(pa.ArrowInvalid):  # Whole numbers are written in full, and not as 6.1e+10.
                    cells = cells.cast(pa.int64())
            cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
            is_blank = pc.equal(cells, _BLANK)
            self._texts = pc.if_else(is_blank, None, cells) if is_blank.true_count else cells
        return self._texts

    def _without(self, marks: Sequence[str], pattern: str = "") -> pa.Array:
        """Return the texts with null for the marks and those that the study declares, and tally them."""
        texts = self.texts()
        is_mark = pc.is_in(pc.utf8_lower(texts), options=_among(*marks, *self.style.missing))
        is_mark = pc.or_(is_mark, pc.match_substring_regex(texts, pattern)) if pattern else is_mark
        self._gaps = self._blanks(texts)
        if not is_mark.true_count:
            return texts
        found = pc.value_counts(texts.filter(is_mark)).to_pylist()
        self._gaps.update({f"'{each['values']}'": each["counts"] for each in found})
        return pc.if_else(is_mark, None, texts)

    def _blanks(self, cells: pa.Array) -> Counter[str]:
        absent = 0 if self.rows is None else int((self.rows < 0).sum())
        return +Counter({"with no row": absent, "blank": cells.null_count - absent})

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    def categories(self) -> pa.Array:
        """Return the cells as text, with null for blanks, survey codes and marks that cannot be names."""
        return self.coded_categories().dictionary_decode()

    def coded_categories(self) -> pa.DictionaryArray:
        """Return the same, read once for each distinct cell. The dictionary can hold nulls and repeats."""
        codes, distinct = self.encoded.indices, replace(self, source=self.encoded.dictionary, rows=None)
        texts = distinct._without(_NO_CATEGORY)
        self._gaps = self._blanks(codes)
        if texts.null_count:
            counts = np.bincount(codes.drop_null().to_numpy())
            for code in np.flatnonzero(texts.is_null()):
                mark = distinct.texts()[code].as_py()
                self._gaps["blank" if mark is None else f"'{mark}'"] += int(counts[code])
        labels = pc.unique(texts).drop_null()
        listed, spellings = sorted(labels[:2000].to_pylist()), dict[str, str]()
        # pandas writes 1.0 beside a blank. In a small table, to compile the patterns would be most of the work.
        may_be_floats = len(listed) < len(labels) or any(label.endswith((".0", ",0")) for label in listed)
        if may_be_floats and pc.all(pc.match_substring_regex(labels, r"^-?\d+([.,]0)?$")).as_py():
            texts = pc.replace_substring_regex(texts, r"[.,]0$", "")
        doubtful = [label for label in listed if _NO_ANSWER.fullmatch(label.lower())]
        self._remarks = [f"'{d}' is a category; if it is no answer, write: missing \"{d}\"" for d in doubtful]
        for label in listed if len(listed) < max(len(codes) / 2, 20) else ():
            plain = plain_name(unicodedata.normalize("NFKC", label)).replace("\u2019", "'")
            if spellings.setdefault(plain, label) != label:
                self._remarks.append(f"'{spellings[plain]}' and '{label}' look alike, but are two categories")
        return pa.DictionaryArray.from_arrays(codes, texts, safe=False)

    def numbers(self) -> NDArray[np.float64]:
        """Return the cells as numbers. Blanks, suppression marks, survey codes and declared marks are NaN."""
        if self._numbers is None:
            numbers, remarks = self._read_numbers()
            declared = [float(mark) for mark in self.style.missing if re.fullmatch(r"-?\d+(\.\d+)?", mark)]
            is_code = np.isin(numbers, [*SURVEY_CODES, *declared, np.inf, -np.inf])
            codes, counts = np.unique(numbers[is_code], return_counts=True)
            self._gaps.update({f"coded {code:.15g}": int(count) for code, count in zip(codes, counts, strict=True)})
            self._numbers = np.where(is_code, np.nan, numbers)
            self._remarks = [f"read as {remark}" for remark in remarks]
        return self._numbers

    def _read_numbers(self) -> numerals.Reading:
        style = self.style
        if self.rows is not None and 2 * len(self.rows) > len(self.source) and not style.missing:
            with suppress(SpadaError):  # Numbers are far cheaper to put in order than text is.
                whole = replace(self, rows=None)
                reading = whole._read_numbers()
                if not whole._gaps and not reading.remarks:
                    self._gaps = +Counter({"with no row": int((self.rows < 0).sum())})
                    return numerals.Reading(np.append(reading.numbers, np.nan)[self.rows], [])
        cells = self.cells
        if pa.types.is_float32(cells.type):  # Widened in binary, 0.7 would fall short of a cut at 0.7.
            cells = cells.cast(pa.string()).cast(pa.float64())
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
            self._gaps = self._blanks(cells)
            return numerals.Reading(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), [])
        texts, self._gaps = cells.cast(pa.string()), self._blanks(cells)
        try:
            if not style.missing and (plain := numerals.read_plain(texts, style.decimal)) is not None:
                return numerals.Reading(plain, [])
            texts = self._without(SUPPRESSION_MARKS, numerals.SMALL_COUNT)
            return numerals.read_numbers(texts, style.decimal, style.elsewhere, style.usual)
        except numerals.Unreadable as cell:
            hint = f'Correct it or, if it stands for no value, add the line: missing "{texts[cell.row]}"'
            if "decimal mark" in cell.problem:
                hint = "Write them alike."
            if cell.is_ambiguous:
                hint = f'Say which after the file\'s name: "{Path(self.file).name}" decimal "." or else decimal ","'
            message = f"the column '{self.name}' has '{texts[cell.row]}', which {cell.problem}"
            raise SpadaError(message, Place(self.file, self.line(cell.row)), hint) from None

    def audit(self) -> Iterator[Entry]:
        """Say what was found in the column, if it has been used."""
        subject = f"{Path(self.file).name}, {self.name}"
        if self._gaps:
            text = f"{self._gaps.total():,} missing ({tally(self._gaps)})"
            yield Entry(
                "missing", subject, text, self._gaps.keys() <= {"with no row", "blank"}, {"causes": dict(self._gaps)}
            )
        for remark in [*self._remarks, *(() if self._numbers is None else _odd_ends(self._numbers, self.name))]:
            yield Entry("cells", subject, remark, remark.endswith("decimal commas"))


@lru_cache(32)
def _among(*marks: str) -> pc.SetLookupOptions:
    return pc.SetLookupOptions(pa.array([mark.lower() for mark in marks]))


def _odd_ends(numbers: NDArray[np.float64], name: str) -> Iterator[str]:
    """Point out a least or greatest number that looks like a code, and stands apart from the others."""
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    for end in (low, high):
        is_code = re.fullmatch(r"0|-[189]|-?9{2,}[789]?|-?[1-9]\d*0{3,}1", f"{end:.15g}")
        if is_code and len(rest := numbers[(numbers != end) & ~np.isnan(numbers)]) >= 20:
            nearest_other, usual = (rest.min() if end == low else rest.max()), np.median(rest[:: 1 + len(rest) // 5000])
            is_apart = (end < 0 <= nearest_other) or abs(end - nearest_other) > 5 * abs(usual)
            is_apart |= end == 0 and nearest_other > max(100, usual / 20)
            cells = counted(int((numbers == end).sum()), "cell")
            if end > 1e4 and end % 10 == 1:
                yield f"{end:,.15g}, in {cells}, looks like a top code"
            elif is_apart:
                yield f"{end:.15g}, in {cells}, stands apart; if it is no value, write: missing {end:.15g} in {name}"


def take_all(columns: Sequence[Column], rows: Rows) -> list[Column]:
    """Take rows of each. Columns of one table share the array that says which."""
    taken: dict[int, Rows | None] = {}
    for column in columns:
        if id(column.rows) not in taken:
            taken[id(column.rows)] = column.take(rows).rows
    return [replace(column, rows=taken[id(column.rows)]) for column in columns]


@lru_cache(4096)  # Each search for a column asks this of every name in the table.
def plain_name(name: str) -> str:
    return " ".join(name.split()).casefold()


def find_columns(columns: Sequence[Column], name: str) -> list[Column]:
    """Return the columns called `name`, or failing that, those that differ only in case or spacing."""
    exact = [column for column in columns if column.name == name]
    return exact or [column for column in columns if plain_name(column.name) == plain_name(name)]


def find_column(columns: Sequence[Column], name: Word, owner: str) -> Column:
    """Return the one column called `name`. Namesakes are accepted when their cells agree."""
    found = find_columns(columns, name)
    if not found:
        hint = nearest(name, [column.name for column in columns if column.name.isprintable()], "columns")
        raise SpadaError(f"{owner} has no column '{name}'", name.place, hint)
    for other in found[1:]:
        if not other.texts().equals(found[0].texts()):
            where = " and ".join(dict.fromkeys([found[0].file, other.file]))
            hint = f'Rename one, or give a table a prefix for its columns: with "{Path(other.file).name}" as old'
            raise SpadaError(f"two different columns are called '{name}', in {where}", name.place, hint)
    if found[0].flaw:
        raise SpadaError(found[0].flaw[0], name.place, found[0].flaw[1])
    return found[0]
