"""What a few cells look like, for telling the rows of a table from the text around them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from spada.sources.numerals import SUPPRESSION_MARKS

_NUMBER = re.compile(r"[-+\u2212<$€£\s]*[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?\s?[-+%$€£]?( [a-z]{1,3})?")
_MARKS = frozenset(SUPPRESSION_MARKS)


def is_number(cell: str | None) -> bool:
    return bool(cell and _NUMBER.fullmatch(cell))


def is_mark(cell: str | None) -> bool:
    """Say whether a cell is blank, or stands in place of a number."""
    return not cell or cell.lower() in _MARKS or bool(re.fullmatch(r": \S{1,4}", cell))


def has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def are_numbers(cells: Iterable[str | None]) -> bool:
    """Say whether most of the cells that hold something are numbers."""
    filled = [cell for cell in cells if not is_mark(cell)]
    return 2 * sum(map(is_number, filled)) > len(filled)


def is_unlike(cell: str, others: Iterable[str | None]) -> bool:
    """Say whether a cell plainly is not one of a column's numbers, codes or dates. Among names, any text can be one.

    >>> is_unlike("Geography", ["E01", "E02"]), is_unlike("E3", ["E01", "E02"]), is_unlike("Name", ["Ely", "Wells"])
    (True, False, False)
    """
    filled = [other for other in others if other and not is_mark(other)]
    if are_numbers(filled):
        return not is_number(cell)
    is_uniform = len(filled) >= 3 and len(set(map(_form, filled))) == 1
    are_codes = len(filled) >= 2 and not any(" " in other for other in filled)
    if not all(map(has_digit, filled)) or not (is_uniform or are_codes):
        return False
    return not has_digit(cell) or (is_uniform and _form(cell) != _form(filled[0]))


def _form(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", cell)))
