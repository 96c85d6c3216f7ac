"""Ending a run soon after Ctrl-C or a passed limit, whatever its threads are doing."""

from __future__ import annotations

import os
import shutil
import signal
import socket
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NoReturn

GRACE_SECONDS = 0.7
INTERRUPTED = "spada: interrupted"

is_command = False  # Whether the process is spada's own. Only then may it be ended from under its threads.
_scratch_folders: list[Path] = []
_exiting = threading.RLock()


class Stop:
    """Once it has an error, each thread of the run raises that at its next checkpoint."""

    error: BaseException | None = None


_stop: ContextVar[Stop | None] = ContextVar("stop", default=None)


@contextmanager
def stoppable() -> Iterator[Stop]:
    """Make the block a run, unless it is in one. If it fails, the run's other threads stop too."""
    token = _stop.set(stop := _stop.get() or Stop())
    try:
        yield stop
    except BaseException as error:
        stop.error = stop.error or error
        raise
    finally:
        _stop.reset(token)


def checkpoint() -> None:
    if (stop := _stop.get()) and stop.error:
        raise stop.error


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Remove the folder after the block, even if the process is abandoned."""
    _scratch_folders.append(folder)
    try:
        yield folder
    finally:
        remove_folder(folder)
        _scratch_folders.remove(folder)


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and not folder.is_symlink():  # A read-only folder does not give up its files.
        for inner, _, _ in os.walk(folder):
            with suppress(OSError):
                os.chmod(inner, stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, termination and `abandon` until the block has ended."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    caught: list[int] = []
    handlers = [signal.signal(number, lambda number, _: caught.append(number)) for number in numbers]
    try:
        with _exiting:
            yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        for received in caught:
            signal.raise_signal(received)


def abandon(message: object, status: int) -> NoReturn:
    """End the process now, from any thread. Prolog's worker ends by itself when its caller is gone."""
    with _exiting:
        try:
            if message:
                print(message, file=sys.stderr, flush=True)
            for folder in _scratch_folders[:]:
                remove_folder(folder)
        finally:
            os._exit(status)


def become_command() -> None:
    """From now on, a signal ends the process even during a long call to GEOS or a kernel.

    Python runs a handler only between such calls, but it writes the signal's number to a socket at once.
    """
    global is_command
    is_command = True
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)

    def wait() -> None:
        while True:
            number = reader.recv(1)[0]
            # The shell has a handler of its own, since Ctrl-C there is for Prolog.
            if number == signal.SIGTERM or signal.getsignal(number) is signal.default_int_handler:
                time.sleep(GRACE_SECONDS)
                abandon(INTERRUPTED * (number == signal.SIGINT), 128 + number)

    threading.Thread(target=wait, daemon=True).start()
