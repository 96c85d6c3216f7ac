"""A conversation with SWI-Prolog in a worker process. prolog/worker.pl lists the requests."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

from spada.background.installation import find_swipl, prolog_environment
from spada.errors import SpadaError, printable
from spada.facts.terms import to_prolog
from spada.runtime.stopping import checkpoint, scratch

_LARGE_BYTES = 80_000_000


class Reply(NamedTuple):
    """`value` is None when the request failed."""

    value: Any
    faults: list[list[Any]]


def python_command(module: str, *arguments: str) -> list[str]:
    """Return the command that calls a module's `main`. Unlike `python -m`, it ignores the current folder."""
    path = "sys.path = [*filter(None, sys.path), sys.argv[1]]"
    start = f"import sys; {path}; from {module} import main; main(*sys.argv[2:])"
    return [sys.executable, "-c", start, str(Path(__file__).resolve().parents[2]), *arguments]


class Session:
    """Starts at once if `is_eager`, so that Prolog loads while Python does. Use it in a `with` block."""

    # What depends only on the installation is asked once in a process.
    _reserved: ClassVar[dict[tuple[str, int], bool]] = {}
    _version: ClassVar[list[int]] = []

    def __init__(self, *, is_eager: bool = True) -> None:
        self._sent = self._answered = 0
        self._held = ExitStack()
        self._failure: SpadaError | None = None  # Why the worker could not start.
        if is_eager:
            _ = self._process

    @cached_property
    def folder(self) -> Path:
        return self._held.enter_context(scratch(Path(tempfile.mkdtemp(prefix="spada-"))))

    @cached_property
    def _process(self) -> subprocess.Popen[str]:
        find_swipl()
        # An empty configuration folder keeps the user's init.pl and packs out of the results.
        empty = str(self.folder / "config")
        process = subprocess.Popen(
            python_command("spada.background.worker", str(self.folder)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.folder,
            env=prolog_environment() | {"XDG_CONFIG_HOME": empty, "XDG_DATA_HOME": empty},
            encoding="utf-8",
            errors="backslashreplace",
            start_new_session=True,  # Ctrl-C is for the caller, which then ends the worker.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Likewise, on Windows.
        )
        self._relay = threading.Thread(target=_pass_on, args=(process.stderr,), daemon=True)
        self._relay.start()
        return process

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._held.close()

    def _stop(self) -> None:
        self.kill()
        if process := vars(self).pop("_process", None):
            for pipe in (process.stdin, process.stdout):
                with suppress(OSError):
                    pipe.close()
            process.wait()
            self._relay.join(1)  # A program that a trusted rule started could keep the pipe open.
        self._answered = self._sent

    def kill(self) -> None:
        """End the worker. Any thread may call this."""
        if (process := vars(self).get("_process")) and process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)  # It starts a swipl of its own as it loads.

    def resident_bytes(self) -> int:
        import psutil  # `spada shell DIR` imports this module, and must start fast.

        with suppress(psutil.Error):
            if process := vars(self).get("_process"):
                own = psutil.Process(process.pid)
                # In a virtual environment on Windows, python.exe only starts the real one.
                others = own.children() if sys.platform == "win32" else []
                return sum(each.memory_info().rss for each in (own, *others))
        return 0

    def release(self) -> None:
        """Let Prolog forget everything. Only ending gives its memory back, so a large worker is ended."""
        if self.resident_bytes() > _LARGE_BYTES:
            self._stop()

    def reserved(self, indicators: list[tuple[str, int]]) -> list[str]:
        """Return the names of those predicates that are built into Prolog."""
        for arity in {arity for name, arity in indicators if (name, arity) not in self._reserved}:
            names = [name for name, own in indicators if own == arity]
            found = self.ask(("reserved", [("/", name, arity) for name in names])).value
            self._reserved.update({(name, arity): name in found for name in names})
        return [name for name, arity in indicators if self._reserved[name, arity]]

    def version(self) -> str:
        self._version[:] = self._version or self.ask("version").value
        return ".".join(map(str, self._version))

    def tell(self, request: object) -> None:
        """Send a request, and go on without waiting for it. See `to_prolog` for its form."""
        assert self._process.stdin is not None
        self._sent += 1
        (self.folder / f"{self._sent}.pl").write_text(to_prolog(request) + ".\n", encoding="utf-8")
        with suppress(OSError):  # The next `ask` reports it.
            self._process.stdin.write(f"{self._sent}\n")
            self._process.stdin.flush()

    def ask(self, request: object) -> Reply:
        """Send a request, and return its reply, with the faults of all that were told before it."""
        assert self._process.stdout is not None
        self.tell(request)
        faults = []
        while self._answered < self._sent:
            if not (line := self._process.stdout.readline()):
                checkpoint()
                hint = "A trusted rule file may have called halt, or the machine may be out of memory."
                raise self._failure or SpadaError(f"SWI-Prolog stopped with status {self._process.wait()}", hint=hint)
            if line != "done\n":
                message, hint = json.loads(line)
                self._failure = SpadaError(message, hint=hint)
                raise self._failure
            self._answered += 1
            file = self.folder / f"{self._answered}.json"
            reply = json.loads(file.read_text(encoding="utf-8"))
            faults += reply["faults"]
            file.unlink()
            file.with_suffix(".pl").unlink()
        return Reply(reply["value"], faults)


def _pass_on(printed: IO[str]) -> None:
    """What rules print is a stranger's text, and must not stop them if nobody reads it."""
    with printed:
        while line := printed.readline(10_000):
            with suppress(OSError, ValueError, AttributeError):
                sys.stderr.write(printable(line))
