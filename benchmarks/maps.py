"""Made-up layers of any size, in the metres of EPSG:3067."""

import numpy as np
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
