"""Compiling functions with numba, and caching the machine code on disk."""

import hashlib
import inspect
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache

T = TypeVar("T")

# Everything but the no-NaN promise: NaN marks masked pixels.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Callable[..., T]) -> Callable[..., T]:
    """Compile a function with numba: serial, cached on disk if possible, and free of the GIL."""
    # Unless it is inlined, a called kernel rounds differently when fresh than when loaded from the cache.
    compiled = numba.njit(
        function,
        nogil=True,
        fastmath=_FAST_MATH,
        error_model="numpy",
        forceinline=True,
        no_cfunc_wrapper=True,
    )
    # numba refuses if no folder is writable; the kernel is then compiled on every run.
    with suppress(RuntimeError):
        compiled._cache = _SourceKeyedCache(function)
    return compiled


class _WriteCheck:
    """numba tests a folder with `tempfile`, which on Windows can retry "access denied" for hours."""

    get_cache_path: Callable[[], str]

    def ensure_cache_path(self) -> None:
        folder = Path(self.get_cache_path())
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f"{secrets.token_hex(8)}.tmp"
        probe.touch(exist_ok=False)
        probe.unlink()


class _CacheFiles(CompileResultCacheImpl):
    _locator_classes = tuple(
        type(locator.__name__, (_WriteCheck, locator), {})
        for locator in CompileResultCacheImpl._locator_classes
    )


class _SourceKeyedCache(FunctionCache):
    """numba watches only a kernel's own file, yet compiles in the kernels and constants of others."""

    _impl_class = _CacheFiles

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return *super()._index_key(signature, codegen), _source_digest(self._py_func)


@cache
def _source_digest(function: Any) -> bytes:
    """A hash of a kernel's file, of the constants that it reads, and of the same for each kernel it calls."""
    digest = hashlib.sha256(Path(inspect.getfile(function)).read_bytes())
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if hasattr(value, "py_func"):
            digest.update(_source_digest(value.py_func))
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | tuple | np.generic):
            digest.update(pickle.dumps(value))
    return digest.digest()
