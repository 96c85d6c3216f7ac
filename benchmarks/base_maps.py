"""The maps on which the calibration builds its worlds: real ones with their real columns, and a made-up grid."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import scipy.sparse
import shapely

from benchmarks.common import ROOT

REAL = ("counties", "trafford", "sacramento", "manchester")


@dataclass(frozen=True, eq=False)
class BaseMap:
    """Zones in metres, with some real `columns`, their `population`, and the `districts` that they lie in."""

    zones: geopandas.GeoSeries
    columns: pd.DataFrame
    population: np.ndarray
    districts: np.ndarray

    def __len__(self) -> int:
        return len(self.zones)

    @cached_property
    def centres(self) -> np.ndarray:
        return shapely.get_coordinates(self.zones.centroid)

    @cached_property
    def spacing(self) -> float:
        """The side of a zone of the mean area."""
        return float(np.sqrt(self.zones.area.mean()))

    @cached_property
    def neighbours(self) -> scipy.sparse.csr_array:
        """The matrix that gives each zone the mean of its neighbours' values."""
        one, other = self.zones.sindex.query(self.zones, "intersects")
        one, other = one[one != other], other[one != other]
        return scipy.sparse.csr_array((1 / np.bincount(one)[one], (one, other)), shape=(len(self), len(self)))

    def column(self, chance: np.random.Generator) -> np.ndarray:
        return standard(self.columns.iloc[:, chance.integers(self.columns.shape[1])].to_numpy(float))

    def smooth(self, chance: np.random.Generator, smoothness: float) -> np.ndarray:
        """Return a Gaussian field. `smoothness` is the standard deviation of its blur, in zones of the mean size."""
        if not smoothness:
            return chance.normal(size=len(self))
        waves = chance.normal(size=(2, 300)) / (smoothness * self.spacing * np.sqrt(2))
        return standard(np.cos(self.centres @ waves + chance.uniform(0, 2 * np.pi, 300)).sum(axis=1))

    def some_field(self, chance: np.random.Generator) -> np.ndarray:
        """Return a field of some smoothness, by distance or from neighbour to neighbour, with some noise on it."""
        values = self.smooth(chance, chance.choice([0, 1.5, 3, 6]))
        if chance.random() < 0.3:
            values = chance.normal(size=len(self))
            for _ in range(chance.choice([2, 12])):
                values = (values + 3 * self.neighbours @ values) / 4
        return standard(standard(values) + chance.choice([0, 0.3, 1]) * chance.normal(size=len(self)))

    def points(self, chance: np.random.Generator, count: int) -> np.ndarray:
        """Return points spread evenly over the zones."""
        x0, y0, x1, y1 = self.zones.total_bounds
        points = shapely.points(chance.uniform([x0, y0], [x1, y1], (20 * count, 2)))
        return points[np.unique(self.zones.sindex.query(points, "intersects")[0])[:count]]

    def lines(self, chance: np.random.Generator) -> np.ndarray:
        """Return straight lines at random, which cross about a quarter of the zones."""
        starts = shapely.get_coordinates(self.points(chance, max(8, len(self) // 50)))
        return shapely.linestrings(
            np.stack([starts, starts + chance.normal(0, 8 * self.spacing, starts.shape)], axis=1)
        )

    def layer(self, geometries: object = None, **columns: object) -> geopandas.GeoDataFrame:
        geometries = self.zones.values if geometries is None else geometries
        codes = [f"n{n:05}" for n in range(len(geometries))]
        return geopandas.GeoDataFrame({"code": codes, **columns}, geometry=geometries, crs=self.zones.crs)


def standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)


@cache
def base_map(name: str, data: Path | None = None) -> BaseMap:
    """The grid and the two shipped maps need no `data`."""
    if name == "grid":
        x, y = 1000.0 * np.array(np.divmod(np.arange(1600), 40))
        zones = geopandas.GeoSeries(shapely.box(x + 4e5, y + 68e5, x + 401e3, y + 6801e3), crs=3067)
        blank, chance = BaseMap(zones, pd.DataFrame(), x, x), np.random.default_rng(0)
        fields = {s: blank.smooth(chance, s) + 0.5 * chance.normal(size=1600) for s in (1, 2, 3, 5)}
        districts = (x // 8000 * 10 + y // 4000).astype(int)
        return BaseMap(zones, pd.DataFrame(fields), np.exp(7 + 1.2 * fields[2]).round() + 20, districts)
    table, columns, population, districts = _READERS[name](data)
    table = table[~table.is_empty & columns.notna().all(axis=1) & (population > 0)]
    zones, kept = table.make_valid().reset_index(drop=True), table.index
    return BaseMap(zones, columns.loc[kept], population[kept].to_numpy(float), pd.factorize(districts[kept])[0])


def _counties(data: Path) -> tuple:
    table = geopandas.read_file(data / "us_counties/counties.gpkg").assign(CountyId=lambda f: f.id.astype(int))
    table = table.merge(pd.read_csv(data / "us_counties/acs2017_county_data.csv"), on="CountyId")
    table = table[~table.State.isin(["Alaska", "Hawaii", "Puerto Rico"])].to_crs(5070)
    names = ["Income", "Poverty", "MeanCommute", "Unemployment", "Black", "Hispanic", "Walk", "TotalPop"]
    return table, table[names], table.TotalPop / 30, table.State


def _trafford(_: Path) -> tuple:
    folder = ROOT / "examples/trafford"
    table = geopandas.read_file(folder / "areas.geojson").to_crs(27700)
    for name in ("census.csv", "wards.csv"):
        table = table.merge(pd.read_csv(folder / name).rename(columns={"oa21cd": "area_code"}), on="area_code")
    parts = ["travel_home", "travel_tram", "travel_bus", "cars_0", "dwelling_detached", "tenure_social_other"]
    rates = pd.DataFrame({part: table[part] / table[f"{part.partition('_')[0]}_total"] for part in parts})
    return table, rates, table.travel_total, table.wd22cd


def _sacramento(_: Path) -> tuple:
    folder = ROOT / "examples/sacramento"
    census = pd.read_csv(folder / "census.csv", dtype={"geoid": str})
    table = geopandas.read_file(folder / "tracts.gpkg")[["geoid", "geometry"]].merge(census, on="geoid").to_crs(3310)
    rates = {
        "commute": table.commute_30_plus / table.commuters,
        "poverty": table.in_poverty / table.poverty_universe,
        "elderly": table.over_65 / table.population,
        "income": table.household_income,
    }
    return table, pd.DataFrame(rates), table.population / 10, table.geoid.str[:8]


def _manchester(data: Path) -> tuple:
    folder = data / "manchester_collisions"
    table = geopandas.read_file(folder / "gm_lsoa_generalised.geojson").to_crs(27700)
    wards = pd.read_csv(folder / "lsoa_to_ward_best-fit_lookup.csv").set_index("lsoa21cd").wd22cd
    rows = pd.read_csv(folder / "STATS19_road_casualties_2019-Jun2024.csv")
    points = geopandas.points_from_xy(rows.lon, rows.lat, crs=4326).to_crs(27700)
    casualty, area = table.sindex.query(points, "intersects")
    kinds = {"all": True, "walking": rows["mode"] == "Pedestrian", "dark": rows.light_conditions != "Daylight"}
    counts = pd.DataFrame(
        {name: np.bincount(area, np.broadcast_to(own, len(rows))[casualty], len(table)) for name, own in kinds.items()}
    )
    return table, counts, 20 * counts["all"] + 20, table.area_code.map(wards)


_READERS = {"counties": _counties, "trafford": _trafford, "sacramento": _sacramento, "manchester": _manchester}
