"""Mine the Trafford example on both engines, and check that they write the same tables."""

import filecmp
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = Path(__file__).parent / "trafford" / "study.spada"


def mine(engine: str, out: Path, *, quiet: bool) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "spada", "mine", str(STUDY), "--out", str(out), "--engine", engine]
    subprocess.run(command, check=True, capture_output=quiet)
    return time.perf_counter() - started


def main() -> None:
    results = Path("trafford-results")
    print("Mining Trafford. The first run ever also compiles the kernels.", flush=True)
    mine("bitset", results, quiet=False)
    print("\nNow each engine again, timed as a whole process.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        proved = Path(scratch, "prolog")
        print(f"  bitset  {mine('bitset', results, quiet=True):5.1f} s", flush=True)
        print(f"  prolog  {mine('prolog', proved, quiet=True):5.1f} s")
        for name in ("patterns.csv", "rules.csv"):
            if not filecmp.cmp(results / name, proved / name, shallow=False):
                sys.exit(f"The engines disagree: their {name} differ.")
    print("The engines agree: patterns.csv and rules.csv are the same, byte for byte.")


if __name__ == "__main__":
    main()
