"""Small corpora for tests, and reading results back with an independent Delta reader."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from spark_jobs.cli import main


def write_corpus(folder, texts, files=1, **other_columns):
    """{id: text} as Parquet files. Returns the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    ids, values = pa.array(list(texts), pa.string()), pa.array(texts.values(), pa.string())
    table = pa.table({"id": ids, "text": values, **other_columns})
    for file in range(files):
        rows = pa.array(range(file, len(table), files), pa.int64())
        pq.write_table(table.take(rows), folder / f"part-{file}.parquet")
    return folder


def rows_of(output, table, *columns):
    """A table's rows, as tuples of the named columns or else as dictionaries."""
    # Through deltalake's own file system, Arrow's threads can abort the process as it exits.
    names = pa.table(DeltaTable(output / table).get_add_actions())["path"].to_pylist()
    files = [output / table / name for name in names]
    rows = [row for file in files for row in pq.ParquetFile(file).read().to_pylist()]
    return [tuple(row[name] for name in columns) for row in rows] if columns else rows


def zipf_words(random, count, vocabulary=300):
    ranks = range(1, vocabulary + 1)
    return [f"w{rank}" for rank in random.choices(ranks, [1 / rank for rank in ranks], k=count)]


def status_of(output, capsys):
    capsys.readouterr()
    main(["status", str(output), "--json"])
    return json.loads(capsys.readouterr().out)


def files_that_hold(output, text):
    """Of every kind, in any letter case. Parquet files are unpacked first."""

    def content(file):
        rows = pq.read_table(file).to_pylist() if file.suffix == ".parquet" else ""
        return (file.read_bytes() + repr(rows).encode()).lower()

    files = [file for file in output.rglob("*") if file.is_file()]
    return [file for file in files if text.lower().encode() in content(file)]
