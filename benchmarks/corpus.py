"""The benchmark's inputs, each built on first use and kept in the data folder.

Build some by name: `python -m benchmarks.corpus --data DIR corpus small`.
"""

import argparse
import json
import random
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks import debian

DEFAULT_DATA = Path.home() / ".cache" / "spark-ngrams" / "bench"
FILES = 8
ROWS_PER_GROUP = 1000
SMALL_BYTES = 1_000_000
HUGE_DOCUMENTS = 3
COPIES = 1_000_000
RARE_WORDS = 20_000_000
SHARED_WORDS = 20_000
_REFRAIN = "the end of the line "
_WORD = re.compile(r"([^\W_]+)")


def path(name: str, data: Path) -> Path:
    """The folder that holds the named input.

    `NAME:FORM` is another form of the input `NAME`, such as `corpus:jsonl` or `small:tenfold`.
    """
    folder = data / name.replace(":", "-")
    if not folder.exists():
        unfinished = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        base, _, form = name.rpartition(":")
        if base:
            FORMS[form](read(base, data), unfinished)
        else:
            write_parquet(SOURCES[name](data), unfinished)
        unfinished.rename(folder)
    return folder


def read(name: str, data: Path) -> pa.Table:
    """A Parquet input's `id` and `text`, in the order of the ids."""
    documents = pq.read_table(path(name, data))
    # Sorting joins all text into one array, which holds 2 GB at most.
    return documents.sort_by("id") if documents.nbytes < 2**31 else documents


def write_parquet(
    documents: pa.Table, folder: Path, prefix: str = "part", rows_per_group: int = ROWS_PER_GROUP
) -> None:
    for number, share in enumerate(_shares(documents)):
        pq.write_table(share, folder / f"{prefix}-{number}.parquet", row_group_size=rows_per_group)


def _shares(documents: pa.Table) -> Iterator[pa.Table]:
    """Files of like size, dealt in turn, so that a peer with a task for each file is not idle."""
    for first in range(min(FILES, len(documents))):
        yield documents.take(list(range(first, len(documents), FILES)))


def _packages(packages: dict[str, tuple[str, ...]], data: Path) -> pa.Table:
    ids, texts = zip(*debian.documents(packages, data), strict=True)
    return pa.table({"id": ids, "text": texts})


def _small(data: Path) -> pa.Table:
    """A megabyte of pages. A manual's pages come with their sources, so some are duplicates."""
    documents = read("corpus", data)
    ids, sizes = documents["id"].to_pylist(), pc.binary_length(documents["text"]).to_pylist()
    rows_by_page: dict[str, list[int]] = {}
    for row, doc_id in enumerate(ids):
        if sizes[row] < SMALL_BYTES // 50:
            rows_by_page.setdefault(re.sub(r"\.(html|rst.*)$", "", Path(doc_id).name), []).append(
                row
            )
    pages = list(rows_by_page.values())
    random.Random(0).shuffle(pages)
    chosen: list[int] = []
    while sum(sizes[row] for row in chosen) < SMALL_BYTES:
        chosen += pages.pop()[:3]
    return documents.take(sorted(chosen))


def _json_lines(documents: pa.Table, folder: Path) -> None:
    for number, share in enumerate(_shares(documents)):
        with (folder / f"part-{number}.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in share.to_pylist())


def _chats(documents: pa.Table, folder: Path) -> None:
    """JSON Lines, with each half of a text as a message."""
    messages = [
        [{"role": "user", "content": half} for half in (text[:middle], text[middle:])]
        for text in documents["text"].to_pylist()
        for middle in [len(text) // 2]
    ]
    _json_lines(pa.table({"id": documents["id"], "messages": messages}), folder)


def _arrow(documents: pa.Table, folder: Path) -> None:
    for number, share in enumerate(_shares(documents)):
        with pa.ipc.new_stream(folder / f"part-{number}.arrow", share.schema) as stream:
            stream.write_table(share, ROWS_PER_GROUP)


def _one_text_file(documents: pa.Table, folder: Path) -> None:
    (folder / "all.txt").write_text("\n\n".join(documents["text"].to_pylist()), encoding="utf-8")


def _short_rows(documents: pa.Table, folder: Path) -> None:
    """A row for each line."""
    lines = pc.list_flatten(pc.split_pattern(documents["text"], "\n"))
    ids = pa.array(range(len(lines))).cast(pa.string())
    write_parquet(pa.table({"id": ids, "text": lines}), folder, rows_per_group=100_000)


def _huge_documents(documents: pa.Table, folder: Path) -> None:
    texts = documents["text"].to_pylist()
    volumes = ["\n\n".join(texts[first::HUGE_DOCUMENTS]) for first in range(HUGE_DOCUMENTS)]
    ids = [f"volume-{number}" for number in range(HUGE_DOCUMENTS)]
    write_parquet(pa.table({"id": ids, "text": volumes}), folder)


def _skewed(documents: pa.Table, folder: Path) -> None:
    """Three text files, in which one phrase over and over stands for every other document."""
    for first in range(HUGE_DOCUMENTS):
        with (folder / f"volume-{first}.txt").open("w", encoding="utf-8") as volume:
            for row in range(first, len(documents), HUGE_DOCUMENTS):
                text = documents["text"][row].as_py()
                volume.write(text if row % 2 else _REFRAIN * (len(text) // len(_REFRAIN)))
                volume.write("\n")


def _with_refrain(documents: pa.Table, folder: Path) -> None:
    """One passage of 60 words ends every document."""
    passage = " ".join(f"clause{number}" for number in range(60))
    texts = pc.binary_join_element_wise(documents["text"], passage, "\n")
    write_parquet(pa.table({"id": documents["id"], "text": texts}), folder)


def _with_copies(documents: pa.Table, folder: Path) -> None:
    write_parquet(documents, folder)
    text = next(text for text in documents["text"].to_pylist() if 300 < len(text) < 400)
    ids = [f"copy/{number}" for number in range(COPIES)]
    write_parquet(pa.table({"id": ids, "text": pa.repeat(text, COPIES)}), folder, "copies")


def _with_rare_words(documents: pa.Table, folder: Path) -> None:
    """Further documents of 500 words, none of which occurs twice."""
    write_parquet(documents, folder)
    words = pa.array(np.random.default_rng(0).permutation(RARE_WORDS) + 10**9).cast(pa.string())
    texts = pc.binary_join(pa.ListArray.from_arrays(range(0, RARE_WORDS + 1, 500), words), " ")
    ids = [f"rare/{number}" for number in range(len(texts))]
    write_parquet(pa.table({"id": ids, "text": texts}), folder, "rare")


def _share(is_chosen: Callable[[int], bool]) -> Callable[[pa.Table, Path], None]:
    def write(documents: pa.Table, folder: Path) -> None:
        write_parquet(documents.filter(list(map(is_chosen, range(len(documents))))), folder)

    return write


def _near_pair(documents: pa.Table, folder: Path) -> None:
    """A document and a near copy: the least input that leaves no step of a job out."""
    text = next(text for text in documents["text"].to_pylist() if len(text.split()) > 100)
    write_parquet(pa.table({"id": ["one", "other"], "text": [text, f"{text} again"]}), folder)


def _rewritten(copies: int, documents: pa.Table, folder: Path) -> None:
    """The text, and rewritings of it that share few phrases and no documents.

    Each rewriting swaps words with others of like frequency, and respells a quarter of the rare
    ones. Word frequencies and the duplicates within a copy stay. With ten copies the vocabulary
    grows about threefold, as Heaps' law has it, and the distinct n-grams nearly tenfold.
    """
    write_parquet(documents, folder, "copy0")
    pieces = [_WORD.split(text.lower()) for text in documents["text"].to_pylist()]
    counts = Counter(word for of_text in pieces for word in of_text[1::2])
    ranked = [word for word, _ in counts.most_common()]
    lists = pa.array(pieces, pa.large_list(pa.large_string()))
    del pieces
    coded, nothing = lists.values.dictionary_encode(), pa.scalar("", pa.large_string())
    distinct = coded.dictionary.to_pylist()
    for copy in range(1, copies):
        swap = _substitution(ranked, random.Random(copy))
        ids = [f"copy{copy}/{doc_id}" for doc_id in documents["id"].to_pylist()]
        swapped = pa.array([swap.get(piece, piece) for piece in distinct], pa.large_string())
        rewritten = pa.LargeListArray.from_arrays(lists.offsets, swapped.take(coded.indices))
        texts = pc.binary_join(rewritten, nothing).cast(pa.string())
        write_parquet(pa.table({"id": ids, "text": texts}), folder, f"copy{copy}")


def _substitution(ranked: list[str], chance: random.Random) -> dict[str, str]:
    swap: dict[str, str] = {}
    ending = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=2))
    start = 0
    while start < len(ranked):
        band = ranked[start : 2 * start + 16]
        for word, other in zip(band, chance.sample(band, len(band)), strict=True):
            respelt = start > SHARED_WORDS and chance.random() < 0.25
            swap[word] = other + ending if respelt else other
        start += len(band)
    return swap


SOURCES: dict[str, Callable[[Path], pa.Table]] = {
    "corpus": lambda data: _packages(debian.ENGLISH, data),
    "japanese": lambda data: _packages(debian.JAPANESE, data),
    "small": _small,
}
FORMS: dict[str, Callable[[pa.Table, Path], None]] = {
    "jsonl": _json_lines,
    "chats": _chats,
    "arrow": _arrow,
    "text": _one_text_file,
    "rows": _short_rows,
    "huge": _huge_documents,
    "tenfold": partial(_rewritten, 10),
    "fiftyfold": partial(_rewritten, 50),
    "refrain": _with_refrain,
    "copies": _with_copies,
    "rare-words": _with_rare_words,
    "skewed": _skewed,
    "first-95": _share(lambda row: row % 20 > 0),
    "last-5": _share(lambda row: row % 20 == 0),
    "pair": _near_pair,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("names", nargs="+", help=f"{'|'.join(SOURCES)}[:{'|'.join(FORMS)}]")
    arguments = parser.parse_args()
    for name in arguments.names:
        print(path(name, arguments.data))


if __name__ == "__main__":
    main()
