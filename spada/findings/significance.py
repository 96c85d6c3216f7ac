"""One-sided tests of 2x2 tables that allow for autocorrelation and for the size of the search.

Probabilities are natural logarithms, since those of strong links are too small for a float.
"""

from __future__ import annotations

import math
from collections import Counter
from functools import partial

import numpy as np
from numpy.typing import NDArray

from spada.arrays import Bitsets, Floats, Indices
from spada.facts.model import Positions
from spada.findings import neighbourhood
from spada.findings.lanes import LANES
from spada.findings.neighbourhood import Pyramid
from spada.patterns.rows import distinct_rows
from spada.patterns.search import Patterns
from spada.rules.sets import LEFT, RIGHT, SCOPE, WITHIN, Cells, Sets
from spada.runtime.kernels import kernel
from spada.runtime.threads import Threads

LOG_ALPHA = math.log(0.05)
# Strata as wide as a doubling of distance average away some of the correlation within them.
_COARSENESS = 1.2


class Autocorrelation:
    """How many times larger than among independent objects the variance of a table's covariance is.

    This is n over the effective sample size of Clifford, Richardson and Hémon (1989). It is found with
    strata of distance and with strata of steps along relations, and the larger counts: on a map of uneven
    density, either kind alone misses smoothness of the other kind.
    """

    def __init__(self, sets: Sets, positions: Positions, threads: Threads) -> None:
        self._sets, self._positions, self._threads = sets, positions, threads
        self._pyramids: dict[int, list[Pyramid]] = {}

    def inflation(self, comparisons: Indices, cells: Cells) -> Floats:
        vocabulary, inflation = self._sets.language.vocabulary, np.ones(len(comparisons))
        for batch in self._sets.batches(comparisons):
            if batch.type not in self._pyramids:
                found = [neighbourhood.by_distance(self._positions(vocabulary.types[batch.type].name))]
                found.append(neighbourhood.by_relations(vocabulary, batch.type, has_map=found[0] is not None))
                self._pyramids[batch.type] = [pyramid for pyramid in found if pyramid is not None]
            n, left, right, _ = cells.take(batch.positions)
            # Each table needs three fields: one that marks its objects, and its two sides, centred.
            sets = batch.comparisons
            fields = np.vstack([sets[:, [SCOPE, WITHIN, chosen]] for chosen in (SCOPE, LEFT, RIGHT)])
            is_centred = np.repeat([0, 1, 1], len(n))
            distinct, which = distinct_rows(np.column_stack([fields, is_centred]))
            means, whole = np.zeros((2, len(distinct)))
            means[which] = np.concatenate([0 * n, left, right]) / np.maximum(np.tile(n, 3), 1)
            whole[which[: len(n)]] = n.astype(float) ** 2
            for pyramid in self._pyramids[batch.type]:
                size, fields = len(vocabulary.types[batch.type]), distinct[:, :3].astype(np.int64)
                measure = partial(_products, pyramid, batch.bitsets, fields, means)
                sums = np.vstack(self._threads.over(-(-len(fields) // LANES), measure, grain=1 + 20_000 // size))
                strata = np.diff(np.column_stack([sums[:, [True, *pyramid.counted]], whole]), axis=1, prepend=0)
                inflation[batch.positions] = np.maximum(
                    inflation[batch.positions], _ratios(strata, which.reshape(3, -1))
                )
        return 1 + _COARSENESS * (inflation - 1)


def _products(pyramid: Pyramid, bitsets: Bitsets, fields: Indices, means: Floats, part: slice) -> Floats:
    part = slice(LANES * part.start, LANES * part.stop)
    return neighbourhood.near_products(pyramid, bitsets, fields[part], means[part])


@kernel
def _ratios(strata: Floats, which: Indices) -> Floats:
    ratios = np.ones(which.shape[1])
    for n in range(len(ratios)):
        pairs, left, right = strata[which[0, n]], strata[which[1, n]], strata[which[2, n]]
        if left[0] * right[0] > 0:
            for stratum in range(1, len(pairs)):
                if pairs[stratum] > 0.5:
                    ratios[n] += left[stratum] * right[stratum] / pairs[stratum] / (left[0] * right[0] / pairs[0])
    return ratios


def log_p(cells: Cells, inflation: Floats | None = None) -> Floats:
    """Return the log of the chance of so many objects on both sides, if the sides were unrelated.

    This is Fisher's exact test. With autocorrelation, it is the t test of the sides' correlation at the
    effective sample size, where that gives more.
    """
    return _log_p(np.column_stack(cells), np.ones(len(cells.n)) if inflation is None else inflation)


@kernel
def _log_p(cells: NDArray[np.int64], inflation: Floats) -> Floats:
    logs = np.zeros(len(cells))
    for row in range(len(cells)):
        n, a, c, both = cells[row].astype(np.float64)
        if both <= max(0.0, a + c - n):
            continue
        # Sum the tail that falls away from the observed table, so that few terms are needed.
        is_high = both * n > a * c
        k = both if is_high else both - 1
        first = math.lgamma(a + 1) + math.lgamma(n - a + 1) + math.lgamma(c + 1) + math.lgamma(n - c + 1)
        first -= math.lgamma(n + 1) + math.lgamma(k + 1) + math.lgamma(a - k + 1) + math.lgamma(c - k + 1)
        first -= math.lgamma(n - a - c + k + 1)
        term = total = 1.0
        while term > 1e-12 * total:
            if is_high:
                term *= (a - k) * (c - k) / ((k + 1) * (n - a - c + k + 1))
            else:
                term *= k * (n - a - c + k) / ((a - k + 1) * (c - k + 1))
            total += term
            k += 1 if is_high else -1
        tail = min(first + math.log(total), 0.0)
        logs[row] = tail if is_high else math.log(max(1 - math.exp(tail), 1e-300))
        k = both - 0.5
        if inflation[row] > 1 and k * n > a * c:
            ratio = k * math.log(k * n / (a * c)) + (n - a - c + k) * math.log(
                (n - a - c + k) * n / ((n - a) * (n - c))
            )
            ratio += (a - k) * math.log((a - k) * n / (a * (n - c))) + (c - k) * math.log((c - k) * n / (c * (n - a)))
            # On a lopsided table, the correlation overstates the evidence, and the likelihood ratio does not.
            squared = min(2 * max(ratio, 0.0) / n, (k * n - a * c) ** 2 / (a * (n - a) * c * (n - c)))
            # Wallace's normal equivalent of Student's t.
            half_square = -max(n / inflation[row] - 1.5, 0.0) * math.log1p(-squared) / 2
            if half_square < 600:
                normal = math.log(math.erfc(math.sqrt(half_square)) / 2)
            else:
                normal = -half_square - math.log(4 * math.pi * half_square) / 2
            logs[row] = max(logs[row], normal)
    return logs


def rule_layers(patterns: Patterns, consequent: int) -> Counter[tuple[int, int]]:
    """Return the number of rules that could have been tested, at each level and number of literals."""
    layers: Counter[tuple[int, int]] = Counter()
    for figures in patterns.figures:
        for (edges, values), size in figures.space.items():
            narrowings = min(edges, patterns.language.variables - 1) if figures.level.number > 1 else 0
            movable = edges + values + narrowings
            splits = sum(math.comb(movable, k) for k in range(1, min(consequent, movable) + 1))
            # An empty antecedent tests nothing, and with one variable, a rule and its converse are one test.
            tests = min(splits, 2**movable - 2 if edges else 2 ** max(movable - 1, 0) - 1)
            layers[figures.level.number, edges + values] += size * tests
    return layers


def log_factors(layers: Counter[tuple[int, int]]) -> Floats:
    """Return the log of the factor on a p-value, for each level and number of literals (Webb 2008).

    Each such layer has an equal share of the 5%, divided among all the tests that it could have held.
    """
    factors = np.zeros(np.max(list(layers), axis=0) + 1)
    for layer, tests in (layers := +layers).items():
        factors[layer] = math.log(tests * len(layers))
    return factors
