"""The parent of a local session's Python workers: it imports their libraries once for all."""

import gc
import os
import sys


def main() -> None:
    # Spark puts its zipped sources first. They hold no bytecode, and every task re-reads their
    # directories. A local session's Python has the same PySpark installed.
    archives = ("pyspark.zip", "-src.zip", ".jar")
    sys.path[:] = [entry for entry in sys.path if not entry.endswith(archives)]
    for entry in [entry for entry in sys.path_importer_cache if entry.endswith(archives)]:
        del sys.path_importer_cache[entry]
    # A thread started at import would be missing after the fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")

    gc.disable()
    import pandas  # noqa: F401
    import pyarrow as pa
    import pyspark.daemon
    import pyspark.worker

    import spark_jobs.stages  # noqa: F401
    from spark_jobs.text.interning import hash_strings

    hash_strings(pa.array(["numba sets itself up at the first call of any kernel"]))
    # Spark collects garbage after every task; this spares it the libraries' objects.
    gc.freeze()
    gc.enable()
    pyspark.daemon.manager()


if __name__ == "__main__":
    main()
