"""Made-up layers of any size, in the metres of EPSG:3067."""

from pathlib import Path

import geopandas
import numpy as np
import scipy.ndimage
import shapely

CORNER = np.array([350_000, 6_650_000])


def side(zones: int) -> float:
    return 300 * zones**0.5


def zones(count: int, *, vertices: int = 0) -> np.ndarray:
    """Voronoi cells of nine hectares on average. Their edges bend at about so many `vertices`."""
    frame = shapely.box(*CORNER, *CORNER + side(count))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points(count, count)), extend_to=frame))
    outer = ~shapely.contains(frame, cells)
    cells[outer] = shapely.intersection(cells[outer], frame)
    if vertices:
        cells = shapely.set_precision(shapely.segmentize(cells, 1200 / vertices), 0.001, mode="pointwise")
        cells = shapely.transform(cells, lambda xy: xy + 8 * np.sin(xy[:, ::-1] / 25))
    return shapely.make_valid(cells, method="structure")


def points(count: int, zones: int, seed: int = 0) -> np.ndarray:
    return shapely.points(CORNER + np.random.default_rng(seed).uniform(0, side(zones), (count, 2)))


def lines(count: int, zones: int, seed: int = 1) -> np.ndarray:
    steps = np.random.default_rng(seed).normal(40, 60, (count, 15, 2))
    return shapely.linestrings(shapely.get_coordinates(points(count, zones, seed))[:, None] + steps.cumsum(axis=1))


def blobs(count: int, zones: int, seed: int = 2) -> np.ndarray:
    return shapely.buffer(points(count, zones, seed), np.random.default_rng(seed).uniform(20, 400, count))


def squares(count: int) -> np.ndarray:
    x, y = 300 * np.array(np.divmod(np.arange(count), round(count**0.5))) + CORNER[:, None]
    return shapely.box(x, y, x + 300, y + 300)


def write_census(shapes: np.ndarray, folder: Path, seed: int = 0, *, is_shuffled: bool = True) -> str:
    """Write zones.gpkg, and return a study of it that lacks only its task.

    There are eight smooth attributes, of which two are linked. Shuffled ids are the hard case for a processor's
    caches. Otherwise they run along strips of the map, which suits the baselines best.
    """
    chance, cells = np.random.default_rng(seed), round(len(shapes) ** 0.5) + 2
    shapes = chance.permutation(shapes)
    x, y = ((shapely.get_coordinates(shapely.centroid(shapes)) - CORNER) // 300).astype(int).T
    fields = scipy.ndimage.gaussian_filter(chance.normal(size=(8, cells, cells)), (0, 1.5, 1.5))[:, x, y]
    fields += chance.normal(0, fields.std() / 4, fields.shape)
    fields[1] = fields[0] + fields[1] / 2
    columns = {f"a{n}": field.round(5) for n, field in enumerate(fields)}
    places = {"region": [f"r{n}" for n in 2 * (2 * x // cells) + 2 * y // cells]}
    places["district"] = [f"d{n}" for n in 4 * (4 * x // cells) + 4 * y // cells]
    places["ward"] = [f"w{n}" for n in 8 * (8 * x // cells) + 8 * y // cells]
    ranks = chance.permutation(len(shapes)) if is_shuffled else np.argsort(np.lexsort((y, x // 8)))
    codes = [f"z{n:07}" for n in ranks]
    geopandas.GeoDataFrame({"code": codes} | places | columns, geometry=shapes, crs=3067).to_file(folder / "zones.gpkg")
    lines = ['layer zone from "zones.gpkg" id code', "relation adjacent_to(zone, zone) = adjacent"]
    return "\n".join([*lines, *(f"attribute {name}(zone) = {name} in 3 quantiles" for name in columns), ""])
