"""What GDAL does to GeoJSON without a word: it skips mistyped features, makes up ids, and rewrites text like dates."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import pyarrow as pa
import shapely

from spada.errors import Place, SpadaError, some
from spada.geometry.shapes import Geometries
from spada.sources.archives import Unpacked


def _features(content: bytes, layer: str | None = None) -> list[Any]:
    """Return the features of a collection, a topology or a file with one on each line, without their coordinates."""

    def outline(text: bytes) -> Any:
        return json.loads(text, object_hook=lambda one: one | {"coordinates": None} if "coordinates" in one else one)

    with suppress(ValueError, AttributeError, LookupError):  # GDAL also reads files that are not strict JSON.
        whole = outline(content)
        if whole.get("type") == "Topology":
            objects = whole["objects"]
            return (
                objects[layer]["geometries"]
                if layer in objects
                else [o for o in objects.values() if "geometries" not in o]
            )
        return whole.get("features") or [whole] * (whole["type"] == "Feature")
    with suppress(ValueError):
        return [outline(line) for line in content.replace(b"\x1e", b"").splitlines() if line.strip()]
    return []


def refuse_losses(found: Unpacked, place: Place, geometries: Geometries) -> None:
    content, read = found.path.read_bytes(), len(geometries)
    if shapely.is_missing(geometries).any() and (text := re.search(rb'"coordinates"\s*:[\s[]*\[\s*"', content)):
        line = content.count(b"\n", 0, text.end()) + 1
        raise SpadaError("these coordinates are text, not numbers", Place(found.name, line), "Take away their quotes.")
    if content.count(b'"geometry"') > read and len(listed := _features(content)) > read:
        wrong = [n for n, one in enumerate(listed, 1) if not (isinstance(one, dict) and one.get("type") == "Feature")]
        raise SpadaError(f'in {found.name}, these features lack "type": "Feature": {some(wrong)}', place)


def with_dates_as_written(table: pa.Table, found: Unpacked, layer: str | None) -> pa.Table:
    """GDAL can be told to leave text alone in a collection, but not in a topology or a sequence of features."""
    dated = [n for n, field in enumerate(table.schema) if pa.types.is_temporal(field.type)]
    features = _features(found.path.read_bytes(), layer) if dated else []
    for number in dated:
        name = table.column_names[number]
        texts = [(feature.get("properties") or {}).get(name) for feature in features if isinstance(feature, dict)]
        if len(texts) == len(table) and all(isinstance(text, str | None) for text in texts):
            table = table.set_column(number, name, pa.array(texts, pa.string()))
    return table


def _ids(found: Unpacked) -> list[Any]:
    return [feature.get("id") for feature in _features(found.path.read_bytes()) if isinstance(feature, dict)]


def are_feature_ids(found: Unpacked, fids: list[int]) -> bool:
    return Counter(map(str, _ids(found))) == Counter(map(str, fids))


def has_feature_ids(found: Unpacked, place: Place, fids: list[int]) -> bool:
    """Say whether the numbers that GDAL gave the features are their own. If only some are, that is an error."""
    ids = _ids(found)
    if all(id is None for id in ids):
        return False
    if lacking := [number for number, id in enumerate(ids, 1) if id is None]:
        raise SpadaError(f"{found.name} has no 'id' for feature {some(lacking)}", place)
    if altered := Counter(map(str, ids)) - Counter(map(str, fids)):
        raise SpadaError(f"{found.name} has more than one feature with the id {some(altered)}", place)
    return True


def syntax_fault(found: Unpacked) -> SpadaError | None:
    try:
        json.loads(found.path.read_bytes().decode("utf-8-sig"))
    except json.JSONDecodeError as error:
        is_short = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        message = "the file ends too soon" if is_short else f"this is not JSON: {error.msg.lower()}"
        hint = "It was cut short. Download or export it again." * is_short
        return SpadaError(message, Place(found.name, error.lineno, error.colno), hint)
    except UnicodeDecodeError:
        return SpadaError("GeoJSON must be in UTF-8, and this file is not", Place(found.name), "Save it as UTF-8.")
    return None
