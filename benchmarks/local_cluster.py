"""A Dask cluster on this machine, for the tests and the benchmark. A worker that is killed stays dead."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client, LocalCluster

HOST = "127.0.0.1"


@contextmanager
def local_cluster(workers: int, folder: Path) -> Iterator[tuple[Client, list[subprocess.Popen]]]:
    """The workers run in `folder`, each in a process of its own with one thread."""
    options = {"host": HOST, "dashboard_address": f"{HOST}:0", "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", HOST]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", str(folder)]
        command += ["--dashboard-address", f"{HOST}:0"]
        processes = [subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(workers)]
        try:
            client.wait_for_workers(workers, timeout=120)
            yield client, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()
