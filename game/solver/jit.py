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

    def __init__(self, source: Path, folder: Path) -> None:
        self._source, self._folder = source, folder

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return _digest(self._source.parent)

    def get_disambiguator(self) -> str:
        return "0"


def _cache_in(folder: Path, function: Callable[..., Any]) -> Any:
    """Numba's cache of this function, kept in this folder."""

    class Locator(_Locator):
        @classmethod
        def from_function(cls, _function: object, source: str) -> _Locator:
            return cls(Path(source), folder)

    impl = type("Impl", (caching.CompileResultCacheImpl,), {"_locator_classes": [Locator]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": impl})(function)


class _Cache(caching.NullCache):
    """A function's machine code on disk: beside its source, or else in the user's cache folder.

    The first is preferred, as a sandboxed bot can read it too. Code is read from the first folder
    that has it, and written to the first that can be written.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        source = Path(function.__code__.co_filename).parent
        install = sha256(os.fsencode(source) + sys.version.encode()).hexdigest()[:16]
        self._folders = [source / "__pycache__"]
        with suppress(RuntimeError):  # for a user with no home
            self._folders.append(platformdirs.user_cache_path("twentynine") / install)
        self._function = function
        _digest(source)  # hash the sources now: they may change before this process compiles

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for folder in self._folders:
            with suppress(Exception):  # a damaged cache only costs a compile
                if found := _cache_in(folder, self._function).load_overload(sig, target_context):
                    return found
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        for folder in self._folders:
            with suppress(Exception):
                folder.mkdir(parents=True, exist_ok=True)
                store = _cache_in(folder, self._function)
                store.flush()  # a damaged index can't be added to
                store.save_overload(sig, cres)
                return


def _count_bits(_context: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


def _lowest_bit(_context: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.int64), build


count_bits: Callable[[int], int] = intrinsic(_count_bits)
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
"""The place of the lowest bit that is set: of a suit's cards, the highest. 64 for no bits."""
