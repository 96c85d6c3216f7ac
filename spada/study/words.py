"""The words of a study. Each remembers where it was written."""

from __future__ import annotations

from pathlib import Path

from spada.errors import Place


class Word(str):
    """A name or a quoted text of the study."""

    place: Place

    @classmethod
    def of(cls, text: object, path: Path) -> Word:
        """Return an argument about a file, whose faults are to be placed in that file."""
        return cls.at(str(text), Place(str(path)))

    @classmethod
    def at(cls, text: str, place: Place) -> Word:
        word = cls(text)
        word.place = place
        return word
