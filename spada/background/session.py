"""A conversation with SWI-Prolog in a worker process. prolog/worker.pl lists the requests."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from spada.errors import SpadaError
from spada.facts.terms import to_prolog

_INSTALL = {"darwin": "brew install swi-prolog", "win32": "winget install SWI-Prolog.SWI-Prolog"}
_LARGE_BYTES = 80_000_000


class Reply(NamedTuple):
    """`value` is None when the request failed."""

    value: Any
    faults: list[list[Any]]


def find_swipl() -> str:
    if swipl := shutil.which("swipl"):
        return swipl
    command = _INSTALL.get(sys.platform, "sudo apt install swi-prolog-nox")
    raise SpadaError(f"SWI-Prolog (swipl) is not on the PATH; install it with `{command}`.")


def prolog_environment() -> dict[str, str]:
    """Return the environment without the settings that would point swipl at another installation."""
    environment = {name: value for name, value in os.environ.items() if name != "SWI_HOME_DIR"}
    if sys.platform == "linux":
        environment["LC_ALL"] = "C.UTF-8"  # Prolog takes the encoding of file names from the locale.
    return environment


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
        if is_eager:
            _ = self._process

    @cached_property
    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="spada-"))

    @cached_property
    def _process(self) -> subprocess.Popen[str]:
        find_swipl()
        # An empty configuration folder keeps the user's init.pl and packs out of the results.
        empty = str(self.folder / "config")
        return subprocess.Popen(
            python_command("spada.background.worker", str(self.folder)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.folder,
            env=prolog_environment() | {"XDG_CONFIG_HOME": empty, "XDG_DATA_HOME": empty},
            text=True,
            start_new_session=True,  # Ctrl-C is for the caller, which then ends the worker.
        )

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        if "folder" in vars(self):
            shutil.rmtree(self.folder, ignore_errors=True)

    def _stop(self) -> None:
        if process := vars(self).pop("_process", None):
            with suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)  # pyswip starts a swipl of its own as it loads.
            with suppress(OSError):
                process.communicate()
        self._answered = self._sent

    def release(self) -> None:
        """Let Prolog forget everything. Only ending gives its memory back, so a large worker is ended."""
        import psutil  # `spada shell DIR` imports this module, and must start fast.

        with suppress(psutil.Error):
            if "_process" in vars(self) and psutil.Process(self._process.pid).memory_info().rss > _LARGE_BYTES:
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
        with suppress(BrokenPipeError):  # The next `ask` reports it.
            self._process.stdin.write(f"{self._sent}\n")
            self._process.stdin.flush()

    def ask(self, request: object) -> Reply:
        """Send a request, and return its reply, with the faults of all that were told before it."""
        assert self._process.stdout is not None
        self.tell(request)
        faults = []
        while self._answered < self._sent:
            if not self._process.stdout.readline():
                hint = "A trusted rule file may have called halt, or the machine may be out of memory."
                raise SpadaError(f"SWI-Prolog stopped with status {self._process.wait()}", hint=hint)
            self._answered += 1
            file = self.folder / f"{self._answered}.json"
            reply = json.loads(file.read_text(encoding="utf-8"))
            faults += reply["faults"]
            file.unlink()
            file.with_suffix(".pl").unlink()
        return Reply(reply["value"], faults)
