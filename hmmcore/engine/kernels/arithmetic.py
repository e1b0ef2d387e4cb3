"""Three ways to hold a probability in a double, and the instructions that compute with each.

A *weight* here is a tuple of LLVM vectors: one, or for `Wide` two. `do` is LLVM's builder.
"""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from hmmcore.support.jit import instruction_set

Vector = Any
Weight = tuple[Vector, ...]

DOUBLE = ir.DoubleType()
_MANTISSA_BITS, _BIAS = 52, 1023
_EXPONENT_MASK = 0x7FF << _MANTISSA_BITS
_WHOLE = 2.0**52  # Adding this to a small whole number puts it in the low bits of the double.


def call(do: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return do.call(cgutils.get_or_insert_function(do.module, kind, name), values)


def _apply(do: Any, function: str, x: Vector) -> Vector:
    return call(do, f"llvm.{function}.v{x.type.count}f64", x.type, x)


def _like(x: Vector, value: float) -> Vector:
    return x.type([value] * x.type.count)


def _bits(do: Any, x: Vector) -> Vector:
    return do.bitcast(x, ir.VectorType(ir.IntType(64), x.type.count))


def larger(do: Any, a: Vector, b: Vector) -> Vector:
    """Return the larger of two vectors in each lane; `b` where `a` is NaN."""
    return do.select(do.fcmp_ordered(">", a, b), a, b)


def _binade(do: Any, x: Vector) -> tuple[Vector, Vector]:
    """Return the largest power of two that is at most x, and its exponent."""
    bits = _bits(do, x)
    field = do.and_(bits, _like(bits, _EXPONENT_MASK))
    biased = do.or_(do.lshr(field, _like(bits, _MANTISSA_BITS)), _bits(do, _like(x, _WHOLE)))
    return do.bitcast(field, x.type), do.fsub(do.bitcast(biased, x.type), _like(x, _WHOLE + _BIAS))


def _mantissa(do: Any, x: Vector) -> Vector:
    """Return x with its exponent set to zero, which puts it between 1 and 2."""
    bits = _bits(do, x)
    fraction = do.and_(bits, _like(bits, (1 << _MANTISSA_BITS) - 1))
    return do.bitcast(do.or_(fraction, _bits(do, _like(x, 1.0))), x.type)


def _two_to(do: Any, exponent: Vector) -> Vector:
    """Return 2 to a whole power; 0 if that is too small for a double, or the power is NaN."""
    least = _like(exponent, -_BIAS)
    bits = _bits(do, do.fadd(larger(do, exponent, least), _like(exponent, _WHOLE + _BIAS)))
    return do.bitcast(do.shl(bits, _like(bits, _MANTISSA_BITS)), exponent.type)


class Plain:
    """The probability itself. It is the fastest, but underflows below 2^-1022."""

    parts = 1

    def __init__(self, do: Any, flags: tuple[str, ...]) -> None:
        self.do, self.flags = do, flags

    def read(self, stored: Vector) -> Weight:
        """Return the weight that an array holds as `stored`."""
        return (stored,)

    def write(self, a: Weight) -> Vector:
        """Undo `read`. A larger weight is always stored as a larger double."""
        return a[0]

    def read_likelihood(self, entry: Vector) -> Weight:
        """Return the weight of an entry in a table of evidence."""
        return (entry,)

    def of(self, probability: Vector) -> Weight:
        """Return the weight of a plain probability."""
        return (probability,)

    def probability(self, a: Weight) -> Vector:
        """Undo `of`."""
        return a[0]

    def add(self, a: Weight, b: Weight) -> Weight:
        """Return a + b."""
        return (self.do.fadd(a[0], b[0], flags=self.flags),)

    def multiply(self, a: Weight, b: Weight) -> Weight:
        """Return a * b."""
        return (self.do.fmul(a[0], b[0], flags=self.flags),)

    def invert(self, a: Weight) -> Weight:
        """Return 1 / a."""
        return (self.do.fdiv(_like(a[0], 1.0), a[0]),)

    def normalise(self, a: Weight) -> Weight:
        """Return the same weight, with any mantissa between 1 and 2."""
        return a

    def leading(self, a: Weight) -> Weight:
        """Return the largest power of two that is at most a. Dividing by it rounds nothing."""
        return (_binade(self.do, a[0])[0],)

    def exponent(self, a: Weight) -> Vector:
        """Return the exponent of `leading(a)`."""
        return _binade(self.do, a[0])[1]

    def log(self, a: Weight) -> Vector:
        """Return the natural logarithm."""
        return _apply(self.do, "log", a[0])


class Logarithmic(Plain):
    """Its natural logarithm, for Viterbi, whose sum of two weights is the larger of them."""

    def add(self, a: Weight, b: Weight) -> Weight:
        return (larger(self.do, a[0], b[0]),)

    def of(self, probability: Vector) -> Weight:
        return (_apply(self.do, "log", probability),)

    def multiply(self, a: Weight, b: Weight) -> Weight:
        if not self.flags or instruction_set()[0] not in ("AVX2", "AVX-512"):
            return (self.do.fadd(a[0], b[0]),)
        # As a * 1 + b it rounds the same, but leaves the processor's adders free to compare.
        one, kind = _apply(self.do, "arithmetic.fence", _like(a[0], 1.0)), a[0].type
        return (call(self.do, f"llvm.fmuladd.v{kind.count}f64", kind, a[0], one, b[0]),)

    def invert(self, a: Weight) -> Weight:
        return (self.do.fneg(a[0]),)


class Wide(Plain):
    """A mantissa m and a whole exponent e, for m * 2^e. It cannot underflow.

    A sum needs no logarithm, so it vectorises. Zero is any m with e = -inf. Sums and products let m
    drift until it is normalised. In an array the two share one double, e + (m - 1) with 1 <= m < 2,
    which is as precise as a logarithm would be.
    """

    parts = 2

    def read(self, stored: Vector) -> Weight:
        do, exponent = self.do, _apply(self.do, "floor", stored)
        fraction = larger(do, do.fsub(stored, exponent), _like(stored, 0.0))
        return do.fadd(fraction, _like(stored, 1.0)), exponent

    def write(self, a: Weight) -> Vector:
        mantissa, exponent = self.normalise(a)
        return self.do.fadd(exponent, self.do.fsub(mantissa, _like(mantissa, 1.0)))

    def read_likelihood(self, entry: Vector) -> Weight:
        """Evidence comes as logarithms; the mantissa is a Taylor series of 2^fraction."""
        do = self.do
        binary = do.fmul(entry, _like(entry, 1 / math.log(2)))
        exponent = _apply(do, "rint", binary)
        fraction = larger(do, do.fsub(binary, exponent), _like(entry, -0.5))
        mantissa = _like(entry, 0.0)
        for n in range(13, -1, -1):  # The next term would be below the last bit.
            coefficient = _like(entry, math.log(2) ** n / math.factorial(n))
            product = do.fmul(mantissa, fraction, flags=self.flags)
            mantissa = do.fadd(product, coefficient, flags=self.flags)
        return mantissa, exponent

    def of(self, probability: Vector) -> Weight:
        do = self.do
        positive = do.fcmp_ordered(">", probability, _like(probability, 0.0))
        exponent = do.select(positive, _binade(do, probability)[1], _like(probability, -math.inf))
        return _mantissa(do, probability), exponent

    def probability(self, a: Weight) -> Vector:
        return self.do.fmul(a[0], _two_to(self.do, a[1]))

    def add(self, a: Weight, b: Weight) -> Weight:
        do, exponent = self.do, larger(self.do, a[1], b[1])
        terms = (self.probability((m, do.fsub(e, exponent))) for m, e in (a, b))
        total = do.fadd(*terms), exponent
        # This changes no result, but lets the compiler skip adding a constant zero.
        zero = do.fcmp_ordered("==", b[1], _like(exponent, -math.inf))
        return tuple(do.select(zero, *parts) for parts in zip(a, total, strict=True))

    def multiply(self, a: Weight, b: Weight) -> Weight:
        return self.do.fmul(a[0], b[0]), self.do.fadd(a[1], b[1])

    def invert(self, a: Weight) -> Weight:
        return *super().invert(a), self.do.fneg(a[1])

    def normalise(self, a: Weight) -> Weight:
        return _mantissa(self.do, a[0]), self.exponent(a)

    def leading(self, a: Weight) -> Weight:
        return _like(a[0], 1.0), self.exponent(a)

    def exponent(self, a: Weight) -> Vector:
        return self.do.fadd(a[1], super().exponent(a))

    def log(self, a: Weight) -> Vector:
        return self.do.fadd(super().log(a), self.do.fmul(a[1], _like(a[1], math.log(2))))
