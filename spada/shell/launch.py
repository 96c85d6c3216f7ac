"""Starting the real swipl toplevel."""

from __future__ import annotations

import signal
import subprocess
import tempfile
from pathlib import Path

from spada.background.session import find_swipl, prolog_environment, python_command
from spada.errors import SpadaError
from spada.outputs.placement import require_record
from spada.resources import PROLOG


def open_shell(path: Path, *, trust: bool, all_facts: bool = False) -> int:
    """Run the shell on a study file or a result folder, and return its exit status."""
    swipl = find_swipl()
    mode = "trusted" if trust else "sandboxed"
    if path.is_dir():
        relations = require_record(path).get("relations", ())
        if all_facts and not all(relation.get("complete", True) for relation in relations):
            hint = "Open the shell on the study, or mine it again with --all-facts."
            raise SpadaError(f"{path} has only the pairs that its run needed", hint=hint)
        return _toplevel(swipl, [str(path.resolve()), mode])

    from spada.shell.stage import stage

    with tempfile.TemporaryDirectory(prefix="spada-") as scratch:
        folder = Path(scratch, "study")
        stage(path, folder, trust=trust, mine=False)
        return _toplevel(swipl, [str(folder), mode, *python_command("spada.shell.stage", str(Path.cwd()), str(path))])


def _toplevel(swipl: str, arguments: list[str]) -> int:
    # It is this installation's Prolog code that runs, never the copy in a folder.
    command = [swipl, "-q", "-g", "spada_shell:start", "-s", str(PROLOG / "shell.pl"), "--", "spada", *arguments]
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for Prolog.
    try:
        return subprocess.run(command, env=prolog_environment(), check=False).returncode
    finally:
        signal.signal(signal.SIGINT, previous)
