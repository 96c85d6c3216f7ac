"""Rows of 32 floats as vectors, for kernels. Written as loops, so short a row costs more to set up than to add."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

LANES = 32

_FLOATS, _DOUBLES = (ir.VectorType(element, LANES) for element in (ir.FloatType(), ir.DoubleType()))


class _LanesType(numba.types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, type: models.PrimitiveModel(manager, type, _FLOATS))


def _row(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """Point to a row of the first argument, a contiguous array. The second is the row's number."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [arguments[1]])


def _operation(name: str) -> Callable[[Any, Any], Any]:
    def typed(_typing: Any, one: Any, other: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _context, builder, _signature, both: getattr(builder, name)(*both)

    return intrinsic(typed)


plus, minus, times = map(_operation, ("fadd", "fsub", "fmul"))


@intrinsic  # type: ignore[untyped-decorator]
def from_bits(_typing: Any, bits: Any) -> Any:
    """Return 1 for each of the low 32 bits that is set, and 0 for the others."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.uitofp(builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES)), _FLOATS)

    return _LANES(numba.uint32), generate


@intrinsic  # type: ignore[untyped-decorator]
def load(_typing: Any, floats: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments, _FLOATS), align=4)

    return _LANES(floats, numba.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_typing: Any, floats: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, signature, arguments, _FLOATS), align=4)

    return numba.void(floats, numba.int64, _LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_product(_typing: Any, doubles: Any, row: Any, one: Any, other: Any) -> Any:
    """Add the product, in double precision, to a row of doubles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _row(context, builder, signature, arguments, _DOUBLES)
        product = builder.fmul(*(builder.fpext(factor, _DOUBLES) for factor in arguments[2:]))
        builder.store(builder.fadd(builder.load(place, align=8), product), place, align=8)

    return numba.void(doubles, numba.int64, _LANES, _LANES), generate
