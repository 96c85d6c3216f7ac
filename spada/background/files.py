"""Rule files, as loaded into a session."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spada.background.session import Session
from spada.cache import Cache
from spada.errors import Fault, Faults, Place, SpadaError, nearest
from spada.facts.terms import Term, atom
from spada.sources.access import refuse_remote
from spada.study.model import Study
from spada.text import read_text


@dataclass(frozen=True)
class RuleFile:
    path: Path
    text: str

    def place(self, offset: int) -> Place:
        offset = min(offset, len(self.text.rstrip()))
        start = self.text.rfind("\n", 0, offset) + 1
        line = self.text[start:].partition("\n")[0]
        return Place(str(self.path), self.text.count("\n", 0, start) + 1, offset - start + 1, line)


class Background:
    """The study's rule files, read but not yet run. Prolog's faults are noted in `faults` as they come.

    `defined` and `called` give the first place of each predicate that the files define and call.
    `is_whole` says that every clause could be read.
    """

    def __init__(self, study: Study, session: Session, faults: Faults, cache: Cache, *, trust: bool) -> None:
        self.session, self.faults, self.cache, self.trust = session, faults, cache, trust
        self.files: dict[str, RuleFile] = {}
        self._folder = study.path.parent.resolve()
        self._megabytes = study.limits.megabytes
        earlier = len(faults.errors)
        for statement in study.backgrounds:
            with faults.gathering():
                refuse_remote(statement.file, statement.file.place)
                self._read(study.locate(statement.file), statement.file.place)
        self.is_whole = len(faults.errors) == earlier
        outline = self.ask("outline") if self.files else {"defined": [], "called": []}
        self.defined, self.called = (
            {(name, arity): self.place(place) for name, arity, place in reversed(outline[part])}
            for part in ("defined", "called")
        )

    def ask(self, request: object) -> Any:
        reply = self.session.ask(request)
        for severity, place, message, hint in reply.faults:
            hint = hint if isinstance(hint, str) else nearest(hint[0], hint[2:], hint[1])
            self.faults.add(Fault(message, self.place(place), hint, severity))
        return reply.value

    def may_call(self, name: str) -> bool:
        """Say whether a rule might use a predicate. Its name can be an argument, and trusted code can make it up."""
        return bool(self.files) and (self.trust or name in self._words)

    @cached_property
    def _words(self) -> set[str]:
        lines = (line for file in self.files.values() for line in file.text.split("\n"))
        return set(re.findall(r"\w+", "\n".join(line for line in lines if not line.lstrip().startswith("%"))))

    def place(self, where: list[Any] | None) -> Place | None:
        return None if where is None else self.files[where[0]].place(where[1])

    def _read(self, path: Path, place: Place) -> None:
        if any(os.path.exists(path) and path.samefile(file.path) for file in self.files.values()):
            return
        file = self.files[str(path)] = RuleFile(path, read_text(path, place, self._megabytes))
        copy = self.session.folder / "source.pl"
        copy.write_bytes(file.text.encode())
        for name, offset in self.ask(("read_source", str(path), str(copy))):
            with self.faults.gathering():
                loaded = path.parent / (name if name.endswith(".pl") else f"{name}.pl")
                beside = (self._folder, path.parent.resolve())
                if not self.trust and not any(loaded.resolve().is_relative_to(folder) for folder in beside):
                    hint = "Name it in the study with 'background', or give --trust."
                    message = f"the sandbox does not let a rule file load {name}, which is outside its folder"
                    raise SpadaError(message, file.place(offset), hint)
                self._read(loaded, file.place(offset))


def term_of(json: str | list[str]) -> Term:
    return atom(json) if isinstance(json, str) else Term(*json)
