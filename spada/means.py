"""What a run may use to go faster. None of it changes a result."""

from __future__ import annotations

from typing import NamedTuple

from spada.cache import Cache
from spada.cluster import Cluster
from spada.kernels import Threads


class Means(NamedTuple):
    threads: Threads
    cache: Cache
    cluster: Cluster | None = None
