"""The command's standard output and error: progress, control characters, and streams that are closed or full."""

from __future__ import annotations

import codecs
import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TextIO

from spada.errors import printable, writing
from spada.runtime.progress import Phase, doing, open_phases

LINE_SECONDS = 10.0
_BAR_AFTER = 0.5  # Seconds. A short run shows no bar, and does not load tqdm.
_TICK = 0.2
_BAR = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"


def take_over() -> None:
    """Replace sys.stdout and sys.stderr for the rest of the process, and start to show progress."""
    # Where a standard stream is closed, the next file that is opened would take its number.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    out, error = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (out, error):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    display = _Display(error)
    sys.stdout, sys.stderr = _Output(out, display), _Messages(error, display)
    if (setting := os.environ.get("SPADA_PROGRESS", "")) != "off":
        with suppress(ValueError):
            display.line_seconds = max(float(setting), 0.01)
        threading.Thread(target=display.keep_showing, daemon=True).start()


def clear() -> None:
    """Take the bar away, before the process ends or another one gets the terminal."""
    print(end="", file=sys.stderr, flush=True)


class _Display:
    """Shows the open phases: as a bar on a terminal, and elsewhere as a line after each long silence."""

    def __init__(self, stream: TextIO) -> None:
        self.lock, self.line_seconds = threading.RLock(), LINE_SECONDS
        self._stream, self._last_line = stream, time.monotonic()
        self._bar: Any = None
        self._barred: Phase | None = None
        self._has_ended = False

    def make_way(self) -> None:
        """Call this, with the lock held, before any other writing."""
        self._last_line = time.monotonic()
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def end(self) -> None:
        """Once the output has begun, a pager may have the terminal."""
        with self.lock:
            with suppress(OSError):
                self.make_way()
            self._has_ended = True

    def keep_showing(self) -> None:
        is_terminal = self._stream.isatty() and os.environ.get("TERM") != "dumb"
        with suppress(OSError):
            while not self._has_ended:
                time.sleep(_TICK if is_terminal else min(_TICK, self.line_seconds))
                phases, name, now = open_phases[:], printable(doing()), time.monotonic()
                named = [each for each in phases if each.name]
                shown = next((each for each in phases if each.total > 1), named[0]) if named else None
                if is_terminal and now - self._last_line > _BAR_AFTER:
                    self._draw(shown, name)
                elif not is_terminal and shown and now - self._last_line > self.line_seconds:
                    self._write_line(shown, name)

    def _draw(self, shown: Phase | None, name: str) -> None:
        from tqdm import tqdm

        with self.lock:
            if self._has_ended or time.monotonic() - self._last_line < _BAR_AFTER:
                return
            if self._bar is not None and shown is not self._barred:
                self._bar.close()
                self._bar = None
            if shown is None:
                return
            share, self._barred = shown.share() if shown.total > 1 else 0, shown
            style = _BAR if shown.total > 1 else f"{{desc}} {tqdm.format_interval(time.monotonic() - shown.started)}"
            if self._bar is None:
                tqdm.set_lock(self.lock)  # Its own is a semaphore, which an abandoned process would leak.
                options = {"leave": False, "dynamic_ncols": True, "bar_format": style, "smoothing": 0}
                self._bar = tqdm(desc=name, total=1, initial=share, file=self._stream, **options)
            self._bar.desc, self._bar.n, self._bar.bar_format = name, share, style
            self._bar.refresh()

    def _write_line(self, shown: Phase, name: str) -> None:
        from tqdm import tqdm

        seconds, share = time.monotonic() - shown.started, shown.share() if shown.total > 1 else 0
        state = f"{tqdm.format_interval(seconds)} so far"
        if share:
            state = f"{share:.0%}, about {tqdm.format_interval(seconds * (1 - share) / share)} left"
        with self.lock:
            self.make_way()
            print(f"{name}: {state}", file=self._stream, flush=True)


class _Output:
    """Text on its way to a stream. A failure to write is an error for the user."""

    def __init__(self, stream: TextIO, display: _Display) -> None:
        self._stream, self._display = stream, display

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._display.end()
        with writing("the output"):
            self._stream.write(printable(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        with writing("the output"):
            self._stream.flush()

    @property
    def buffer(self) -> Any:
        """Data that goes to a file or another program must arrive as it is."""
        self._display.end()
        return _Decoder(self) if self._stream.isatty() else self._stream.buffer


class _Messages(_Output):
    """That nobody reads the messages is no reason to lose the results."""

    def write(self, text: str) -> int:
        with suppress(OSError), self._display.lock:
            self._display.make_way()
            self._stream.write(printable(text))
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


class _Decoder:
    """Takes UTF-8 for a terminal."""

    def __init__(self, output: _Output) -> None:
        self._output, self._decoder = output, codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def write(self, content: Any) -> None:
        self._output.write(self._decoder.decode(bytes(content)))

    def writelines(self, parts: Iterable[Any]) -> None:
        for part in parts:
            self.write(part)

    def flush(self) -> None:
        self._output.flush()
