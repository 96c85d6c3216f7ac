"""The spatial tests that a study can name, and what follows from their definitions alone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from spada.errors import Place, SpadaError
from spada.study import broad

TOLERANCE = 0.1  # Metres. Degrees written to six decimals are about this far off.

_MUTUAL = ("intersects", "adjacent", "shares_edge", "touches", "overlaps", "crosses", "equals", "disjoint")
TOPOLOGY = (*_MUTUAL, "contains", "inside", "covers", "covered_by")
_COMPASS = ("north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west")
BEARINGS = {name: 45.0 * number for number, name in enumerate(_COMPASS)}


@dataclass(frozen=True)
class SpatialTest:
    """`amount` is metres, or a number of nearest objects or of sectors.

    `text` is a DE-9IM pattern, or for "broad", the name of a relation between broad boundaries.
    """

    name: str
    amount: float = 0.0
    text: str = ""

    def __str__(self) -> str:
        if self.name in BEARINGS:
            return f"{self.name} in {self.amount:g} sectors"
        distance = f"{self.name} {self.amount:,.15g} m"
        forms = {"within": distance, "beyond": distance, "nearest": f"{self.amount:.0f} nearest"}
        forms |= {"relate": f'relate "{self.text}"', "broad": f"{self.text}, by broad boundaries"}
        return forms.get(self.name, self.name)

    @property
    def is_symmetric(self) -> bool:
        if self.name == "relate":
            return self.text == broad.transposed(self.text)
        if self.name == "broad":
            return self.text == broad.converse(self.text)
        return self.name in (*_MUTUAL, "within", "beyond")

    @property
    def is_bounded(self) -> bool:
        """Whether it holds only for objects that are near each other."""
        if self.name == "relate":
            return any(self.text[cell] in "T012" for cell in (0, 1, 3, 4))
        return self.name not in (*BEARINGS, "beyond", "disjoint") and self.text != "disjoint"


def check_bounded(tests: Iterable[SpatialTest], place: Place) -> None:
    if not any(test.is_bounded for test in tests):
        hint = "Add a test that bounds it, such as 'and within 5 km', 'and adjacent' or 'and 3 nearest'."
        raise SpadaError(f"'{' and '.join(map(str, tests))}' holds at any distance", place, hint)
