"""What a study says, as plain data. Every word remembers where it was written."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

from spada.errors import Place
from spada.study.spatial import TOLERANCE, SpatialTest

T = TypeVar("T")

# The numeric columns of rules.csv, which `keep` lines can name.
FIGURES = ("count", "antecedent_count", "support", "confidence")
MEASURES = (
    *("lift", "table_n", "lift_low", "lift_high", "chi_squared", "leverage", "conviction", "odds_ratio"),
    *("all_confidence", "max_confidence", "jaccard", "cosine", "kulczynski", "imbalance_ratio"),
)
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# The lowest support that is chosen for a study without levels: at level 1, and below it.
LEAST_CHOSEN = (Fraction(5, 100), Fraction(2, 100))


class Word(str):
    """A name or a quoted text of the study."""

    place: Place

    @classmethod
    def of(cls, text: object, path: Path) -> Word:
        """Return an argument about a file, whose faults are to be placed in that file."""
        return cls.at(str(text), Place(str(path)))

    @classmethod
    def at(cls, text: str, place: Place) -> Word:
        word = cls(text)
        word.place = place
        return word


class Constant(float):
    """A number in an expression, with the word that spelt it."""

    word: Word


@dataclass(frozen=True)
class Condition:
    """A test of a column. With "=" the cell is one of the values, and with "!=" it is none."""

    column: Word
    comparison: str
    values: tuple[Word, ...]

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {' or '.join(self.values)}"


@dataclass(frozen=True)
class File:
    """A file of a layer or a table, with the clauses that say how to read it.

    `label` names one file of a layer, or starts the names of a joined table's columns. `pivot` is the columns of a
    long table's categories, and then that of its values.
    """

    path: Word
    id: Word | None = None
    table: Word | None = None
    crs: Word | None = None
    label: Word | None = None
    where: tuple[Condition, ...] = ()
    encoding: Word | None = None
    separator: str | None = None
    decimal: Word | None = None
    coordinates: tuple[Word, ...] = ()
    wkt: Word | None = None
    pivot: tuple[Word, ...] = ()
    distinct: bool = False
    partial: bool = False
    dates: str | None = None
    is_in_database: bool = False
    service: Word | None = None
    geometry: Word | None = None


@dataclass(frozen=True)
class TypeStatement:
    """A type of objects: a layer, or with no `files`, the objects that the background's is_a/2 names."""

    name: Word
    files: tuple[File, ...] = ()
    dissolve: Word | None = None

    @property
    def origin(self) -> str:
        return ", ".join(file.path for file in self.files)


@dataclass(frozen=True)
class JoinStatement:
    """The table's `key` holds the layer's ids, or else the values of its `own` column."""

    type: Word
    file: File
    key: Word
    own: Word | None = None


@dataclass(frozen=True)
class MissingStatement:
    """Marks that stand for no value, in some columns or in all."""

    marks: tuple[Word, ...]
    columns: tuple[Word, ...]


@dataclass(frozen=True)
class BoundaryStatement:
    """The boundary reaches `metres`, times the `column` if any, to either side, or else out to the `outer` layer."""

    type: Word
    metres: float = 0.0
    column: Word | None = None
    outer: File | None = None


@dataclass(frozen=True)
class Container:
    """The object of a layer that holds most of each object. It is named by its `column`, or else by its id."""

    type: Word
    column: Word | None

    def __str__(self) -> str:
        return f"in {self.type}"


@dataclass(frozen=True)
class Alternatives:
    """Two levels: the first of these columns that an object has a value in, and then that value."""

    columns: tuple[Word, ...]

    def __str__(self) -> str:
        return " or ".join(self.columns)


Step = Word | Container | Alternatives


def step_columns(steps: Iterable[Step]) -> list[Word]:
    return [c for s in steps for c in ([s] if isinstance(s, Word) else getattr(s, "columns", ()))]


@dataclass(frozen=True)
class HierarchyStatement:
    type: Word
    steps: tuple[Step, ...]
    has_namesakes: bool = False


@dataclass(frozen=True)
class ConceptStatement:
    """A concept above others of the hierarchy or, if the type has none, above objects."""

    name: Word
    type: Word
    members: tuple[Word, ...]


@dataclass(frozen=True)
class Operation:
    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Measurement:
    """A number from the map: "area", "length", "distance", "share", "count", "sum" or "mean".

    `unit` is in metres or square metres. The objects of `target` that pass the `tests` are counted, or their
    `operand` is added up.
    """

    function: Word
    text: str
    unit: float = 1.0
    target: Word | None = None
    tests: tuple[SpatialTest, ...] = ()
    operand: Expression | None = None


@dataclass(frozen=True)
class Trend(Measurement):
    """The slope of a series: some `columns`, or a range of them; or `operand` by `time`.

    Dated values are rows of the `file`, whose `key` holds ids, or else are added up over the `target`'s objects.
    """

    columns: tuple[Word, ...] = ()
    is_range: bool = False
    time: Word | None = None
    file: File | None = None
    key: Word | None = None
    is_relative: bool = False


@dataclass(frozen=True)
class Items(Measurement):
    """Every category that the `steps` give the rows about an object: the `target`'s related objects, or those of a
    `file` whose `key` holds ids. With a `time`, they are events.
    """

    steps: tuple[Step, ...] = ()
    time: Word | None = None
    file: File | None = None
    key: Word | None = None


Expression = Word | float | Operation | Measurement


def terms_of(expression: Expression | None, kind: type[T]) -> tuple[T, ...]:
    """Return the columns (Word), the Constants or the Measurements of an expression, but none inside those."""
    if isinstance(expression, Operation):
        return terms_of(expression.left, kind) + terms_of(expression.right, kind)
    return (expression,) if isinstance(expression, kind) else ()


def columns_of(expression: Expression | None) -> tuple[Word, ...]:
    return terms_of(expression, Word)


def layers_in(parts: Iterable[Expression | Step | None]) -> set[str]:
    """Return the other layers that some expressions measure against, or that some steps look into."""
    layers = set()
    for part in parts:
        if isinstance(part, Container):
            layers.add(str(part.type))
        for measurement in () if isinstance(part, Container | Alternatives) else terms_of(part, Measurement):
            layers |= {str(measurement.target), *layers_in([measurement.operand])} if measurement.target else set()
    return layers


def expression_text(expression: Expression, above: int = 0) -> str:
    """Return the expression, in brackets if it binds less tightly than `above`."""
    if isinstance(expression, Measurement):
        return expression.text
    if not isinstance(expression, Operation):
        return str(expression) if isinstance(expression, Word) else f"{expression:.15g}"
    own = 1 if expression.operator in "+-" else 2
    text = f"{expression_text(expression.left, own)} {expression.operator} {expression_text(expression.right, own + 1)}"
    return f"({text})" if own < above else text


@dataclass(frozen=True)
class Classes:
    """One way to divide numbers. `method` is "quantiles", "equal", "natural" or "cuts"."""

    method: str
    count: int
    cuts: tuple[float, ...] = ()
    names: tuple[Word, ...] = ()


@dataclass(frozen=True)
class Binning:
    """The classes of each level, coarse ones first. `ranges` adds "at least" and "at most" values."""

    levels: tuple[Classes, ...]
    ranges: bool = False
    unit: str | None = None


@dataclass(frozen=True)
class AttributeStatement:
    """`steps` are categories that divide one another. With neither those nor an expression, the background defines it.

    With no binning, the values of its expression, a column or a predicate, are categories.
    """

    name: Word
    type: Word
    expression: Expression | None
    binning: Binning | None
    steps: tuple[Step, ...] = ()
    least_denominator: float = 0


@dataclass(frozen=True)
class PairTable:
    """A table with a row for each pair. The columns `source` and `target` hold ids."""

    file: File
    source: Word
    target: Word


@dataclass(frozen=True)
class RelationStatement:
    """Pairs that pass all the `tests`, or are in the `table`. With neither, the background defines it.

    It is one level below its `parent`, a relation between the same types, and holds only where that does.
    """

    name: Word
    source: Word
    target: Word
    tests: tuple[SpatialTest, ...] = ()
    table: PairTable | None = None
    parent: Word | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return str(self.name), str(self.source), str(self.target)

    @property
    def is_broad(self) -> bool:
        return any(test.name == "broad" for test in self.tests)

    @property
    def definition(self) -> str:
        """What makes it hold, in the study's words. It is blank if the background says."""
        if self.table:
            where = " and ".join(map(str, self.table.file.where))
            return f"pairs in {self.table.file.path}" + (f" where {where}" if where else "")
        return " and ".join(map(str, self.tests))


@dataclass(frozen=True)
class BackgroundStatement:
    file: Word


@dataclass(frozen=True)
class Level:
    """The thresholds of one granularity level."""

    number: int
    support: Fraction
    confidence: Fraction | None
    place: Place


@dataclass(frozen=True)
class Limits:
    """The `max` settings. A run that passes one of those from `candidates` on is refused.

    Without `memory`, a run may take most of the machine's.
    """

    literals: int = 4
    variables: int = 3
    consequent: int = 2
    findings: int = 20
    budget: int = 200_000
    candidates: int = 100_000_000
    patterns: int = 5_000_000
    rules: int = 10_000_000
    skeletons: int = 50_000
    pairs: int = 30_000_000
    seconds: int = 15
    stack: int = 512
    megabytes: int = 4000
    memory: int = 0


@dataclass(frozen=True)
class Selector:
    """Names an attribute, perhaps with a value, or a relation, a type or a concept. "relation" is any relation."""

    name: Word
    value: Word | None = None


@dataclass(frozen=True)
class Clause:
    """A line that narrows or widens the task."""

    place: Place


@dataclass(frozen=True)
class Constraint(Clause):
    """`side` is "rule", "antecedent" or "consequent". It has "all" of the selectors, "no" one, or "only" those."""

    side: str
    quantifier: str
    selectors: tuple[Selector, ...]


@dataclass(frozen=True)
class Repeat(Clause):
    relation: Word
    most: int


@dataclass(frozen=True)
class Bound(Clause):
    measure: Word
    comparison: str
    value: float


@dataclass(frozen=True)
class Known(Clause):
    """With no consequent, a link between any two of the selectors is known."""

    antecedent: tuple[Selector, ...]
    consequent: tuple[Selector, ...] | None


@dataclass(frozen=True)
class Rare(Clause):
    support: Fraction
    selectors: tuple[Selector, ...]


@dataclass(frozen=True)
class Negative(Clause):
    kulczynski: Fraction


@dataclass(frozen=True)
class Compression(Clause):
    """The share of its count that a pattern may lose to a longer one: 0 for closed, 1 for maximal."""

    delta: Fraction


@dataclass(frozen=True)
class Quest:
    """What subgroups are to stand out on: the "share" of a `value`, a "mean", a "trend", or "associations".

    `attribute` and `weight` name attributes. Those among the `helpers` were added to the study for this alone.
    `signs` has 1 for the high end, and -1 for the low one.
    """

    kind: str
    place: Place
    text: str = ""
    attribute: str | None = None
    value: Word | None = None
    weight: str | None = None
    helpers: tuple[str, ...] = ()
    quality: str = "z"
    signs: tuple[int, ...] = (1,)
    top: int = 20
    beam: int | None = None
    allows_neighbours: bool = False


C = TypeVar("C", bound=Clause)


@dataclass(frozen=True)
class Order:
    """What `mine sequences` seeks: those of up to `longest` of an attribute's events, at the `paces` written."""

    attribute: Word
    longest: int
    paces: Mapping[str, str]


@dataclass(frozen=True)
class Task:
    """With no levels, the thresholds are chosen from the data."""

    goal: Word
    about: Word
    where: Word | None
    levels: tuple[Level, ...] = ()
    limits: Limits = field(default_factory=Limits)
    clauses: tuple[Clause, ...] = ()
    quest: Quest | None = None
    order: Order | None = None

    @property
    def seeks_rules(self) -> bool:
        asks_confidence = not self.levels or any(level.confidence is not None for level in self.levels)
        return self.goal == "rules" or (self.goal == "itemsets" and asks_confidence)

    def all(self, kind: type[C]) -> list[C]:
        return [clause for clause in self.clauses if isinstance(clause, kind)]

    def least_supports(self, depth: int) -> list[Fraction]:
        """Return the lowest support that any pattern needs at each level or, if none is listed, down to `depth`."""
        supports = [level.support for level in self.levels] or [LEAST_CHOSEN[number > 0] for number in range(depth)]
        return [min([support, *(rare.support for rare in self.all(Rare))]) for support in supports]


@dataclass(frozen=True)
class Study:
    path: Path
    text: str = ""
    types: tuple[TypeStatement, ...] = ()
    joins: tuple[JoinStatement, ...] = ()
    hierarchies: tuple[HierarchyStatement, ...] = ()
    attributes: tuple[AttributeStatement, ...] = ()
    relations: tuple[RelationStatement, ...] = ()
    backgrounds: tuple[BackgroundStatement, ...] = ()
    task: Task | None = None
    concepts: tuple[ConceptStatement, ...] = ()
    boundaries: tuple[BoundaryStatement, ...] = ()
    missing: tuple[MissingStatement, ...] = ()
    tolerance: float = TOLERANCE
    predicates: frozenset[str] = frozenset()  # All the names declared, even by a faulty statement.
    frames: Mapping[str, Any] = field(default_factory=dict)  # DataFrames that stand in for files.
    databases: Any = None  # The connections of a run.

    @property
    def limits(self) -> Limits:
        return self.task.limits if self.task else Limits()

    @property
    def files(self) -> list[File]:
        """Every layer and table that the study reads."""
        files = [file for type in self.types for file in type.files] + [join.file for join in self.joins]
        files += [relation.table.file for relation in self.relations if relation.table]
        files += [e.file for a in self.attributes if isinstance(e := a.expression, Trend | Items) and e.file]
        return files + [boundary.outer for boundary in self.boundaries if boundary.outer]

    def missing_marks(self, column: str) -> tuple[str, ...]:
        """Return the marks declared for a column, whose name is in lower case."""
        own = (s for s in self.missing if not s.columns or column in (name.strip().casefold() for name in s.columns))
        return tuple(mark.strip() for statement in own for mark in statement.marks)

    def locate(self, file: str) -> Path:
        """Return the path of a file that the study names. Either slash separates folders."""
        return self.path.parent / os.path.expanduser(file.replace("\\", "/"))

    def name_of(self, file: Path) -> str:
        """Return a file's name as the study gives it, for results that are read on another machine."""
        return (file.relative_to(self.path.parent) if file.is_relative_to(self.path.parent) else file).as_posix()


def number_predicate(attribute: str) -> str:
    """Return the name under which Prolog sees the raw number behind a binned attribute."""
    return f"{attribute}_value"
