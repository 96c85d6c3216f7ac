"""Multi-level spatial association rules from map layers, census tables and Prolog."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spada.errors import SpadaError

if TYPE_CHECKING:
    from spada.baskets.mining import itemsets
    from spada.evaluation import evaluate
    from spada.events.mining import sequences
    from spada.flat import subgroups
    from spada.pipeline import mine
    from spada.result import Result, RuleSet, load

__all__ = ["Result", "RuleSet", "SpadaError", "evaluate", "itemsets", "load", "mine", "sequences", "subgroups"]
__version__ = "0.1.0"

_HOMES = {
    "evaluate": "spada.evaluation",
    "itemsets": "spada.baskets.mining",
    "mine": "spada.pipeline",
    "sequences": "spada.events.mining",
    "subgroups": "spada.flat",
    **dict.fromkeys(["Result", "RuleSet", "load"], "spada.result"),
}


def __getattr__(name: str) -> Any:
    # The Prolog worker and `spada --help` import this package, and need none of the heavy libraries.
    if name not in _HOMES:
        raise AttributeError(f"module 'spada' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
