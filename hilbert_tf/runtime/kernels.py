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

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_

    @functools.cached_property
    def _dispatcher(self) -> Any:
        import numba

        try:
            return numba.njit(self._function, cache=True, nogil=True)
        except RuntimeError:  # a read-only install with no home folder
            return numba.njit(self._function, nogil=True)
