"""Compacting the tables that batches have grown, and deleting files that no version needs."""

import time
from collections.abc import Iterator, Sequence

from spark_jobs.errors import UserError
from spark_jobs.pipeline.store import Store, is_scratch
from spark_jobs.pipeline.tables import Table


def compact(store: Store, known: Sequence[Table], retain_hours: int) -> Iterator[str]:
    """Yields what was done to each table. No row changes, so no table becomes stale."""
    # Merging files would spoil an order that a reader prunes by.
    ordered = {table.name for table in known if set(table.prune_by) - {"batch", "doc_id", "start"}}
    if store.record("documents") is None:
        raise UserError(f"{store.place} holds no tables of spark-ngrams.")
    with store.opened_for_writing():
        for name in sorted({*store.listed_names(), *(table.name for table in known)}):
            try:
                record = store.record(name)
            except UserError:
                continue  # Someone else's.
            if record is None:
                continue
            if is_scratch(name):
                if record.finished < time.time() - 3600 * retain_hours:
                    store.drop(name)
                continue
            is_compacted = len(record.batches) > 1 and name not in ordered
            if is_compacted:
                store.session().sql(f"OPTIMIZE {store.identifier(name)}")
            store.vacuum(name, retain_hours)
            yield f"{name:<20} {'compacted and ' if is_compacted else ''}vacuumed"
