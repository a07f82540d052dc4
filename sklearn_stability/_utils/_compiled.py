"""Loops that Numba compiles, if the `fast` extra is installed. Each has a NumPy fallback."""

import os
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from importlib import import_module
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def use_compiled() -> bool:
    """Tell whether to call compiled loops. SKLEARN_STABILITY_COMPILED=0 turns them off."""
    return os.environ.get("SKLEARN_STABILITY_COMPILED") != "0" and _numba_works()


@cache
def _numba_works() -> bool:
    try:
        return not import_module("numba").config.DISABLE_JIT
    except (ImportError, OSError):  # missing, or made for another NumPy
        return False


def compiled(function: Function) -> Function:
    """Compile a function on its first call, which `use_compiled()` must allow.

    It releases the GIL, and follows IEEE arithmetic in the order written, except that a product
    and a sum may be fused into one rounding. It may call compiled functions of its own file only,
    since the cache on disk does not notice changes to other files.
    """
    return cast(Function, update_wrapper(_Compiled(function, {"contract"}), function))


def compiled_sum(function: Function) -> Function:
    """Do as `compiled`, for a function that only sums products, and may do so in any order."""
    return cast(Function, update_wrapper(_Compiled(function, {"contract", "reassoc"}), function))


class _Compiled:
    def __init__(self, function: Callable[..., Any], liberties: set[str]) -> None:
        self._function = function
        self._liberties = liberties

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    @cached_property
    def _dispatcher(self) -> Any:
        njit = import_module("numba").njit
        options = {"nogil": True, "error_model": "numpy", "fastmath": self._liberties}
        try:
            return njit(cache=True, **options)(self._function)
        except RuntimeError:  # no folder for the cache can be written
            return njit(**options)(self._function)

    @property
    def _numba_type_(self) -> Any:
        # Numba reads this when one compiled function calls another.
        return import_module("numba").typeof(self._dispatcher)
