"""What `--build clean` did with a document, and the evidence for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from spark_jobs.errors import UserError
from spark_jobs.results.arrow_values import numbers, strings
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.table_reader import Condition, TableReader, in_parallel, one_of
from spark_jobs.terminal import clipped

QUOTED_CHARACTERS = 300

_SPAN = {"start": "int64", "end": "int64", "words": "int64", "text": "string"}
_CUT = pa.struct(_SPAN | {"reason": "string", "documents": "int64"})
_MATCH = pa.struct(_SPAN | {"test_file": "string", "test_row": "int64", "test_item": "string"})
FATES = pa.schema(
    {
        "doc_id": "string",
        "batch": "string",
        "kept": "bool",
        "reason": "string",
        "kept_id": "string",
        "kept_batch": "string",
        "similarity": "double",
        "evidence": "string",
        "cuts": pa.list_(_CUT),
        "contamination": pa.list_(_MATCH),
    }
)

Row = dict[str, Any]
Key = tuple[str, str]


def why(folder: OutputFolder, doc_ids: Sequence[str], batch: str | None = None) -> pa.Table:
    """A row of `FATES` for each id, in each batch that has it."""
    return pa.Table.from_pylist(fates(folder, doc_ids, batch), FATES)


def fates(folder: OutputFolder, doc_ids: Sequence[str], batch: str | None = None) -> list[Row]:
    """As `why`, for callers that cannot wait for Arrow's conversions, which import pandas."""
    folder.table("removals", "clean")
    is_named = one_of("doc_id", strings(doc_ids))

    def by_document(table: str, *columns: str) -> dict[Key, list[Row]]:
        found, reader = defaultdict(list), folder.table(table, "clean")
        for row in _rows(reader, is_named, columns or reader.schema.names):
            found[row.pop("doc_id"), row.pop("batch")].append(row)
        return found

    known = by_document("documents", "batch")
    batches = [each for each in folder.manifests["documents"].batches if batch in (None, each)]
    keys = []
    for doc_id in dict.fromkeys(doc_ids):
        if not (own := [(doc_id, each) for each in batches if (doc_id, each) in known]):
            place = folder.path if batch is None else f"the batch {batch} of {folder.path}"
            raise UserError(f"There is no document {doc_id} in {place}. See documents.doc_id.")
        keys += own

    removals, filtered = by_document("removals"), by_document("filtered")
    cuts, matches = by_document("cuts"), by_document("contamination")
    rows: list[Row] = [
        dict.fromkeys(FATES.names)
        | {"doc_id": key[0], "batch": key[1], "kept": key not in removals}
        | next(iter(removals.get(key, [])), {})
        | {"evidence": filtered[key][0]["evidence"] if key in filtered else None}
        | {"cuts": _in_order(cuts[key]), "contamination": _in_order(matches[key])}
        for key in keys
    ]
    _quote_spans(folder, rows)
    _quote_items(folder, [match for row in rows for match in row["contamination"]])
    return rows


def _rows(table: TableReader, condition: Condition, columns: Sequence[str]) -> Iterator[Row]:
    others = [name for name in columns if name != condition.column]
    for rows in in_parallel(lambda group: group.read_where([condition], *others), table.row_groups):
        yield from rows.to_pylist() if rows else ()


def _in_order(spans: list[Row]) -> list[Row]:
    return sorted(spans, key=lambda span: [value or 0 for value in span.values()])


def _quote_spans(folder: OutputFolder, rows: list[Row]) -> None:
    listed = [(row, span) for row in rows for span in (*row["cuts"], *row["contamination"])]
    places = [((row["doc_id"], row["batch"]), span["start"], span["end"]) for row, span in listed]
    beginnings = [
        (key, start, min(end, start + QUOTED_CHARACTERS + 1)) for key, start, end in places
    ]
    for (_, span), text in zip(listed, folder.excerpts(beginnings), strict=True):
        span["text"] = quotation(text)


def _quote_items(folder: OutputFolder, matches: list[Row]) -> None:
    if not matches:
        return
    has_row = one_of("test_row", numbers(np.array([match["test_row"] for match in matches])))
    items = _rows(folder.table("test_items", "clean"), has_row, ["test_file", "fields"])
    texts = {
        (item["test_file"], item["test_row"]): quotation(" | ".join(item["fields"]))
        for item in items
    }
    for match in matches:
        match["test_item"] = texts[match["test_file"], match["test_row"]]


def quotation(text: str) -> str:
    return clipped(text, QUOTED_CHARACTERS)
