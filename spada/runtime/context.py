"""What a run may use to go faster. None of it changes a result."""

from __future__ import annotations

from typing import NamedTuple

from spada.runtime.cache import Cache
from spada.runtime.cluster import Cluster
from spada.runtime.threads import Threads


class Runtime(NamedTuple):
    threads: Threads
    cache: Cache
    cluster: Cluster | None = None
