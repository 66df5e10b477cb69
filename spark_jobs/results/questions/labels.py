"""The documents' values in a column of `metadata` or `documents`, and choosing by them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spark_jobs.corpus.tables import DOCUMENT_LABELS
from spark_jobs.errors import UserError
from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.kernels.chunks import batched_by
from spark_jobs.results.arrow_values import strings
from spark_jobs.results.document_text import document_keys
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.table_reader import TableReader
from spark_jobs.terminal import nearest

Only = str | Sequence[str] | Mapping[str, object] | None
"""`"year=2020,2021"`, a list of such conditions, or `{"year": [2020, 2021]}`."""

_KEYS_AT_ONCE = 700_000
_VALUES_NAMED = 30


@dataclass(frozen=True)
class Labels:
    column: str
    values: pa.StringArray
    """The distinct values. Null is one of them if a document has none."""

    codes: Array
    """For each row of `encoded`, in the order of its row groups, an index into `values`."""

    def rows_with(self, wanted: object) -> Array:
        """A mask of the rows that have one of the values. Text may list several, with commas."""
        if isinstance(wanted, str):
            values = [each.replace(r"\,", ",") for each in re.split(r"(?<!\\),", wanted)]
            if -1 in self._codes_of(values) and -1 not in self._codes_of([wanted]):
                values = [wanted]
        else:
            listed = wanted if isinstance(wanted, Iterable) else [wanted]
            values = [str(it).lower() if isinstance(it, bool) else str(it) for it in listed]
        codes = self._codes_of(values)
        if -1 in codes:
            raise self._unknown(values[codes.index(-1)])
        return np.isin(self.codes, codes)

    def _codes_of(self, values: list[str]) -> list[int]:
        found = pc.index_in(strings(values), self.values).to_pylist()
        return [-1 if code is None else code for code in found]

    def _unknown(self, value: str) -> UserError:
        known = sorted(self.values.drop_null()[:10_000].to_pylist())
        message = f"No document has the {self.column} {value!r}."
        if not known:
            return UserError(f"{message} None has any.")
        total = len(self.values) - self.values.null_count
        more = f", and {total - _VALUES_NAMED:,} more" if total > _VALUES_NAMED else ""
        named = ", ".join(known[:_VALUES_NAMED])
        return UserError(f"{message} There are: {named}{more}.{nearest(value, known)}")


class Labeller:
    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder
        self.labels = cache(self._read)

    def chosen(self, only: Only) -> Array | None:
        """A mask of the rows of `encoded` that meet every condition. None stands for all."""
        masks = [self.labels(column).rows_with(wanted) for column, wanted in _conditions(only)]
        return np.logical_and.reduce(masks) if masks else None

    def _read(self, column: str) -> Labels:
        table, stored = self._holder_of(column)
        encoded = self._folder.table("encoded", build="ngrams")
        codes = np.zeros(sum(group.rows for group in encoded.row_groups), np.int32)
        distinct = [pc.unique(rows[stored]) for _, rows in table.scan_narrow(stored)]
        values = pc.unique(pa.chunked_array(distinct, pa.string()))
        # A block nested-loop join, so that only four bytes a document stay in memory.
        for labelled in _in_blocks(table, "doc_id", "batch", stored):
            keys = document_keys(labelled)
            own = to_numpy(pc.index_in(labelled[stored], values))
            start = 0
            for rows in _in_blocks(encoded, "doc_id", "batch"):
                places = pc.index_in(document_keys(rows), keys)
                found = to_numpy(pc.indices_nonzero(places.is_valid())).astype(np.int64)
                codes[start + found] = own[to_numpy(places.drop_null())]
                start += len(rows)
        return Labels(column, values, codes)

    def _holder_of(self, column: str) -> tuple[TableReader, str]:
        folder, wanted = self._folder, column.strip()
        manifest = folder.manifests.get("metadata")
        names: list[str] = manifest.settings.get("metadata", []) if manifest else []
        alike = [name for name in names if name.casefold() == wanted.casefold()]
        if manifest and alike:
            missing = [
                it for it in folder.manifests["documents"].batches if it not in manifest.batches
            ]
            if missing or not folder.has("metadata"):
                which = f"the batches {', '.join(missing)}" if missing else "the input"
                raise UserError(
                    f"The table metadata in {folder.path} does not cover all documents. "
                    f"Give {which} again, with --metadata {' '.join(names)}."
                )
            table = folder.table("metadata")
            return table, table.schema.names[
                2 + names.index(wanted if wanted in alike else alike[0])
            ]
        if wanted.lower() in DOCUMENT_LABELS:
            return folder.table("documents"), wanted.lower()
        known = list(dict.fromkeys([*names, *DOCUMENT_LABELS]))
        raise UserError(
            f"There is no column {wanted!r}. Choose from {', '.join(known)}."
            f"{nearest(wanted, known)} A run with --metadata COLUMN stores one of the input."
        )


def _conditions(only: Only) -> Iterator[tuple[str, object]]:
    if isinstance(only, Mapping):
        yield from only.items()
        return
    for condition in [only] if isinstance(only, str) else only or []:
        column, equals, values = condition.partition("=")
        if not equals:
            raise UserError(f"--only {condition}: give COLUMN=VALUE, or COLUMN=VALUE,VALUE.")
        yield column, values


def _in_blocks(table: TableReader, *columns: str) -> Iterator[pa.Table]:
    parts = (rows for _, rows in table.scan_narrow(*dict.fromkeys(columns)))
    return map(pa.concat_tables, batched_by(parts, len, _KEYS_AT_ONCE))
