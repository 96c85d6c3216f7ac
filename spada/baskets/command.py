"""`spada itemsets`. The parser of every command imports this, so the libraries wait until it runs."""

from __future__ import annotations

import argparse
import sys
from contextlib import nullcontext
from fractions import Fraction
from pathlib import Path

from spada.errors import SpadaError, counted, writing

_PASSED_ON = (
    *("min_support", "min_count", "kind", "top", "min_length", "max_length"),
    *("containing", "without", "where", "seed", "budget"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a basket on each line, as in FIMI's files, or a long or one-hot table")
    add("--basket", metavar="COLUMN", help="the table's column of basket ids")
    add("--item", metavar="COLUMN", help="a long table's column of items")
    add("--separator", metavar="TEXT", help="read a basket from each line, with this between items (default: spaces)")
    least = parser.add_mutually_exclusive_group().add_argument
    least("--support", "--min-support", dest="min_support", type=_share, metavar="SHARE", help="0.1 (default) or 10%%")
    least("--count", "--min-count", dest="min_count", type=int, metavar="N", help="the support as a number of baskets")
    add("--kind", choices=("all", "closed", "maximal", "colossal"), help="which itemsets (default: all)")
    add("--top", type=int, metavar="K", help="only the K most frequent, or the K longest colossal ones")
    add("--min-length", type=int, metavar="N", help="the fewest items in a set")
    add("--max-length", type=int, metavar="N", help="the most items in a set")
    add("--containing", action="append", metavar="ITEM", help="only sets with this item")
    add("--without", action="append", metavar="ITEM", help="only sets without this item")
    add("--where", action="append", metavar="CONSTRAINT", help="such as 'sum(price) <= 20'")
    add("--values", type=Path, metavar="TABLE", help="the items, and then the columns that --where names")
    add("--taxonomy", type=Path, metavar="TABLE", help="the items, and then their parents")
    add("--rules", type=_share, metavar="CONFIDENCE", help="write the rules of this confidence, and not the itemsets")
    add("--max-consequent", type=int, metavar="N", help="the most items in a rule's consequent")
    add("--seed", type=int, metavar="N", help="for the kind colossal (default: 0)")
    add("--budget", type=int, metavar="N", help="stop with an error after this many itemsets, or candidate rules")
    add("--out", type=Path, metavar="FILE", help="the CSV file to write (default: standard output)")


def run(options: argparse.Namespace) -> None:
    from spada.baskets.files import read_items, read_path
    from spada.baskets.mining import itemsets
    from spada.baskets.writing import itemset_rows, rule_rows

    sources = [path.resolve() for path in (options.file, options.values, options.taxonomy) if path]
    if options.out and options.out.resolve() in sources:
        raise SpadaError(f"--out would replace {options.out}, which is read")
    baskets = read_path(options.file, options.basket, options.item, options.separator)
    given = {name: getattr(options, name) for name in _PASSED_ON if getattr(options, name) is not None}
    if options.values:
        given["values"] = read_items(options.values)
    if options.taxonomy:
        given["taxonomy"] = next(iter(read_items(options.taxonomy).values()))
    try:
        found = itemsets(baskets, **given)
        summary, rows = repr(found), itemset_rows(found)
        if options.rules is not None:
            budget = {"budget": options.budget} if options.budget else {}
            rules = found.rules(options.rules, max_consequent=options.max_consequent, **budget)
            summary, rows = f"{counted(len(rules), 'rule')} from {summary}", rule_rows(rules)
    except ValueError as error:
        raise SpadaError(str(error)) from None
    with (
        writing(options.out or "the output"),
        options.out.open("wb") if options.out else nullcontext(sys.stdout.buffer) as file,
    ):
        file.writelines(rows)
    print(summary, file=sys.stderr)


def _share(text: str) -> Fraction:
    from spada.text import as_share

    if (share := as_share(text)) is None:
        raise argparse.ArgumentTypeError(f"expected a share such as 0.05 or 5%, but found '{text}'")
    return share
