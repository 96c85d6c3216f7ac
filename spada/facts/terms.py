"""Prolog terms. All quoting is done here, so that users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

_PLAIN = re.compile(r"[a-z][a-zA-Z0-9_]*")
# A spreadsheet that splits CSV at semicolons would take ";=" for the start of a formula.
_SPECIAL = re.compile(r"[\\'\x00-\x1f\x7f-\xa0\u2028\u2029\ufeff]|;(?=[\s\"]*[-=+@])")


class Term(NamedTuple):
    """A ground term: `label` is what a person reads, and `text` is what Prolog reads."""

    label: str
    text: str


class Terms(Sequence[Term]):
    """Many terms in two arrays. Unless given, the texts are those of atoms, and are made when first needed."""

    def __init__(self, labels: pa.Array, texts: pa.Array | None = None, prefix: str = "") -> None:
        self.labels, self._texts, self._prefix = labels, texts, prefix

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Terms:
        import pyarrow as pa  # The Prolog worker imports this module, and must start fast.

        return cls(*(pa.array([term[part] for term in terms], pa.string()) for part in (0, 1)))

    @property
    def texts(self) -> pa.Array:
        import pyarrow as pa
        import pyarrow.compute as pc

        if self._texts is None:
            names = pc.binary_join_element_wise(self._prefix, self.labels, "")
            quoted = pc.binary_join_element_wise("'", names, "'", "")
            texts = pc.if_else(pc.match_substring_regex(names, f"^{_PLAIN.pattern}$"), names, quoted)
            is_odd = pc.match_substring_regex(names, r"[^ -&(-:<-\[\]-~]")
            odd = pa.array(map(quote, names.filter(is_odd).to_pylist()), pa.string())
            self._texts = pc.replace_with_mask(texts, is_odd, odd)
        return self._texts

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, code: Any) -> Any:
        return Term(self.labels[code].as_py(), self.texts[code].as_py())

    def __iter__(self) -> Iterator[Term]:
        return map(Term, self.labels.to_pylist(), self.texts.to_pylist())

    def take(self, codes: Any) -> Terms:
        return Terms(self.labels.take(codes), None if self._texts is None else self._texts.take(codes), self._prefix)


def quote(name: str) -> str:
    r"""Return the Prolog text of the atom `name`.

    >>> print(quote("low"), quote("01001"), quote("O'Brien"))
    low '01001' 'O\'Brien'
    """
    if _PLAIN.fullmatch(name):
        return str(name)
    return f"'{_SPECIAL.sub(_escape, name)}'"


def atom(name: str) -> Term:
    return Term(str(name), quote(name))


def to_prolog(value: object) -> str:
    """Return the text of a Term, a number, a str (an atom), a list, or a tuple (functor, arguments...).

    >>> to_prolog(("load", ["a b", 2], True))
    "load(['a b', 2], true)"
    """
    if isinstance(value, Term):
        return value.text
    if isinstance(value, Terms):
        return f"[{', '.join(value.texts.to_pylist())}]"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, list):
        return f"[{', '.join(map(to_prolog, value))}]"
    if isinstance(value, tuple):
        return f"{quote(value[0])}({', '.join(map(to_prolog, value[1:]))})"
    if isinstance(value, int | float):
        return str(value).lower()
    raise TypeError(f"{value!r} has no Prolog form")


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    return "\\" + character if character in "\\'" else f"\\x{ord(character):x}\\"
