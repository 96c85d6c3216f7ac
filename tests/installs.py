"""Install spada in fresh environments, and mine the example in each: python tests/installs.py [NAME...]

It needs micromamba, a network, and for the first two, an SWI-Prolog on the PATH. It takes some minutes.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OLDEST, NEWEST = PROJECT["requires-python"].removeprefix(">="), "3.15"
LOWER_BOUNDS = [requirement.replace(">=", "==") for requirement in PROJECT["dependencies"]]

# What conda-forge gives each environment, and what pip is told to install beside spada.
ENVIRONMENTS = {
    "oldest": ([f"python={OLDEST}"], LOWER_BOUNDS),
    "newest": ([f"python={NEWEST}"], []),
    "conda": ([f"python={OLDEST}", "swi-prolog"], []),
}


def mine_example(name, folder):
    """Return a hash of the patterns, which every environment must agree on."""
    packages, pins = ENVIRONMENTS[name]
    prefix = folder / "environment"
    settings = os.environ | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}", "SPADA_CACHE": "off"}

    def run(*command, stdin=""):
        done = subprocess.run(command, cwd=folder, env=settings, input=stdin, capture_output=True, text=True)
        if done.returncode or "Traceback" in done.stderr or "ERROR" in done.stderr:
            sys.exit(f"{name}: {' '.join(map(str, command))} failed\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    run("micromamba", "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", "pip", *packages)
    run("python", "-m", "pip", "install", "--no-compile", ROOT, *pins)
    run("spada", "init", "--example", "sacramento")
    summary = run("spada", "mine", "sacramento/study.spada", "--out", "results")
    run("spada", "export", "results", "--rule", "1", "--out", "rule.png")
    if "and agrees" not in summary or "count" not in run("spada", "shell", "results", stdin="evaluate(1).\n"):
        sys.exit(f"{name}: the rules were not recounted")
    print(f"{name}: {run('python', '--version')}, {run('swipl', '--version')}: passed", flush=True)
    return hashlib.sha256((folder / "results/patterns.csv").read_bytes()).hexdigest()


if __name__ == "__main__":
    hashes = set()
    for name in sys.argv[1:] or ENVIRONMENTS:
        with tempfile.TemporaryDirectory() as scratch:
            hashes.add(mine_example(name, Path(scratch)))
    if len(hashes) > 1:
        sys.exit("the environments found different patterns")
