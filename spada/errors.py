"""Faults in the user's input: where, what, and what to try."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

# A terminal obeys the controls, XML forbids most of them and the last three, and the overrides reorder a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Place:
    """A position in a file. Lines and columns count from 1, and 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""

    def __str__(self) -> str:
        return ":".join([self.file, *(str(n) for n in (self.line, self.column) if n)])


@dataclass(frozen=True)
class Fault:
    message: str
    place: Place | None = None
    hint: str = ""
    severity: str = "error"

    def __str__(self) -> str:
        lines = [f"{self.place or 'spada'}: {self.severity}: {self.message}"]
        if self.place and self.place.text:
            lines.append(self.place.text.expandtabs(4))
            if self.place.column:
                lines.append(" " * len(self.place.text[: self.place.column - 1].expandtabs(4)) + "^")
        if self.hint:
            lines.append(self.hint)
        return printable("\n".join(lines))


class SpadaError(Exception):
    """The study or one of its files cannot be used. `faults` lists every cause that was found."""

    def __init__(self, message: str, place: Place | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.faults: tuple[Fault, ...] = (Fault(message, place, hint),)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


@dataclass
class Faults:
    """Gathers faults, so that one run reports them all."""

    errors: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)

    def add(self, fault: Fault) -> None:
        kept = self.errors if fault.severity == "error" else self.warnings
        if fault not in kept:
            kept.append(fault)

    def error(self, message: str, place: Place | None = None, hint: str = "") -> None:
        self.add(Fault(message, place, hint))

    def warn(self, message: str, place: Place | None = None, hint: str = "") -> None:
        self.add(Fault(message, place, hint, "warning"))

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Note a SpadaError raised in the block, and go on after it."""
        try:
            yield
        except SpadaError as error:
            for fault in error.faults:
                self.add(fault)

    def stop_on_errors(self) -> None:
        if self.errors:
            error = SpadaError(self.errors[0].message)
            error.faults = tuple(self.errors)
            raise error


@contextmanager
def writing(what: object) -> Iterator[None]:
    """Turn a full disk, and the like, into an error for the user."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SpadaError(f"cannot write {what}: {error.strerror or error}") from None


def printable(text: str) -> str:
    r"""Spell out control characters, other than tabs and line feeds.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def nearest(name: str, known: Iterable[str], plural: str) -> str:
    """Return a hint that names the known name most like `name`, or else lists some.

    >>> nearest("trcat", ["road", "tract"], "types")
    "Did you mean 'tract'?"
    """
    folded = {candidate.casefold(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean '{folded[close[0]]}'?"
    return f"The {plural} are {some(folded.values(), 12)}." if folded else f"There are no {plural}."


def some(items: Iterable[object], most: int = 3) -> str:
    """List the first few items.

    >>> some(range(9))
    '0, 1, 2, ...'
    """
    first = [str(item) for item in islice(items, most + 1)]
    return ", ".join(first[:most] + ["..."] * (len(first) > most))


def counted(number: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "rule"), counted(1500, "rule")
    ('1 rule', '1,500 rules')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def roughly(number: float) -> str:
    """
    >>> roughly(10_523_871)
    '11,000,000'
    """
    return f"{float(f'{number:.2g}'):,.0f}"
