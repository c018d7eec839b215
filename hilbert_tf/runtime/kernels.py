"""Loops that numba compiles. Importing a module that declares some does not import numba."""

import functools
from collections.abc import Callable
from typing import Any


class kernel:  # noqa: N801 (a decorator)
    """Compiles a function on its first call, to run without the GIL. Kernels may call each other.

    The machine code is kept for later runs, if there is a folder that can be written.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._dispatcher(*arguments, **keywords)

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_

    @functools.cached_property
    def _dispatcher(self) -> Any:
        return compiled()(self._function)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`kernel` with numba's own options. It imports numba at once."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return _numba().njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # a read-only install with no home folder
            return _numba().njit(function, nogil=True, **options)

    return decorate


@functools.cache
def can_compile() -> bool:
    """A machine that only trains from stored counts need not have numba."""
    try:
        import numba  # noqa: F401
    except ImportError:
        return False
    return True


def prefetch(array: Any, row: Any) -> None:
    """In a kernel, starts loading array[row] into the cache. A row past the end does no harm."""


def lowest_bit(bits: Any) -> Any:
    """The place of the lowest 1. In a kernel it is one instruction."""
    return (int(bits) & -int(bits)).bit_length() - 1


@functools.cache
def _numba() -> Any:
    """numba, taught the two functions above."""
    import numba
    from llvmlite import ir
    from numba import extending, types

    extending.type_callable(prefetch)(lambda _: lambda array, row: types.none)
    extending.type_callable(lowest_bit)(lambda _: lambda bits: bits)

    @extending.lower_builtin(prefetch, types.Array, types.Integer)
    def lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], signature.args[1], types.intp)
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        offset = builder.mul(row, builder.extract_value(array.strides, 0))
        address = builder.gep(builder.bitcast(array.data, pointer), [offset])
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, to keep, as data
        return context.get_dummy_value()

    @extending.lower_builtin(lowest_bit, types.Integer)
    def lower_lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba
