"""Taking one file out of a zip or gzip archive, or out of archives within it. No heavy library is needed."""

from __future__ import annotations

import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from spada.errors import SpadaError, nearest
from spada.sources import formats
from spada.sources.access import check_file, refuse_pointers
from spada.sources.doubts import several
from spada.study.files import File
from spada.study.words import Word
from spada.text import check_size

_DEEPEST = 4
_ABOUT = re.compile(
    r"(?i)(.*[-_. ])?(read[-_ ]?me|licen[cs]e|copying|copyright|metadata|codebook|datapackage)([-_. ].*)?"
    r"|(.*[-_. ])?(notes?|about|info|terms|version|citation|sources?)\.txt"
)
_FAILURES = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, NotImplementedError)


@dataclass(frozen=True)
class Unpacked:
    """A file that can be opened at `path`, and that messages call `name`.

    `table` is the sheet or layer that is still to be chosen in it. Of an archive that has several members with data,
    `member` is this one, and `others` are the rest.
    """

    path: Path
    name: str
    table: Word | None
    member: str = ""
    others: tuple[str, ...] = ()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


class _Member(NamedTuple):
    """`name` leads through the archives that hold it. A shapefile or a geodatabase has several `files`."""

    name: str
    archive: zipfile.ZipFile
    main: PurePosixPath
    files: list[zipfile.ZipInfo]


@contextmanager
def unpacked(path: Path, file: File, megabytes: int, columns: Sequence[str] = ()) -> Iterator[Unpacked]:
    """Yield the file itself or, for an archive, a copy of the one member that holds data and may have the `columns`."""
    check_file(path, file.path.place, megabytes)
    found = Unpacked(path, str(path), file.table)
    with ExitStack() as stack:
        if found.suffix in formats.ARCHIVES and path.is_file():
            try:
                found = _Unpacker(stack, path, file, megabytes).unpack(found, columns)
            except _FAILURES as error:
                hint = "It may be cut short, locked or packed in an unusual way. Download it again, or unpack it first."
                raise SpadaError(f"cannot unpack {path}: {error}", file.path.place, hint) from None
        yield found


class _Unpacker:
    def __init__(self, stack: ExitStack, path: Path, file: File, megabytes: int) -> None:
        self._stack, self._path, self._file, self._megabytes = stack, path, file, megabytes
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="spada-")))
        self._numbers, self._size = count(), 0

    def unpack(self, found: Unpacked, columns: Sequence[str]) -> Unpacked:
        for _ in range(_DEEPEST):
            if found.suffix == ".gz":
                with gzip.open(found.path) as packed:
                    found = replace(found, path=self._copy(packed, self._new_folder() / found.path.stem))
            elif found.suffix == ".zip" and (members := list(self._members(found.path, "", 0))):
                found = self._chosen(found, members, columns)
            elif found.suffix == ".zip" and found.path == self._path:
                return found  # GDAL may know what it holds.
            else:
                check_file(found.path, self._file.path.place, self._megabytes, name=found.name)
                return found
        raise self._too_deep()

    def _too_deep(self) -> SpadaError:
        return SpadaError(
            f"{self._path} holds archives too many levels deep", self._file.path.place, "Unpack it first."
        )

    def _new_folder(self) -> Path:
        (folder := self._folder / str(next(self._numbers))).mkdir()
        return folder

    def _copy(self, source: IO[bytes] | gzip.GzipFile, target: Path) -> Path:
        with target.open("wb") as copy:
            while block := source.read(1 << 22):
                if not copy.tell():
                    refuse_pointers(block[:8192], f"{target.name} in {self._path}", self._file.path.place)
                self._size += len(block)
                check_size(f"{self._path}, unpacked,", self._size, self._megabytes, self._file.path.place)
                copy.write(block)
        return target

    def _members(self, path: Path, above: str, depth: int) -> Iterator[_Member]:
        if depth >= _DEEPEST:
            raise self._too_deep()
        archive = self._stack.enter_context(zipfile.ZipFile(path))
        groups: dict[PurePosixPath, list[zipfile.ZipInfo]] = {}
        for info in archive.infolist():
            own = _path_of(info)
            if own.name and not info.is_dir() and not own.name.startswith(".") and "__MACOSX" not in own.parts:
                groups.setdefault(
                    own.parent if own.parent.suffix.lower() == ".gdb" else own.with_suffix(""), []
                ).append(info)
        for stem, files in sorted(groups.items()):
            if _path_of(files[0]).parent == stem:
                yield _Member(f"{above}{stem}", archive, stem, files)
                continue
            suffixes = {_path_of(info).suffix.lower() for info in files}
            for info in files:
                own, suffix = _path_of(info), _path_of(info).suffix.lower()
                if suffix == ".zip":
                    with archive.open(info) as inner:
                        copy = self._copy(inner, self._new_folder() / own.name)
                    yield from self._members(copy, f"{above}{own}/", depth + 1)
                elif suffix in formats.KNOWN and not (suffix == ".dbf" and ".shp" in suffixes):
                    companions = [
                        other for other in files if _path_of(other).suffix.lower() not in formats.KNOWN - {".dbf"}
                    ]
                    yield _Member(f"{above}{own}", archive, own, [info, *companions * (suffix not in formats.TABLES)])

    def _chosen(self, found: Unpacked, members: list[_Member], columns: Sequence[str]) -> Unpacked:
        data = [member for member in members if not _ABOUT.fullmatch(member.main.name)] or members
        fitting, table = data, found.table
        if table:
            fitting, table = _named(members, data, table, found.name)
        elif len(data) > 1:
            fitting = [member for member in data if _may_have(member, columns)] or data
        if len(fitting) > 1:
            raise several(found.name, "tables", [member.name for member in fitting], self._file)
        (member,), folder = fitting, self._new_folder()
        if member.main.suffix.lower() == ".gdb":
            (folder / member.main.name).mkdir()
        for info in member.files:
            with member.archive.open(info) as packed:
                own = _path_of(info)
                self._copy(packed, folder / (member.main.name if own.parent == member.main else "") / own.name)
        others = tuple(other.name for other in data if other is not member)
        name = f"{found.name}/{member.name}"
        return Unpacked(
            folder / member.main.name, name, table, member.name if others else "", () if found.table else others
        )


def _path_of(info: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(info.filename.replace("\\", "/"))


def _named(members: list[_Member], data: list[_Member], table: Word, name: str) -> tuple[list[_Member], Word | None]:
    """Return the members that `table` names, and what it goes on to name within them, as in "book.xlsx/Sheet 1"."""
    for spelling in (lambda member: member.name, lambda member: member.main.name):
        if own := [member for member in members if table == spelling(member)]:
            return own, None
        if own := [member for member in members if table.startswith(f"{spelling(member)}/")]:
            return own, Word.at(table.removeprefix(f"{spelling(own[0])}/"), table.place)
    containers = [member for member in data if member.main.suffix.lower() in formats.CONTAINERS]
    own = [member for member in members if table == member.main.stem]
    if len(containers) == 1 and own in ([], containers) and PurePosixPath(table).suffix.lower() not in formats.KNOWN:
        return containers, table
    if not own:
        raise SpadaError(
            f"{name} has no table '{table}'", table.place, nearest(table, [m.name for m in data], "tables")
        )
    return own, None


def _may_have(member: _Member, columns: Sequence[str]) -> bool:
    """Say False only for a text file that does not so much as mention one of the columns near its start."""
    if member.main.suffix.lower() not in formats.DELIMITED:
        return True
    with member.archive.open(member.files[0]) as packed:
        start = packed.read(1 << 18).replace(b"\0", b"").lower()
    names = (name.lower() for name in columns if not re.fullmatch(r"column_\d+", name))
    return all(word.encode() in start for name in names for word in re.findall("[a-z0-9]+", name))
