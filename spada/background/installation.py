"""Finding SWI-Prolog. The `swipl` on the PATH is the one that is used, by the worker and the shell alike."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys

from spada.errors import SpadaError

_INSTALL = {"darwin": "brew install swi-prolog", "win32": "winget install SWI-Prolog.SWI-Prolog"}
_HOME, _LIBRARY = "SWI_HOME_DIR", "LIBSWIPL_PATH"


def find_swipl() -> str:
    if swipl := shutil.which("swipl"):
        return swipl
    command = _INSTALL.get(sys.platform, "sudo apt install swi-prolog-nox")
    raise SpadaError(f"SWI-Prolog (swipl) is not on the PATH; install it with `{command}`.")


def prolog_environment() -> dict[str, str]:
    """Return the environment for swipl. SWI_HOME_DIR could be another installation's, so it stays only if needed."""
    environment = {name: value for name, value in os.environ.items() if name != _HOME}
    if _HOME in os.environ and not _runtime_variables(environment):
        environment[_HOME] = os.environ[_HOME]
    if sys.platform == "linux":
        environment["LC_ALL"] = "C.UTF-8"  # Prolog takes the encoding of file names from the locale.
    return environment


def point_pyswip_at_swipl() -> None:
    """Given both settings, pyswip does not search. It would go by the registry on Windows, and the app on macOS."""
    variables = _runtime_variables(dict(os.environ))
    if not os.path.isfile(library := variables.get("PLLIBSWIPL", "")):
        problem = "has no shared library, or is older than 9.0.1" if variables else "does not start"
        raise SpadaError(f"the SWI-Prolog at {find_swipl()} {problem}", hint="Install a current version.")
    os.environ.update({_LIBRARY: os.path.normpath(library) if os.name == "nt" else library, _HOME: variables["PLBASE"]})
    if sys.platform == "win32":  # Prolog's plug-ins find the DLLs beside it by the PATH.
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(os.environ[_LIBRARY]), os.environ["PATH"]])


def _runtime_variables(environment: dict[str, str]) -> dict[str, str]:
    command = [find_swipl(), "--dump-runtime-variables"]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return dict(re.findall(r'^(\w+)="(.*)";', done.stdout.decode(errors="surrogateescape"), re.MULTILINE))
