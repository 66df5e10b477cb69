"""Parquet without Spark: for one local file, and for the files whose names Spark skips."""

from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.parquet as pq

from spark_jobs.errors import UserError
from spark_jobs.sources.columns import choose_columns
from spark_jobs.sources.parsed import Row
from spark_jobs.sources.reader import Reader
from spark_jobs.sources.records import SAMPLE_RECORDS, fields_of, record_document


def read(reader: Reader) -> Iterator[Row]:
    with reader.open(reader.file.address) as content:
        try:
            batches = pq.ParquetFile(content).iter_batches(SAMPLE_RECORDS)
            records = chain.from_iterable(batch.to_pylist() for batch in batches)
            if first := [*islice(records, SAMPLE_RECORDS)]:
                chosen = choose_columns(fields_of(first), reader.options, reader.file.address)
                for row, record in enumerate(chain(first, records), 1):
                    yield record_document(reader, chosen, record, row)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise UserError(f"it is truncated or corrupt ({str(error).strip()})") from None
