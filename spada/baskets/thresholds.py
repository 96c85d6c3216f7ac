"""Supports and confidences, in exact arithmetic."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from numbers import Integral, Real

import numpy as np

from spada.baskets.constraints import codes_of
from spada.baskets.model import Baskets, Counts
from spada.text import as_share


def share(value: object, name: str, *, zero: bool = False) -> Fraction:
    if (exact := as_share(value)) is None or not (exact or zero):
        shown = value if isinstance(value, Real) else repr(value)
        raise ValueError(f"{name} must be {'0 or more' if zero else 'above 0'} and at most 1, got {shown}")
    return exact


def check_whole(**numbers: object) -> None:
    for name, number in numbers.items():
        if number is not None and (not isinstance(number, Integral) or int(number) < 1):
            raise ValueError(f"{name} must be a whole number of 1 or more, got {number!r}")


def least_counts(
    baskets: Baskets, lineages: Counts, levels: Mapping[int, float | Fraction], groups: Mapping[Hashable, float]
) -> Counts:
    """Return each item's threshold: that of its nearest group, or else of its level or the nearest level above."""
    depths, least = (lineages >= 0).sum(axis=0), np.zeros(len(baskets.items), np.int64)
    if 1 not in levels or not set(levels) <= set(range(1, len(lineages) + 1)):
        raise ValueError(f"min_support needs level 1, and the deepest level is {len(lineages)}; got {list(levels)}")
    for level in sorted(levels):
        least[depths >= level] = math.ceil(share(levels[level], "min_support") * len(baskets))
    named = zip(codes_of(groups, baskets.items, "supports"), groups.values(), strict=True)
    for code, support in sorted(named, key=lambda group: depths[group[0]]):
        least[(lineages == code).any(axis=0)] = math.ceil(share(support, "each of supports") * len(baskets))
    return least
