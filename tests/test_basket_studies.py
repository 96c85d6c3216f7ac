"""Baskets and events in a study."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

import spada

ZONES = 60
HEAD = 'layer zone from "zones.gpkg" id code\nlayer shop from "shops.gpkg"\n'


@pytest.fixture
def shops(folder):
    """Points in a row of zones, of which the last ten are empty. They are saved as a layer and as a table."""
    chance, x = np.random.default_rng(0), 500_000 + 100 * np.arange(ZONES)
    zones = shapely.box(x, 6_700_000, x + 100, 6_700_100)
    codes = np.array([f"z{n:02}" for n in range(ZONES)])
    geopandas.GeoDataFrame({"code": codes}, geometry=zones, crs=3067).to_file(folder.path / "zones.gpkg")
    owner, kind = chance.integers(0, ZONES - 10, 220), chance.choice(["bar", "cafe", "shoes", "it's"], 220)
    table = pd.DataFrame({"zone": codes[owner], "kind": kind})
    table["trade"] = np.where(np.isin(kind, ["bar", "cafe"]), "drink", "goods")
    table["opened"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(chance.integers(0, 40, 220), "D")).astype(str)
    table.to_csv(folder.path / "shops.csv", index=False)
    points = shapely.points(x[owner] + 50, 6_700_050)
    geopandas.GeoDataFrame(table, geometry=points, crs=3067).to_file(folder.path / "shops.gpkg")
    return table


SOURCES = [", contains shop", ' in "shops.csv" on zone']


@pytest.mark.parametrize("engine", ["bitset", "prolog"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_studys_itemsets_are_those_of_the_same_baskets_as_lists(folder, shops, source, engine):
    task = "mine itemsets about zone\nlevel 1 support 10%\nlevel 2 support 10%"
    patterns = folder.mine(f"{HEAD}attribute has(zone) = each trade > kind{source}\n{task}", engine=engine).patterns
    for level, column in ((1, "trade"), (2, "kind")):
        baskets = [*shops.groupby("zone")[column].agg(list)]
        baskets += [["nothing"] if level == 1 else []] * (ZONES - len(baskets))
        own = patterns[patterns.level == level]
        items = own.pattern.str.replace("'it\\'s'", "it's").str.findall(r"has\(X, ([^)]*)\)").map(frozenset)
        assert dict(zip(items, own["count"], strict=True)) == dict(iter(spada.itemsets(baskets, 0.1)))


def test_an_empty_basket_is_not_missing_and_items_of_one_kind_are_judged(folder, shops):
    task = "mine itemsets about zone\nlevel 1 support 10% confidence 50%\nlevel 2 support 10% confidence 50%"
    rules = folder.mine(f"{HEAD}attribute has(zone) = each trade > kind, contains shop\n{task}").rules
    assert set(rules.level) == {1, 2} and (rules.table_n == ZONES).all()
    assert not rules.reason.str.contains("autocorrelation|construction").any()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("attribute has(zone) = each kin, contains shop\nmine itemsets about zone", "Did you mean 'kind'?"),
        ("attribute has(zone) = each kind, contains shop in 3 quantiles", "items are categories"),
        ("mine itemsets about zone\nmax variables 2", "itemsets have one variable"),
    ],
)
def test_faults_are_named(folder, shops, lines, message):
    assert message in folder.error(HEAD + lines)
