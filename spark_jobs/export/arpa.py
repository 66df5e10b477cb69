"""The table `model` as an ARPA file. It starts no engine."""

from functools import partial

import numpy as np
import pyarrow.compute as pc

from spark_jobs.kernels.arrays import Array, to_numpy
from spark_jobs.model.arpa_text import arpa_lines
from spark_jobs.model.tables import MODEL
from spark_jobs.results.arrow_values import scalar
from spark_jobs.results.files.destination import Destination
from spark_jobs.results.output import OutputFolder
from spark_jobs.results.table_reader import RowGroup, in_parallel


def write_arpa(folder: OutputFolder, destination: Destination) -> int:
    """Returns the number of n-grams."""
    groups = folder.table(MODEL.name).row_groups
    order = folder.manifests[MODEL.name].stats["order"]
    sizes = np.array([*in_parallel(partial(_rows_by_length, order), groups)])
    lengths = range(1, order + 1)
    with destination.file() as write:
        write(b"\\data\\\n")
        for length in lengths:
            write(b"ngram %d=%d\n" % (length, sizes[:, length].sum()))
        for length in lengths:
            write(b"\n\\%d-grams:\n" % length)
            pieces = [(group, row) for group, row in zip(groups, sizes, strict=True) if row[length]]
            for lines in in_parallel(partial(_lines, length, order), pieces):
                write(lines.data)
        write(b"\n\\end\\\n")
    return int(sizes.sum())


def _rows_by_length(order: int, group: RowGroup) -> Array:
    runs = pc.run_end_encode(group.read("n")["n"].combine_chunks())
    sizes = np.zeros(order + 1, np.int64)
    np.add.at(sizes, to_numpy(runs.values), np.diff(to_numpy(runs.run_ends), prepend=0))
    return sizes


def _lines(length: int, order: int, piece: tuple[RowGroup, Array]) -> Array:
    group, sizes = piece
    rows = group.read("ngram", "log_prob", "backoff")
    if sizes[length] < len(rows):
        rows = rows.filter(pc.equal(group.read("n")["n"], scalar(length)))
    return arpa_lines(rows, with_backoff=length < order)
