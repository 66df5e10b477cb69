"""Starting a command that only reads without the libraries that it never uses."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder


class _Refusing(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:  # type: ignore[override]
        if name in ("pandas", "scipy"):
            raise ModuleNotFoundError(name, name=name)


@contextmanager
def without_pandas_and_scipy() -> Iterator[None]:
    """Arrow and numba import these if they can, which would take longer than the command."""
    sys.meta_path.insert(0, finder := _Refusing())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
