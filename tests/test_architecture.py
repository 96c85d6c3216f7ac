"""Imports follow the flow of the data."""

import ast

from conftest import ROOT

ORDER = ["errors", "audit", "memory", "resources", "text", "shares", "kernels", "cache", "study", "geometry"]
ORDER += ["sources", "facts", "background", "patterns", "engines", "rules", "findings", "deviations", "preparation"]
ORDER += ["outputs", "results", "report", "result", "standalone", "baskets", "events", "histories", "mining"]
ORDER += ["pipeline", "flat", "shell", "starter", "cli"]


def imports():
    for path in (ROOT / "spada").rglob("*.py"):
        part = path.relative_to(ROOT / "spada").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import) and not part.startswith("__"):
                yield part, getattr(node, "module", None) or node.names[0].name


def test_each_part_imports_only_from_earlier_ones():
    ours = {(part, module.split(".")[1]) for part, module in imports() if module.startswith("spada.")}
    assert len(ours) > 40
    assert [(part, used) for part, used in ours if ORDER.index(used) > ORDER.index(part)] == []


def test_only_the_background_talks_to_pyswip_and_mining_knows_no_geometry():
    assert {part for part, module in imports() if module == "pyswip"} == {"background"}
    spatial = {part for part, module in imports() if module.split(".")[0] in ("shapely", "pyogrio", "pyproj")}
    assert not spatial & {"patterns", "engines", "rules", "findings", "deviations"}
