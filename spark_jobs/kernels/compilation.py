"""Compiling kernels with numba, and keeping their machine code on disk."""

import inspect
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import is_jitted

from spark_jobs.folders import can_write_in, private_temporary_folder


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a loop over arrays on first use, and keep the machine code on disk."""
    name = function.__qualname__
    # numba files the code under this name, and would not notice an edit to another file's kernel.
    function.__qualname__ = f"{name}_{_source_digest(function.__module__):x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    jit = partial(numba.njit, function, **options)
    compiled: Any = _cached(jit) or _cached_in(private_temporary_folder(), jit) or jit()
    # Sent to a worker by name. numba would send its source, to be compiled again in every run.
    compiled.__reduce_ex__ = lambda _protocol: name
    if hasattr(compiled, "get_call_template"):  # Not under NUMBA_DISABLE_JIT.
        compiled.get_call_template = partial(_for_any_value, compiled.get_call_template)
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel's inner loop, compiled into its caller. It makes and returns no array."""
    # numba's runtime would count a reference to each array at each call.
    return kernel(function, forceinline=True, _nrt=False)


def _for_any_value(template_for: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    """numba would compile a kernel again for each constant that another kernel passes to it."""
    return template_for(tuple(map(numba.types.unliteral, arguments)), keywords)


def _cached(jit: Callable[..., Any]) -> Any:
    """None if numba can write neither beside the source nor in the home folder."""
    try:
        compiled: Any = jit(cache=True)
    except RuntimeError:
        return None
    # For a source in a ZIP file, numba would find that out only after compiling.
    folder = compiled.stats.cache_path if is_jitted(compiled) else None
    return None if folder and not can_write_in(Path(folder)) else compiled


def _cached_in(folder: Path | None, jit: Callable[..., Any]) -> Any:
    if folder is None:
        return None
    settings: Any = numba.config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(folder / "kernels")
    try:
        return _cached(jit)
    finally:
        settings.CACHE_DIR = before


@cache
def _source_digest(module_name: str) -> int:
    """Of a module, and of those whose kernels it imports."""
    module = sys.modules[module_name]
    imported = {each.__module__ for each in vars(module).values() if is_jitted(each)}
    digests = sorted(map(_source_digest, imported - {module_name}))
    return zlib.crc32(f"{digests}{inspect.getsource(module)}".encode())
