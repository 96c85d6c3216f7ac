"""Putting a result folder or a file in place, whole or not at all."""

from __future__ import annotations

import errno
import glob
import json
import os
import re
import shutil
import signal
import sqlite3
import stat
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from spada.errors import SpadaError, some, writing
from spada.outputs.system import exchange, is_abandoned, locked

FORMAT_VERSION = 1
STAMP = {"program": "spada", "format_version": FORMAT_VERSION}
REBUILT = ("report.html", "findings.gpkg")  # `spada report` can add these after run.json is written.


def read_record(folder: Path) -> dict[str, Any] | None:
    """Return the folder's run.json, or None if it is not a result folder."""
    try:
        record = json.loads((folder / "run.json").read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and record.get("program") == "spada" else None


def check_destination(folder: Path) -> None:
    """Raise an error unless `folder` is new, empty, or an earlier result."""
    if os.path.exists(folder) and not (folder.is_dir() and (read_record(folder) or not os.listdir(folder))):
        raise SpadaError(f"{folder} exists and is not a result folder", hint="Choose another --out.")
    if folder.resolve() == Path.cwd():
        raise SpadaError("the results cannot replace the current folder", hint="Choose another --out.")
    refuse_added_layers(folder / "findings.gpkg")


def refuse_added_layers(package: Path) -> None:
    """Raise an error if the user has saved layers of their own into a GeoPackage that is about to be replaced."""
    try:
        with closing(sqlite3.connect(f"{package.resolve().as_uri()}?mode=ro", uri=True)) as database:
            names = [name for (name,) in database.execute("SELECT table_name FROM gpkg_contents ORDER BY rowid")]
    except sqlite3.Error:
        return
    if added := [name for name in names[1:] if name not in ("rules", "subgroups")]:
        raise SpadaError(f"{package} has layers that were added to it: {some(added)}", hint="Rename it to keep them.")


def require_record(folder: Path) -> dict[str, Any]:
    """Return the run.json of a folder that this version can open."""
    if (record := read_record(folder)) is None:
        raise SpadaError(f"{folder} is not a result folder", hint="Name a study file, or the --out of `spada mine`.")
    if record.get("format_version") != FORMAT_VERSION:
        raise SpadaError(f"{folder} was written by a newer spada ({record.get('version')})", hint="Upgrade spada.")
    return record


@contextmanager
def drafting(folder: Path, record: dict[str, Any]) -> Iterator[Path]:
    """Give the block a hidden folder to fill. If it ends well, add run.json and make that folder `folder`.

    Files that the user added to an earlier result stay.
    """
    check_destination(folder)
    target = folder.resolve()
    draft = target.with_name(f".{target.name}.partial-{uuid.uuid4().hex[:8]}")
    with writing(folder), ExitStack() as held:
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(target.parent):
            _clear_up(target)
            draft.mkdir()
            held.callback(shutil.rmtree, draft, ignore_errors=True)
            held.enter_context(locked(draft))
        yield draft
        whole = STAMP | record
        whole["files"] = sorted([*_files(draft), "run.json"])
        text = json.dumps(whole, indent=2, ensure_ascii=False, allow_nan=False)
        (draft / "run.json").write_text(text + "\n", encoding="utf-8")
        with locked(target.parent), _uninterrupted():
            _swap(draft, target)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give the block a hidden path to write. If it ends well, that file becomes `path`, with the earlier one's mode.

    A symbolic link is written through. A device or a pipe cannot be replaced, so the block gets `path` itself.
    """
    with writing(path):
        if _is_stream(path):
            yield path
            return
        target = path.resolve()
        if target.exists() and not os.access(target, os.W_OK):  # A rename would not ask.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            yield (draft := Path(scratch, path.name))
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)


def _is_stream(path: Path) -> bool:
    """Say whether the path leads to a device, a pipe or, as /dev/stdout does, a descriptor that is already open."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    while not re.fullmatch(r"/dev/fd|/proc/.+/fd", str(path.parent.resolve())):
        if not path.is_symlink():
            return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
        path = path.parent / path.readlink()
    return True


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}


def _clear_up(target: Path) -> None:
    """Remove what killed runs left beside the folder. A run that lives holds a lock on its draft."""
    for left in target.parent.glob(f".{glob.escape(target.name)}.partial-????????*"):
        if left.suffix == ".aside" and not target.exists():
            left.rename(target)
        elif is_abandoned(left):
            shutil.rmtree(left, ignore_errors=True)


def _swap(draft: Path, target: Path) -> None:
    check_destination(target)
    if not target.exists():
        draft.rename(target)
        return
    added = _files(target) - {*(read_record(target) or {}).get("files", ()), *REBUILT}
    if clashes := added & _files(draft):
        raise SpadaError(
            f"{target / min(clashes)} is not from an earlier run", hint="Move it, or choose another --out."
        )
    # The user's files are in both folders before the exchange, so no moment is a bad one to be killed.
    for name in added:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(target / name, draft / name, follow_symlinks=False)
        except (OSError, NotImplementedError):
            shutil.copy2(target / name, draft / name, follow_symlinks=False)
    for empty in (
        path for path in target.rglob("*") if path.is_dir() and not path.is_symlink() and not any(path.iterdir())
    ):
        (draft / empty.relative_to(target)).mkdir(parents=True, exist_ok=True)
    shutil.copymode(target, draft)
    exchange(draft, target)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and termination until the block has ended."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    caught: list[int] = []
    handlers = [signal.signal(number, lambda number, _: caught.append(number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        for received in caught:
            signal.raise_signal(received)
