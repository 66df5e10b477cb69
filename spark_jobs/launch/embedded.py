"""Starting Sail in this process, and closing its port behind the job's own connection.

The port has no authentication, and whoever connects could run Python as this user.
"""

import atexit
import ctypes
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from spark_jobs.errors import RunError, UserError
from spark_jobs.launch.environment import environment
from spark_jobs.launch.machine import this_machine

_PYSPARK = "4.2"  # Sail refuses a later one.
_LOOPBACK = "127.0.0.1"
_CONNECT_MODE, _SET_BY_US = "SPARK_CONNECT_MODE_ENABLED", "embedded"
_NEVER_MILLISECONDS = 2**31 - 1
_CONNECT_SECONDS = 60


def is_installed() -> bool:
    return all(map(find_spec, ("pysail", "pyspark", "grpc", "grpc_status")))


def session() -> Any:
    """The process's one embedded session. PySpark's functions now build columns for it."""
    if not is_installed():
        raise UserError(
            "The embedded engine is not installed. Install spark-ngrams with its extra `embedded`, "
            "or give --engine spark."
        )
    from pyspark import __version__

    if not __version__.startswith(f"{_PYSPARK}."):
        raise UserError(
            f"The embedded engine needs PySpark {_PYSPARK}, and this is {__version__}. Install "
            "spark-ngrams with its extra `embedded` again, or give --engine spark."
        )
    os.environ.setdefault(_CONNECT_MODE, _SET_BY_US)
    return _started()


def leave() -> None:
    """Make PySpark's functions build columns for a classic session again."""
    if os.environ.get(_CONNECT_MODE) == _SET_BY_US:
        del os.environ[_CONNECT_MODE]


@cache
def _started() -> Any:
    # Everything is imported first, so that the port is open for only a few milliseconds.
    import grpc
    from pysail.spark import SparkConnectServer
    from pyspark.sql.connect.client.core import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession

    from spark_jobs.pipeline.engines import register
    from spark_jobs.pipeline.engines.embedded import Embedded

    machine = this_machine()
    # A dropped connection could never be made again, and a proxy must not see the corpus.
    channel = [("grpc.client_idle_timeout_ms", _NEVER_MILLISECONDS), ("grpc.enable_http_proxy", 0)]
    restore_signals = _saved_signal_handlers()
    with environment(_settings(machine.tasks, machine.memory_bytes)):
        server = SparkConnectServer(_LOOPBACK, 0)
        server.start()
    try:
        port = server.listening_address[1]  # type: ignore[index]
        spark: Any = SparkSession(DefaultChannelBuilder(f"sc://{_LOOPBACK}:{port}", channel))
        grpc.channel_ready_future(spark.client._channel).result(_CONNECT_SECONDS)
        close_port(port)
    except BaseException:
        server.stop()
        raise
    finally:
        restore_signals()
    spark.client.set_retry_policies([])
    spark.client.disable_reattachable_execute()
    register(engine := Embedded(spark, machine.tasks))
    # This hook of Sail's holds the GIL while it waits for tasks that need it: a hang after Ctrl-C.
    sails_hook: Any = _FunctionNamed("_shutdown_telemetry")
    atexit.unregister(sails_hook)
    atexit.register(_stop, engine, server)
    return spark


@dataclass(frozen=True, eq=False)
class _FunctionNamed:
    """Stands for a function that its library does not export, since `atexit` compares with `==`."""

    name: str

    def __eq__(self, other: object) -> bool:
        return getattr(other, "__name__", None) == self.name


def _settings(cores: int, memory_bytes: int) -> dict[str, str]:
    """Sail reads these once. Any that the user has set win."""
    defaults = {
        "RUST_LOG": "off",
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": cores,
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
        "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": memory_bytes // 2,
        "SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE": 2**60,  # The disk is the limit, not 64 GiB.
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": 10**8,
        # A filter after the scan would gather thousands of rows, however large, into one batch.
        "SAIL_PARQUET__PUSHDOWN_FILTERS": "true",
        "SAIL_PARQUET__SCHEMA_FORCE_VIEW_TYPES": "false",
    }
    # Any other mode would open ports of its own.
    return {name: os.environ.get(name, str(defaults[name])) for name in defaults} | {
        "SAIL_MODE": "local"
    }


def _saved_signal_handlers() -> Callable[[], object]:
    """Sail would end for good at the first Ctrl-C. Unlike `signal`, this works in any thread."""
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    put = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
    saved = {number: get(number) for number in (signal.SIGINT, signal.SIGTERM)}
    return lambda: [*map(put(("PyOS_setsig", ctypes.pythonapi)), saved, saved.values())]


def close_port(port: int) -> None:
    """Stop listening, and fail unless every connection that got in comes from this process."""
    listeners = [number for number, own, peer in _sockets() if own == port and peer is None]
    with open(os.devnull) as nothing:
        for number in listeners:
            # The server still owns the descriptor, so it is replaced and not closed.
            os.dup2(nothing.fileno(), number, inheritable=False)
    ends = [(own, peer) for _, own, peer in _sockets()]
    callers = {peer for own, peer in ends if own == port}
    if not listeners or not callers <= {own for own, peer in ends if peer == port}:
        raise RunError(
            "The embedded engine's port could not be closed before another program connected, so "
            "the engine was stopped. Run again, or give --engine spark."
        )


def _sockets() -> Iterator[tuple[int, int, int | None]]:
    """This process's TCP sockets: the descriptor, its port, and its peer's port if it has one."""
    for number in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            found = socket.socket(fileno=number)
            try:
                if found.family in (socket.AF_INET, socket.AF_INET6):
                    yield number, found.getsockname()[1], _peer_port(found)
            finally:
                found.detach()


def _peer_port(connection: socket.socket) -> int | None:
    try:
        return int(connection.getpeername()[1])
    except OSError:
        return None


def _stop(engine: Any, server: Any) -> None:
    engine.cancel_all()
    engine.spark.release_session_on_close = False
    engine.spark.stop()
    server.stop()
