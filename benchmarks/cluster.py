"""What a block costs on a Dask worker, and what stays on the machine that runs the study."""

import pickle
import time
from pathlib import Path
from unittest.mock import patch

import psutil
from distributed import get_task_stream

import spada
from benchmarks import maps
from benchmarks.local_cluster import local_cluster
from benchmarks.national import TASK
from spada.engines.bitset import CLUSTER_BLOCK_OBJECTS
from spada.runtime.cluster import Cluster

BLOCKS = 4


def main(data: Path, scratch: Path) -> None:
    size, sizes, keep = BLOCKS * CLUSTER_BLOCK_OBJECTS, [], Cluster.keep
    (study := scratch / "study.spada").write_text(maps.write_census(maps.zones(size), scratch) + TASK)

    def timed(**options: object) -> tuple[spada.Result, float]:
        started = time.perf_counter()
        return spada.mine(study, **options), time.perf_counter() - started

    def weighed(self: Cluster, blocks: list) -> list:
        blocks = list(blocks)
        sizes.extend(len(pickle.dumps(block)) for block in blocks)
        return keep(self, blocks)

    timed()
    expected, alone = timed()
    with local_cluster(2, scratch) as (client, workers):
        with patch.object(Cluster, "keep", weighed):
            timed(scheduler=client)
        with get_task_stream(client) as stream:
            own = time.process_time()
            found, spread = timed(scheduler=client)
            own = time.process_time() - own
        memory = max(psutil.Process(worker.pid).memory_info().rss for worker in workers)
    if not (found.rules.equals(expected.rules) and found.patterns.equals(expected.patterns)):
        raise RuntimeError("the cluster's results differ")
    steps = [step for task in stream.data for step in task["startstops"] if step["action"] == "compute"]
    work, returned = sum(step["stop"] - step["start"] for step in steps), sum(task["nbytes"] for task in stream.data)
    print(f"{size:,} zones: {alone:.1f} s alone, {spread:.1f} s on two workers of this machine; same results")
    print(
        f"  a block of {CLUSTER_BLOCK_OBJECTS:,}: {work / BLOCKS:.2f} s of a worker, in {len(steps) / BLOCKS:.0f} tasks"
    )
    print(f"  {max(sizes) / 1e6:.1f} MB sent for counting, {returned / BLOCKS / 1e6:.0f} MB returned")
    print(
        f"  {own / BLOCKS:.2f} s of processor time in the client and scheduler; a worker ends at {memory / 1e6:.0f} MB"
    )
