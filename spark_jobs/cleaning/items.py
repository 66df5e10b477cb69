"""Reading the test sets of `--decontaminate` into the output, which then remembers them.

The option's stored value is each path with a digest of its files. It enters the fingerprints, so a
later run that inherits it finds `test_items` current, and opens no file.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from spark_jobs.cleaning.options import DecontaminateOptions
from spark_jobs.cleaning.tables import TEST_ITEMS
from spark_jobs.errors import UserError
from spark_jobs.pipeline.mapping import Rows, map_each, union
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.storage.store import SessionOnDemand, Store
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.sources.files import InputFile
from spark_jobs.sources.filesystems import ArrowFiles, full_address, origin_of, spark_address
from spark_jobs.sources.listing import Listing, list_input
from spark_jobs.sources.notes import place_of
from spark_jobs.sources.options import WHOLE_RECORDS
from spark_jobs.sources.parsing import parse_files
from spark_jobs.terminal import abridged

_DIGEST_LENGTH = 16
_READ_BYTES = 2**20


def with_pinned_test_sets(given: Mapping[str, Any], store: Store) -> dict[str, Any]:
    """The options of a call, with `PATH@DIGEST` for each test set. Moving one changes nothing."""
    if not (paths := Settings(given)[DecontaminateOptions].decontaminate):
        return dict(given)
    pinned, manifest = _pinned(_listed(paths, store.session)), store.manifest(TEST_ITEMS.name)
    stored = manifest.settings["decontaminate"] if manifest else []
    return {**given, "decontaminate": stored if _digests(stored) == _digests(pinned) else pinned}


@stage(writes=[TEST_ITEMS])
def read_test_sets(options: DecontaminateOptions, work: Workspace) -> DataFrame:
    """Files in; a row for each record, or each line of a text, out."""
    if not options.decontaminate:
        return work.empty(TEST_ITEMS.schema)
    paths = [pinned.rpartition("@")[0] for pinned in options.decontaminate]
    listing = _listed(paths, lambda: work.spark)
    if _pinned(listing) != options.decontaminate:
        raise UserError(
            f"The test sets {abridged(paths)} have changed, and the output has not stored them. "
            "Name them again with --decontaminate."
        )
    if unread := [*listing.unsupported, *listing.broken]:
        work.stats["notes"] = [f"Not read as test sets, for their format: {abridged(unread)}."]
    by_address = {file.address: file for file in listing.files}

    def as_items(records: pa.RecordBatch) -> Rows:
        items = [item for row in records.to_pylist() for item in _items(row, by_address)]
        return pa.Table.from_pylist(items, TEST_ITEMS.schema)

    records = _records(listing, work)
    items = work.keep(map_each(records, as_items, TEST_ITEMS.schema))
    filled = {name for (name,) in items.select("test_file").distinct().collect()}
    for path, addresses in listing.inputs.items():
        if filled.isdisjoint(by_address[address].name for address in addresses):
            raise UserError(f"--decontaminate {path}: it holds no test item. Check the path.")
    return items


def _listed(paths: list[str], session: SessionOnDemand) -> Listing:
    try:
        listing = list_input(sorted(set(map(full_address, paths))), WHOLE_RECORDS, None, session)
    except UserError as problem:
        reason = str(problem).replace("The input", "The test set").partition(" If it is plain")[0]
        raise UserError(f"--decontaminate: {reason}") from None
    for path, addresses in listing.inputs.items():
        if not addresses:
            raise UserError(f"--decontaminate {path}: it holds no file that spark-ngrams reads.")
    return listing


def _pinned(listing: Listing) -> list[str]:
    files, pinned = {file.address: file for file in listing.files}, []
    for path, addresses in listing.inputs.items():
        digest = hashlib.sha256()
        for file in map(files.__getitem__, addresses):
            digest.update(repr((file.name, file.size)).encode())
            system = listing.system_of(file)
            if file.format.kind == "delta" or not isinstance(system, ArrowFiles):
                digest.update(repr(file.version).encode())
                continue
            try:
                with system.open(file.address) as content:
                    while block := content.read(_READ_BYTES):
                        digest.update(block)
            except PermissionError:
                raise UserError(f"Cannot read {file.address}: permission is denied.") from None
        pinned.append(f"{path}@{digest.hexdigest()[:_DIGEST_LENGTH]}")
    return pinned


def _digests(pinned: list[str]) -> list[str]:
    return sorted(each[-_DIGEST_LENGTH:] for each in pinned)


def _records(listing: Listing, work: Workspace) -> DataFrame:
    """`source`, `row`, and the `record` as JSON, with the `text` of what is no record."""
    frames = [_delta_records(file, work) for file in listing.files if file.format.kind == "delta"]
    if files := [file for file in listing.files if file.format.kind != "delta"]:
        # A reader's own message would advise options that only apply to the input.
        options = WHOLE_RECORDS.model_copy(update={"bad_records": "quarantine"})
        parsed = work.keep(union(parse_files(files, listing, options, work, with_records=True)))
        for bad in parsed.where(F.col("role") == "rejected").orderBy("source", "row").take(1):
            reason = bad.message.partition(" Give --")[0].partition("; give --")[0].rstrip(".")
            raise UserError(f"Cannot read the test set {place_of(bad.source, bad.row)}: {reason}.")
        documents = parsed.where(F.col("role") == "document")
        frames.append(documents.select("source", "row", "record", "text"))
    return union(frames)


def _delta_records(table: InputFile, work: Workspace) -> DataFrame:
    """A table's rows have no order, so they are numbered by their content."""
    address = table.address
    url = spark_address(address) if origin_of(address) else work.engine.table_url(address)
    rows = work.spark.read.format("delta").option("versionAsOf", table.version).load(url)
    records = rows.select(F.to_json(F.struct("*")).alias("record"))
    row = F.row_number().over(Window.partitionBy(F.lit(0)).orderBy("record")).cast("long")
    no_text = F.lit(None).cast("string").alias("text")
    return records.select(F.lit(address).alias("source"), row.alias("row"), "record", no_text)


def _items(row: dict[str, Any], files: dict[str, InputFile]) -> Iterator[dict[str, Any]]:
    file = files[row["source"]]
    may_be_header = file.format.kind == "delimited" and row["row"] == 1
    item = {"test_file": file.name, "may_be_header": may_be_header}
    if file.format.kind not in ("plain", "markup"):
        yield item | {"test_row": row["row"], "fields": [*_strings(json.loads(row["record"]))]}
        return
    for number, line in enumerate((row["text"] or "").split("\n"), row["row"] or 1):
        if line.strip():
            yield item | {"test_row": number, "fields": [line]}


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), str):
            yield value
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
