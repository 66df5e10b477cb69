"""The Russian lattice by calling pymorphy3 on each word: `INPUT OUTPUT PROCESSES`.

It writes the rows that we do, to Parquet, but finds no sentences and no parts of speech.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pymorphy3
import regex

from benchmarks.word_pattern import word_pattern

SCHEMA = pa.schema(
    {
        "doc_id": "string",
        "start": "int64",
        "end": "int64",
        "form": "string",
        "lemma": "string",
        "tag": "string",
        "weight": "float64",
    }
)


def analyse_file(file: Path, output: Path) -> None:
    parse, words = pymorphy3.MorphAnalyzer(result_type=None).parse, regex.compile(word_pattern())
    with pq.ParquetWriter(output / file.name, SCHEMA) as writer:
        for documents in pq.ParquetFile(file).iter_batches(batch_size=50):
            edges = [
                (document["id"], word.start(), word.end(), word[0], lemma, str(tag), score)
                for document in documents.to_pylist()
                for word in words.finditer(document["text"])
                for _, tag, lemma, score, _ in parse(word[0].lower())
            ]
            if edges:
                writer.write_table(pa.table(list(zip(*edges, strict=True)), schema=SCHEMA))


def main(source: Path, output: Path, processes: int) -> None:
    output.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(processes) as pool:
        list(pool.map(partial(analyse_file, output=output), sorted(source.glob("*.parquet"))))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
