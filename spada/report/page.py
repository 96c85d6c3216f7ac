"""report.html, and the display in notebooks. The template escapes all text."""

from __future__ import annotations

import base64
import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from spada.audit import HEADINGS
from spada.errors import counted
from spada.report import data
from spada.results.contents import Contents
from spada.results.outcomes import Matcher
from spada.results.screen import headline

_HERE = Path(__file__).parent


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.globals["embedded"] = lambda name: Markup((_HERE / name).read_text(encoding="utf-8"))
    templates.filters |= {"counted": counted, "number": "{:,}".format, "percent": lambda share: f"{100 * share:g}%"}
    return templates


def render_report(contents: Contents, matcher: Matcher) -> str:
    script_data = data.page_data(contents, matcher)
    # As base64, no text of the user's can end the script element.
    packed = gzip.compress(json.dumps(script_data, separators=(",", ":"), allow_nan=False).encode(), 3, mtime=0)
    comments = [line[1:].strip() for line in contents.study.strip().splitlines()[:1] if line.startswith("#")]
    context = {
        "run": contents.record,
        "study": contents.study,
        "audit_headings": HEADINGS,
        "question": next(iter(comments), ""),
        "headline": headline(contents) if contents.pattern_count or len(contents.index) else "No pattern is frequent.",
        "shown": [data.described(contents, row) for row in data.leading_rows(contents)],
        "noun": script_data["noun"],
        "listed": len(script_data["rules"]),
        "total": len(contents.index) or contents.pattern_count,
        "has_map": script_data["map"] is not None,
        "is_detailed": data.is_detailed(contents.facts),
        "limits": {"objects": data.MOST_OBJECTS, "pairs": data.MOST_PAIRS},
        "packed": Markup(base64.b64encode(packed).decode()),
    }
    return _templates().get_template("report.html").render(context)


def notebook_display(contents: Contents, heading: str, rows: list[dict[str, Any]]) -> str:
    shown = [data.described(contents, row) for row in rows]
    return _templates().get_template("notebook.html").render(heading=heading, shown=shown)
