"""Measures and tests of 2x2 tables, against SciPy, mlxtend and the slow formula for effective size."""

import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
import scipy.stats
from mlxtend.frequent_patterns import association_rules

from spada.arrays import pack
from spada.findings import neighbourhood, significance
from spada.findings.choice import most_marginal
from spada.rules.measures import measures
from spada.rules.sets import Cells

NULL_INVARIANT = ["all_confidence", "max_confidence", "jaccard", "cosine", "kulczynski", "imbalance_ratio"]


def cells_of(*tables):
    both, left, right, neither = np.array(tables).T
    return Cells(both + left + right + neither, both + left, both + right, both)


def measured(*table, inflation=1.0):
    return {name: values[0] for name, values in measures(cells_of(table), np.array([inflation])).items()}


@pytest.mark.parametrize("seed", range(10))
def test_measures_equal_those_of_mlxtend_and_scipy(seed):
    both, left, right, neither = table = np.random.default_rng(seed).integers(1, 300, 4)
    ours, n = measured(*table), table.sum()
    supports = np.array([both + left, both + right, both]) / n
    itemsets = pd.DataFrame({"support": supports, "itemsets": map(frozenset, ["a", "c", "ac"])})
    theirs = association_rules(itemsets, n, min_threshold=0).set_index("antecedents")
    forward = theirs.loc[[frozenset("a")]].iloc[0]
    for name in ("lift", "leverage", "conviction", "jaccard", "kulczynski"):
        assert ours[name] == pytest.approx(forward[name])
    assert [ours["all_confidence"], ours["max_confidence"]] == pytest.approx(sorted(theirs.confidence))
    assert ours["cosine"] == pytest.approx(scipy.stats.gmean(theirs.confidence))
    assert ours["chi_squared"] == pytest.approx(scipy.stats.chi2_contingency(table.reshape(2, 2), False).statistic)
    assert ours["odds_ratio"] == pytest.approx(scipy.stats.fisher_exact(table.reshape(2, 2)).statistic)
    assert ours["imbalance_ratio"] == pytest.approx(abs(left - right) / (n - neither))


def test_null_objects_change_only_the_measures_that_are_not_null_invariant():
    few, many = measured(30, 10, 20, 5), measured(30, 10, 20, 50_000)
    assert [name for name in few if few[name] == many[name]] == NULL_INVARIANT


def test_edge_cases_have_their_documented_values():
    certain, universal = measured(4, 0, 2, 4), measured(4, 0, 6, 0)
    assert certain["conviction"] == certain["odds_ratio"] == np.inf
    assert np.isnan([universal["conviction"], universal["odds_ratio"]]).all()
    assert [universal[name] for name in ("lift", "lift_low", "lift_high", "chi_squared")] == pytest.approx([1, 1, 1, 0])


def test_lift_interval_covers_the_true_lift_95_times_in_100():
    samples = np.random.default_rng(0).multinomial(600, [0.2, 0.1, 0.2, 0.5], 4000)
    found, truth = measures(cells_of(*samples), np.ones(4000)), 0.2 / (0.3 * 0.4)
    assert np.mean((found["lift_low"] < truth) & (truth < found["lift_high"])) == pytest.approx(0.95, abs=0.012)


def test_exact_test_equals_fishers():
    chance = np.random.default_rng(0)
    cells = cells_of(*chance.integers(0, 8, (300, 4)) + np.array([1, 0, 0, 0]), *chance.integers(0, 3000, (100, 4)))
    expected = scipy.stats.hypergeom.logsf(cells.both - 1, cells.n, cells.antecedent, cells.consequent)
    assert significance.log_p(cells) == pytest.approx(expected, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("inflation", [8.0, 40.0])
def test_inflation_gives_the_t_test_of_a_smaller_sample(inflation):
    squared = scipy.stats.chi2_contingency([[700, 200], [200, 700]]).statistic / 1800
    freedom = 1800 / inflation - 1
    (found,) = significance.log_p(cells_of((700, 200, 200, 700)), np.array([inflation]))
    assert found == pytest.approx(scipy.stats.t.logsf(np.sqrt(freedom * squared / (1 - squared)), freedom), rel=0.01)


def near_matrices(pyramid, size):
    """Who is near whom at each scale, spelt out."""
    clusters = pyramid.places
    yield np.eye(size)
    for _ in pyramid.counted:
        adjacent = np.eye(len(pyramid.parents) + 1, dtype=bool)
        adjacent[np.repeat(np.arange(len(pyramid.parents)), np.diff(pyramid.starts)), pyramid.partners] = True
        adjacent[-1, -1] = False
        yield (adjacent | adjacent.T)[np.ix_(clusters, clusters)] | np.eye(size, dtype=bool)
        clusters = np.append(pyramid.parents, -1)[clusters]


def test_products_over_clusters_equal_sums_over_all_pairs():
    chance = np.random.default_rng(0)
    positions = chance.normal(size=(300, 3)) ** 3
    positions[:5] = np.nan
    masks, fields, means = chance.random((9, 300)) < 0.7, chance.integers(9, size=(40, 3)), chance.random(40)
    pyramid = neighbourhood.by_distance(positions)
    values = (masks[fields[:, 0]] & masks[fields[:, 1]]) * (masks[fields[:, 2]] - means[:, None])
    matrices = list(near_matrices(pyramid, 300))
    expected = np.array([np.einsum("fi,ij,fj->f", values, near, values) for near in matrices]).T
    assert neighbourhood.near_products(pyramid, pack(masks), fields, means) == pytest.approx(expected, abs=0.02)
    assert (np.diff(np.array(matrices, int), axis=0) >= 0).all(), "the strata must be nested"


@pytest.mark.parametrize("smoothness", [0, 1, 2, 3])
def test_inflation_is_close_to_that_of_one_stratum_for_each_distance(smoothness):
    chance, side = np.random.default_rng(1), 45
    positions = np.column_stack([*np.divmod(np.arange(side**2), side), np.zeros(side**2)]).astype(float)
    distances = np.round(np.linalg.norm(positions[:, None] - positions, axis=2)).astype(int).ravel()
    pyramid, ratios = neighbourhood.by_distance(positions), []
    for _ in range(8):
        sides = scipy.ndimage.gaussian_filter(chance.normal(size=(2, side, side)), (0, smoothness, smoothness))
        masks = np.vstack([np.ones(side**2, bool), sides.reshape(2, -1) > np.quantile(sides, 2 / 3)])
        means = np.array([0, *masks[1:].mean(axis=1)])
        pairs, left, right = (np.bincount(distances, np.outer(x, x).ravel()) for x in masks - means[:, None])
        slow = (left * right / pairs).sum() / (left[0] * right[0] / pairs[0])
        sums = neighbourhood.near_products(pyramid, pack(masks), np.array([[0, 0, n] for n in range(3)]), means)
        strata = np.diff(np.column_stack([sums, [side**4, 0, 0]]), axis=1, prepend=0)
        (fast,) = significance._ratios(strata, np.arange(3)[:, None])
        ratios.append((1 + significance._COARSENESS * (fast - 1)) / slow)
    assert 0.97 < np.mean(ratios) < 1.15


def test_choice_passes_over_a_strong_near_copy():
    similarity = np.array([[1, 0.9, 0, 1], [0.9, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]])
    assert most_marginal(np.array([10, 9, 2, 8]), similarity.__getitem__, 20).tolist() == [0, 2, 1]
