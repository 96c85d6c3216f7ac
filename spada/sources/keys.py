"""Keys as offices and spreadsheets write them, and the part of a key that is an id."""

from __future__ import annotations

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from spada.study.files import KeyPart

_DIVIDERS = (" : ", " - ", ":", " ", "_", "-", "/", ".", ",")
_SAMPLE = 2000


def plain_spaces(texts: pa.Array) -> pa.Array:
    """Return the texts with one ordinary space for each run of any kind, and without those that have no width."""
    return pc.replace_substring_regex(pc.replace_substring_regex(texts, r"[\x{200b}\x{feff}]", ""), r"[\s\pZ]+", " ")


def bare_ids(ids: pa.Array) -> pa.Array:
    """Return ids with plain spaces, and numbers without idle zeros, a guard against spreadsheets, or a US prefix.

    >>> bare_ids(pa.array(["01001", "1001.0", '="01001"', "0500000US01001", "E01001", "10.10", "1.000"])).to_pylist()
    ['1001', '1001', '1001', '1001', 'E01001', '10.1', '1.000']
    """
    ids = pc.replace_substring_regex(ids, r"^(?:'|=\"?|\d{3}[0-9A-Z]{4}US)?0*(\d+?)([.,]0{1,2})?\"?$", r"\1")
    if pc.any(pc.match_substring_regex(ids, r"[^\w-]")).as_py():
        ids = pc.replace_substring_regex(plain_spaces(ids), r"^0*(\d+?)[.,](\d*[1-9])0*$", r"\1.\2")
        # In 1.000, the point may separate thousands.
        ids = pc.replace_substring_regex(ids, r"^0*(?:([1-9]\d{3,})[.,]0+|(\d+?)[.,]0{4,})$", r"\1\2")
    return ids


def part_of(keys: pa.Array, parts: Iterable[KeyPart]) -> pa.Array:
    """Return what the steps leave of each key. A key that lacks the text to cut at stays whole.

    >>> part_of(pa.array(["E01 : Town", "E02"]), [KeyPart((("before", ":"),))]).to_pylist()
    ['E01', 'E02']
    """
    for word, what in (step for part in parts for step in part.steps):
        if isinstance(what, int):
            keys = pc.utf8_slice_codeunits(keys, *((0, what) if word == "first" else (-what,)))
        else:
            text = r"[\s\pZ]+".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", piece) for piece in re.split(r"\s+", what))
            keys = pc.replace_substring_regex(
                keys, *((f"(?s){text}.*", "") if word == "before" else (f"(?s)^.*?{text}(.*)", r"\1"))
            )
        keys = pc.utf8_trim_whitespace(keys)
    return keys


def fitting_part(keys: pa.Array, ids: pa.Array) -> KeyPart | None:
    """Return the part by which most of the keys, or most of the ids, would be matched."""
    keys, ids = keys.drop_null()[:: 1 + len(keys) // _SAMPLE], ids.drop_null()
    if not len(keys) or not len(ids):
        return None
    example, bare = keys[len(keys) // 2].as_py(), bare_ids(ids)
    steps: list[tuple[str, str | int]] = [
        (word, divider) for divider in _DIVIDERS if divider in example for word in ("before", "after")
    ]
    if prefix := re.match(r"[^\W\d]+(?=\d)", example):
        steps.append(("after", prefix[0]))
    length = len(ids[len(ids) // 2].as_py())
    if 4 <= length < len(example):  # Shorter ones match by chance.
        steps += [("first", length), ("last", length)]
    best, most = None, 0
    for step in steps:
        cut = pc.unique(bare_ids(part_of(keys, [part := KeyPart((step,))])))
        found = pc.sum(pc.is_in(bare, cut)).as_py()
        if found > most and 2 * found > min(len(cut), len(ids)) and (found > 1 or len(ids) == 1):
            best, most = part, found
    return best
