"""How Numba compiles our code, and where the machine code is kept between runs.

Numba's own `cache=True` raises where nothing is writable, even with a warm cache, and it misses a
change to a function that is called from another file. So this replaces a private class, and
pyproject.toml pins Numba to the releases that it has been tried with.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba import extending
from numba.core import caching, types
from numba.cpython.unsafe.numbers import trailing_zeros

from twentynine.game.solver import JitDisabled

if getattr(numba.config, "DISABLE_JIT", False):
    # As plain Python, the code would lack its LLVM intrinsics and its 64-bit overflow.
    raise JitDisabled(
        "the solver and `expert` run only when compiled, and NUMBA_DISABLE_JIT is set. Unset it, "
        'or play `expert` by name, as in run_match(bot, "expert"), which ignores it'
    )

F = TypeVar("F", bound=Callable[..., Any])


# Compiled code allocates nothing, so counting references to arrays (`_nrt`) would only slow it.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_njit: Any = numba.njit
intrinsic: Any = extending.intrinsic


def inner(function: F, **options: bool) -> F:
    """Compile a function that only compiled code may call."""
    dispatcher = _njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    template = dispatcher.get_call_template

    def one_version(args: Any, keywords: Any) -> Any:
        # Numba would compile a copy for each width of integer, and for each constant.
        whole = (types.Integer, types.Boolean)
        return template([types.int64 if isinstance(a, whole) else a for a in args], keywords)

    dispatcher.get_call_template = one_version
    compiled: F = dispatcher
    return compiled


def inlined(function: F) -> F:
    """As `inner`, but the code is copied into each caller, for a call that costs too much."""
    return inner(function, forceinline=True)


def entry(function: F) -> F:
    """Compile a function for Python to call, on its first call, and keep the result on disk."""
    dispatcher = _njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _Cache(function)
    compiled: F = dispatcher
    return compiled


@cache
def _digest(folder: Path) -> str:
    """A hash of the compiled sources: those that import this module, in `folder` or beside it."""
    sources = {*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")}
    texts = (path.read_bytes() for path in sorted(sources))
    compiled = [Path(__file__).read_bytes(), *(t for t in texts if __name__.encode() in t)]
    return sha256(b"".join(compiled)).hexdigest()


class _Locator:
    """Tells Numba which folder holds a function's machine code, and when that is out of date."""

    def __init__(self, folder: Path, stamp: str) -> None:
        self._folder, self._stamp = folder, stamp

    def from_function(self, _function: object, _source: str) -> "_Locator":
        return self

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return "0"


def _cache_at(locator: _Locator, function: Callable[..., Any]) -> Any:
    """Numba's cache of this function, kept where the locator says."""
    impl = type("Impl", (caching.CompileResultCacheImpl,), {"_locator_classes": [locator]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": impl})(function)


class _Cache(caching.NullCache):
    """A function's machine code on disk: beside its source, or else in the user's cache folder.

    The first is preferred, as a sandboxed bot can read it too. Code is read from the first folder
    that has it, and written to the first that can be written.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        source = Path(function.__code__.co_filename).parent
        install = sha256(os.fsencode(source) + sys.version.encode()).hexdigest()[:16]
        folders = [source / "__pycache__"]
        with suppress(RuntimeError):  # for a user with no home
            folders.append(platformdirs.user_cache_path("twentynine") / install)
        # The sources are hashed now, as they may change before this process compiles.
        self._locators = [_Locator(folder, _digest(source)) for folder in folders]
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for locator in self._locators:
            with suppress(Exception):  # a damaged cache only costs a compile
                if found := _cache_at(locator, self._function).load_overload(sig, target_context):
                    return found
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        for locator in self._locators:
            with suppress(Exception):
                locator.ensure_cache_path()
                store = _cache_at(locator, self._function)
                store.flush()  # a damaged index can't be added to
                store.save_overload(sig, cres)
                return


def _count_bits(_context: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


count_bits: Callable[[int], int] = intrinsic(_count_bits)
lowest_bit: Callable[[int], int] = trailing_zeros  # type: ignore[assignment]
"""The place of the lowest bit that is set: of a suit's cards, the highest. 64 for no bits."""
