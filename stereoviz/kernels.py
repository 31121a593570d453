"""Compiling functions with numba, and caching the machine code on disk."""

import glob
import hashlib
import inspect
import pickle
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

T = TypeVar("T")

# Everything but the no-NaN promise: NaN marks masked pixels.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
_POLL_SECONDS = 0.05

_COMPILERS: dict[subprocess.Popen[bytes], tuple[str, ...]] = {}


def kernel(function: Callable[..., T]) -> Callable[..., T]:
    """Compile a function with numba: serial, cached on disk if possible, and free of the GIL."""
    return _Kernel(function)


class _Kernel(CPUDispatcher):
    """Other kernels call a copy that is inlined into them, and so needs no Python wrapper and no cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, **_OPTIONS})
        # numba refuses if no folder is writable; the kernel is then compiled on every run.
        with suppress(RuntimeError):
            self._cache = _Cache(function)

    @cached_property
    def _inlined(self) -> Any:
        return numba.njit(self.py_func, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._inlined)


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


class _SourceKeyedFiles(IndexDataCacheFile):
    """One file for each signature, which names the sources that it was compiled from.

    numba watches only a kernel's own file, yet compiles in the kernels and constants of others. It also
    writes an index before the code that it lists, so another process could load what an old version left.
    """

    def __init__(self, function: Callable[..., Any], folder: str, base: str) -> None:
        super().__init__(folder, base, None)
        self._function, self._pattern = function, f"{glob.escape(base)}.*.nbc"

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (_source_digest(self._function), self._dump(data)))

    def load(self, key: Any) -> Any:
        data = self._current(self._name(key))
        return data and pickle.loads(data)

    def any_current(self) -> bool:
        return any(self._current(file.name) for file in Path(self._cache_path).glob(self._pattern))

    def _name(self, key: Any) -> str:
        signature, processor, _ = key
        return self._data_name(
            int.from_bytes(hashlib.sha256(repr((signature, processor)).encode()).digest()[:6])
        )

    def _current(self, name: str) -> bytes | None:
        try:
            digest, data = self._load_data(name)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            return None
        return data if digest == _source_digest(self._function) else None


class _Cache(FunctionCache):
    _impl_class = _CacheFiles

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _SourceKeyedFiles(function, self.cache_path, self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that its compiler needs, which takes longer than loading every kernel.
        rtsys.initialize(context)
        while True:
            awaited = any(
                self._py_func.__module__.startswith(modules) and process.poll() is None
                for process, modules in list(_COMPILERS.items())
            )
            with self._guard_against_spurious_io_errors():
                if (loaded := self._load_overload(signature, context)) or not awaited:
                    return loaded
            time.sleep(_POLL_SECONDS)


def needs_compiling(function: Any) -> bool:
    """Whether a kernel has a cache that lacks it, which another process could fill."""
    return isinstance(function._cache, _Cache) and not function._cache._cache_file.any_current()


@contextmanager
def left_to(process: subprocess.Popen[bytes], modules: tuple[str, ...]) -> Iterator[None]:
    """While `process` runs, wait for it to cache the kernels of modules with these prefixes. Then end it."""
    _COMPILERS[process] = modules
    try:
        yield
    finally:
        del _COMPILERS[process]
        process.kill()
        process.wait()


@cache
def _source_digest(function: Any) -> bytes:
    """A hash of a kernel's file, of the constants that it reads, and of the same for each kernel it calls."""
    digest = hashlib.sha256(numba.__version__.encode())
    for file in (__file__, inspect.getfile(function)):
        digest.update(Path(file).read_bytes())
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if hasattr(value, "__wrapped__"):
            digest.update(_source_digest(value.__wrapped__))
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | tuple | np.generic):
            digest.update(pickle.dumps(value))
    return digest.digest()
