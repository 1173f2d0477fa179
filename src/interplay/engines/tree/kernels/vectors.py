"""Vector instructions that Numba does not find by itself, written on LLVM's portable vector types.

A `RowSet` is one bit for each row of a block, held in registers. It supports `&`, `|` and `~`.
Functions take an array and a flat position in it; the array is C-contiguous and nothing is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WORDS = 8
BLOCK = 64 * WORDS  # rows
LANES = 8  # doubles in one masked addition

intrinsic: Callable[[Any], Any] = extending.intrinsic  # whose own annotations count the typing context

_I1, _I32, _I64, _F64 = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
_SET = ir.VectorType(_I64, WORDS)


class _RowSetType(types.Type):
    pass


RowSet = _RowSetType("RowSet")


@register_model(_RowSetType)
class _RowSetModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _SET)


def _binary_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _: lambda left, right: RowSet if left == right == RowSet else None)
    lower_builtin(function, RowSet, RowSet)(lambda _, builder, __, args: getattr(builder, instruction)(*args))


_binary_operator(operator.and_, "and_")
_binary_operator(operator.or_, "or_")
type_callable(operator.invert)(lambda _: lambda rows: RowSet if rows == RowSet else None)
lower_builtin(operator.invert, RowSet)(lambda _, builder, __, args: builder.not_(args[0]))


def _emit(result: Any, arguments: tuple[Any, ...], generate: Callable[..., Any]) -> tuple[Any, Any]:
    """An intrinsic whose generator gets arrays as pointers to their data, and integers as int64."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        plain = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        value = generate(builder, *plain)
        return context.get_dummy_value() if result is types.void else value

    return result(*(types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments)), lower


def _address(builder: Any, data: Any, position: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


def _load(builder: Any, data: Any, position: Any, element: Any, lanes: int, part: int = 0) -> Any:
    position = builder.add(position, _I64(part * lanes))
    return builder.load(_address(builder, data, position, ir.VectorType(element, lanes)), align=1)


def _store(builder: Any, data: Any, position: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, position, vector.type), align=1)


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, lanes)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _between(builder: Any, vector: Any, low: Any, high: Any) -> Any:
    """low <= lane < high as one unsigned comparison."""
    element, lanes = vector.type.element, vector.type.count
    start, width = (_splat(builder, builder.trunc(x, element), lanes) for x in (low, builder.sub(high, low)))
    return builder.icmp_unsigned("<", builder.sub(vector, start), width)


def _word_mask(builder: Any, rows: Any, word: int) -> Any:
    return builder.bitcast(builder.extract_element(rows, _I32(word)), ir.VectorType(_I1, 64))


def _add_where(builder: Any, data: Any, position: Any, amount: Any, mask: Any) -> None:
    old = _load(builder, data, position, _F64, LANES)
    _store(
        builder, data, position, builder.select(mask, builder.fadd(old, _splat(builder, amount, LANES)), old)
    )


@intrinsic
def load_set(_: Any, sets: Any, number: Any) -> Any:
    """The set of this number in an array of uint64 whose last axis is WORDS long."""
    return _emit(
        RowSet, (sets, number), lambda b, data, at: _load(b, data, b.mul(at, _I64(WORDS)), _I64, WORDS)
    )


@intrinsic
def store_set(_: Any, sets: Any, number: Any, rows: Any) -> Any:
    return _emit(
        types.void,
        (sets, number, rows),
        lambda b, data, at, rows: _store(b, data, b.mul(at, _I64(WORDS)), rows),
    )


@intrinsic
def no_rows(_: Any) -> Any:
    return _emit(RowSet, (), lambda _: _SET(None))


@intrinsic
def is_empty(_: Any, rows: Any) -> Any:
    def generate(builder: Any, rows: Any) -> Any:
        occupied = builder.bitcast(builder.icmp_unsigned("!=", rows, _SET(None)), ir.IntType(WORDS))
        return builder.icmp_unsigned("==", occupied, occupied.type(0))

    return _emit(types.boolean, (rows,), generate)


@intrinsic
def count(_: Any, rows: Any) -> Any:
    def generate(builder: Any, rows: Any) -> Any:
        counts = _call(builder, f"llvm.ctpop.v{WORDS}i64", _SET, rows)
        return _call(builder, f"llvm.vector.reduce.add.v{WORDS}i64", _I64, counts)

    return _emit(types.int64, (rows,), generate)


@intrinsic
def rows_between(_: Any, bins: Any, position: Any, low: Any, high: Any) -> Any:
    """The rows with low <= bin < high, among the BLOCK bins from `position` on."""

    def generate(builder: Any, data: Any, position: Any, low: Any, high: Any) -> Any:
        rows = _SET(ir.Undefined)
        for word in range(WORDS):
            loaded = _load(builder, data, position, ir.IntType(bins.dtype.bitwidth), 64, word)
            inside = builder.bitcast(_between(builder, loaded, low, high), _I64)
            rows = builder.insert_element(rows, inside, _I32(word))
        return rows

    return _emit(RowSet, (bins, position, low, high), generate)


@intrinsic
def sum_where(_: Any, values: Any, position: Any, rows: Any) -> Any:
    """The sum of a set's rows among the BLOCK doubles from `position` on."""

    def generate(builder: Any, data: Any, position: Any, rows: Any) -> Any:
        total = ir.VectorType(_F64, 64)([-0.0] * 64)
        for word in range(WORDS):
            mask = _word_mask(builder, rows, word)
            total = builder.select(
                mask, builder.fadd(total, _load(builder, data, position, _F64, 64, word)), total
            )
        return _call(builder, "llvm.vector.reduce.fadd.v64f64", _F64, _F64(0), total, fastmath=("reassoc",))

    return _emit(types.float64, (values, position, rows), generate)


@intrinsic
def add_between(
    _: Any, totals: Any, position: Any, amount: Any, bins: Any, start: Any, low: Any, high: Any
) -> Any:
    """For LANES lanes i, add `amount` to totals[position + i] if low <= bins[start + i] < high."""

    def generate(
        builder: Any, data: Any, position: Any, amount: Any, keys: Any, start: Any, *limits: Any
    ) -> None:
        inside = _between(
            builder, _load(builder, keys, start, ir.IntType(bins.dtype.bitwidth), LANES), *limits
        )
        _add_where(builder, data, position, amount, inside)

    return _emit(types.void, (totals, position, amount, bins, start, low, high), generate)


@intrinsic
def word_of(_: Any, rows: Any, word: Any) -> Any:
    """64 rows of a set, as an integer."""
    return _emit(types.int64, (rows, word), lambda builder, rows, word: builder.extract_element(rows, word))


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    return _emit(types.int64, (word,), lambda builder, word: builder.ctpop(word))


@intrinsic
def lowest_one(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set; 64 if none is."""
    return _emit(types.int64, (word,), lambda builder, word: builder.cttz(word, _I1(0)))


@intrinsic
def mark_rows(_: Any, patterns: Any, position: Any, rows: Any, bits: Any) -> Any:
    """Set these bits in the patterns of a set's rows, among the BLOCK patterns from `position` on."""

    def generate(builder: Any, data: Any, position: Any, rows: Any, bits: Any) -> None:
        element = ir.IntType(patterns.dtype.bitwidth)
        marks = _splat(builder, builder.trunc(bits, element), 64)
        for word in range(WORDS):
            old = _load(builder, data, position, element, 64, word)
            new = builder.select(_word_mask(builder, rows, word), builder.or_(old, marks), old)
            _store(builder, data, builder.add(position, _I64(64 * word)), new)

    return _emit(types.void, (patterns, position, rows, bits), generate)


@intrinsic
def disjoint(_: Any, patterns: Any, position: Any, bits: Any) -> Any:
    """A word that says which of the 64 patterns from `position` on have none of these bits."""

    def generate(builder: Any, data: Any, position: Any, bits: Any) -> Any:
        element = ir.IntType(patterns.dtype.bitwidth)
        marks = _splat(builder, builder.trunc(bits, element), 64)
        shared = builder.and_(_load(builder, data, position, element, 64), marks)
        return builder.bitcast(builder.icmp_unsigned("==", shared, shared.type(None)), _I64)

    return _emit(types.int64, (patterns, position, bits), generate)


@intrinsic
def add_marked(_: Any, totals: Any, position: Any, amount: Any, bits: Any) -> Any:
    """For LANES lanes i, add `amount` to totals[position + i] if bit i is set."""

    def generate(builder: Any, data: Any, position: Any, amount: Any, bits: Any) -> None:
        marked = builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), ir.VectorType(_I1, LANES))
        _add_where(builder, data, position, amount, marked)

    return _emit(types.void, (totals, position, amount, bits), generate)


@intrinsic
def add_chosen(_: Any, totals: Any, position: Any, amounts: Any, start: Any, a: Any, b: Any, c: Any) -> Any:
    """To each of BLOCK totals add amounts[start + a + 2 b + 4 c], where a set counts 1 if it has the row."""

    def generate(builder: Any, data: Any, position: Any, source: Any, start: Any, *sets: Any) -> None:
        eight = [builder.load(builder.gep(source, [builder.add(start, _I64(k))])) for k in range(8)]
        eight = [_splat(builder, amount, 64) for amount in eight]
        for word in range(WORDS):
            left = eight
            for rows in sets:
                mask = _word_mask(builder, rows, word)
                left = [builder.select(mask, left[k + 1], left[k]) for k in range(0, len(left), 2)]
            old = _load(builder, data, position, _F64, 64, word)
            _store(builder, data, builder.add(position, _I64(64 * word)), builder.fadd(old, left[0]))

    return _emit(types.void, (totals, position, amounts, start, a, b, c), generate)


@intrinsic
def add_scaled(_: Any, totals: Any, position: Any, factor: Any, values: Any, start: Any) -> Any:
    """For LANES lanes i, add factor * values[start + i] to totals[position + i]."""

    def generate(builder: Any, data: Any, position: Any, factor: Any, source: Any, start: Any) -> None:
        term = builder.fmul(_splat(builder, factor, LANES), _load(builder, source, start, _F64, LANES))
        _store(builder, data, position, builder.fadd(_load(builder, data, position, _F64, LANES), term))

    return _emit(types.void, (totals, position, factor, values, start), generate)
