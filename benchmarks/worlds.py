"""Made-up maps whose true links are known: none, or one that is planted."""

from dataclasses import dataclass
from pathlib import Path

import geopandas
import numpy as np
import scipy.sparse
import shapely

SIDE = 45
NAMES = list("abcdef")


@dataclass(frozen=True)
class Kind:
    """`smoothness` is the standard deviation of a Gaussian blur, in zones."""

    map: str = "grid"  # or "uneven", or "graph" for a grid given only as Prolog facts
    smoothness: float = 3
    along: str = "distance"  # or "steps": on an uneven map, small zones then vary over short distances
    gaps: str = ""  # "scattered" or "clustered"; all attributes share them
    roads: bool = False
    levels: int = 1
    variables: int = 2
    planted: str = ""  # "direct", "neighbour" or "road"

    def __str__(self) -> str:
        parts = [self.map, f"smoothness {self.smoothness:g}" + (" in steps" if self.along == "steps" else "")]
        parts += [f"{self.gaps} gaps"] * bool(self.gaps) + ["roads"] * self.roads + ["2 levels"] * (self.levels > 1)
        return ", ".join(parts + ["3 variables"] * (self.variables > 2))


def zones_of(kind: Kind, chance: np.random.Generator) -> np.ndarray:
    if kind.map != "uneven":
        x, y = np.divmod(np.arange(SIDE * SIDE), SIDE)
        return shapely.box(x, y, x + 1, y + 1)
    # Towns of small zones in a sparse countryside, and a few parks that swallow the zones inside them.
    towns = chance.uniform(5, SIDE - 5, (8, 2))
    points = towns[chance.integers(8, size=1800)] + chance.normal(size=(1800, 2)) * chance.uniform(0.3, 2, (1800, 1))
    points = np.vstack([points, chance.uniform(0, SIDE, (500, 2))])
    points = points[((points > 0) & (points < SIDE)).all(axis=1)]
    zones = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), ordered=True))
    parks = points[chance.choice(len(points), 25)]
    distances = np.linalg.norm(points[:, None] - parks, axis=2)
    park = np.where((distances <= np.sort(distances, axis=0)[14]).any(axis=1), distances.argmin(axis=1), -1)
    merged = [shapely.union_all(zones[park == n]) for n in np.unique(park[park >= 0])]
    return shapely.intersection(np.concatenate([zones[park < 0], merged]), shapely.box(0, 0, SIDE, SIDE))


def standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)


def write_world(kind: Kind, seed: int, folder: Path, task: str = "") -> Path:
    """`task` takes the place of mining rules. The columns t1 to t6 are a series whose slope is that of b."""
    chance = np.random.default_rng(seed)
    zones = zones_of(kind, chance)
    centres = shapely.get_coordinates(shapely.centroid(zones))
    pairs = shapely.STRtree(zones).query(zones, "intersects")
    touching = scipy.sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)))

    def smooth(count: int, smoothness: float) -> np.ndarray:
        values = chance.normal(size=(len(zones), count))
        if smoothness and kind.along == "steps":
            for _ in range(round(1.5 * smoothness**2)):
                values = touching @ values / touching.sum(axis=1)[:, None]
        elif smoothness:  # A sum of random waves is a Gaussian field with that blur.
            waves = chance.normal(size=(count, 2, 300)) / (smoothness * np.sqrt(2))
            values = np.cos(centres @ waves + chance.uniform(0, 2 * np.pi, (count, 1, 300))).sum(axis=2).T
        return standard(values)

    values = smooth(len(NAMES), kind.smoothness)
    starts, angles = chance.uniform(0, SIDE, (120, 2)), chance.uniform(0, np.pi, 120)
    reach = chance.uniform(2, 9, (120, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    roads = shapely.linestrings(np.stack([starts - reach, starts + reach], axis=1))
    classes = chance.choice(["motorway", "lane"], len(roads), p=[0.35, 0.65])
    if kind.planted:
        cause = values[:, 0]
        if kind.planted == "neighbour":
            cause = (touching @ cause - cause) / (touching.sum(axis=1) - 1)
        if kind.planted == "road":
            cause = shapely.intersects(zones, shapely.union_all(roads[classes == "motorway"])).astype(float)
        values[:, 1] = 0.75 * standard(cause) + np.sqrt(1 - 0.75**2) * values[:, 1]
    if kind.gaps:
        holes = smooth(1, 3 if kind.gaps == "clustered" else 0)[:, 0]
        values[holes > np.quantile(holes, 0.7)] = np.nan

    ids = [f"z{n:04}" for n in chance.permutation(len(zones))]
    lines = [f"attribute {name}(zone){'' if kind.map == 'graph' else f' = {name}'} in 3 quantiles" for name in NAMES]
    if kind.map == "graph":
        facts = [f"is_a({id}, zone)." for id in ids] + [f"next_to({ids[a]}, {ids[b]})." for a, b in pairs.T if a != b]
        facts += [f"{NAMES[k]}({ids[n]}, {values[n, k]:.9f})." for n, k in np.argwhere(~np.isnan(values))]
        (folder / "world.pl").write_text("\n".join(facts))
        lines += ['background "world.pl"', "type zone", "relation next_to(zone, zone)"]
    else:
        seats = centres[chance.choice(len(centres), 5)]
        districts = np.linalg.norm(centres[:, None] - seats, axis=2).argmin(axis=1)
        columns = {"code": ids, "district": [f"d{n}" for n in districts], **dict(zip(NAMES, values.T, strict=True))}
        if "trend" in task:
            columns |= {f"t{n}": n * values[:, 1] + noise for n, noise in enumerate(smooth(6, kind.smoothness).T, 1)}
            lines.remove("attribute b(zone) = b in 3 quantiles")
        geopandas.GeoDataFrame(columns, geometry=zones, crs=3067).to_file(folder / "zones.fgb")
        lines += ['layer zone from "zones.fgb" id code', "relation next_to(zone, zone) = adjacent"]
        lines += ["hierarchy zone: district"] * (kind.levels > 1)
    if kind.roads:
        columns = {"class": classes, "toll": chance.choice(["yes", "no"], len(roads))}
        geopandas.GeoDataFrame(columns, geometry=roads, crs=3067).to_file(folder / "roads.fgb")
        lines += ['layer road from "roads.fgb"', "hierarchy road: class", "attribute toll(road) = toll"]
        lines += ["relation crosses(zone, road) = intersects"]
    # Low thresholds give chance the most rules to work with.
    lines += [f"mine {'subgroups' if task else 'rules'} about zone", task, f"max variables {kind.variables}"]
    lines += [f"level {n + 1} support 5% confidence 40%" for n in range(kind.levels)]
    (folder / "study.spada").write_text("\n".join(lines))
    return folder / "study.spada"
