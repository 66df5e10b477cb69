"""A failure of the storage is retried, and is never taken for a damaged file."""

import bz2
import errno
import gzip
import io
import json
import lzma
import re
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

import spark_jobs
from spark_jobs.errors import RunError, UserError
from spark_jobs.sources import retries
from spark_jobs.sources.files import InputFile
from spark_jobs.sources.filesystems import ArrowFiles
from spark_jobs.sources.formats.file_names import format_of
from spark_jobs.sources.options import SourceOptions
from spark_jobs.sources.reader import Reader, Reading, Split
from spark_jobs.sources.reading import read_split
from spark_jobs.sources.streams import decompressed, zstd

TEXTS = [Random(seed).randbytes(2000).hex() for seed in range(20)]
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def word_file():
    document = docx.Document()
    document.add_paragraph("Some words")
    return saved(document.save)


FILES = {
    "a.jsonl": LINES,
    "a.jsonl.gz": gzip.compress(LINES),
    "a.jsonl.bz2": bz2.compress(LINES),
    "a.jsonl.xz": lzma.compress(LINES),
    "a.jsonl.zst": pa.compress(LINES, "zstd", asbytes=True),
    "a.csv.gz": gzip.compress("\n".join(["text", *TEXTS]).encode()),
    "a.parquet": saved(partial(pq.write_table, pa.table({"text": TEXTS}), row_group_size=5)),
    "a.docx": word_file(),
}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(retries, "BACKOFF_SECONDS", (0, 0))


def read(address, size, opener):
    """The role and the text of each row, with bad records set aside."""
    name = address.rpartition("/")[2]
    options = SourceOptions(bad_records="quarantine")
    file = InputFile(address, name, name, format_of(name, options.other_files, named=True), size)
    results = read_split(Reader(Split(file), opener, Reading(options)))
    rows = [
        row for each in results for row in ([each] if isinstance(each, dict) else each.to_pylist())
    ]
    return [(row["role"], row.get("text")) for row in rows if row["role"] != "note"]


class Disk:
    """Its reads fail from number `first_failure` on, `failures` times."""

    def __init__(self, name, first_failure=0, failures=0):
        self.name, self.reads = name, 0
        self.failing = range(first_failure, first_failure + failures)

    def rows(self):
        disk = self

        class File(io.BytesIO):
            def read(self, size):
                disk.reads += 1
                if disk.reads - 1 in disk.failing:
                    super().read(size // 2)
                    raise OSError(errno.EIO, "Input/output error")
                return super().read(size)

        content = FILES[self.name]
        return read(self.name, len(content), partial(retries.open_resuming, partial(File, content)))


@pytest.mark.parametrize("name", FILES)
def test_any_read_may_fail(name):
    sound = Disk(name)
    expected = sound.rows()
    assert {role for role, _ in expected} == {"document"}
    for number in range(sound.reads):
        assert Disk(name, number, failures=2).rows() == expected
        with pytest.raises(RunError, match="Input/output error"):
            Disk(name, number, failures=10**6).rows()


@pytest.mark.parametrize("name", [name for name in FILES if name != "a.jsonl"])
def test_damaged_bytes_are_still_set_aside(name):
    half = FILES[name][: len(FILES[name]) // 2]
    rows = read(name, len(half), partial(retries.open_resuming, partial(io.BytesIO, half)))
    assert rows[-1][0] == "rejected"


def zstd_rows(packed):
    opener = partial(retries.open_resuming, partial(io.BytesIO, packed))
    return read("a.jsonl.zst", len(packed), opener)


def test_zstd_with_the_longest_window_and_several_frames_is_read():
    # A stream's frame states its window, as when `zstd --long=31` reads a pipe.
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(LINES) + packer.flush()
    assert packed[5] >> 3 == 31 - 10
    assert zstd_rows(packed * 2) == [("document", text) for text in TEXTS * 2]


def test_zstd_with_a_dictionary_is_not_called_corrupt():
    dictionary = zstd.train_dict(LINES.splitlines() * 5, 4096)
    packed = zstd.compress(LINES, zstd_dict=dictionary)
    with pytest.raises(UserError, match="zstd dictionary"):
        list(decompressed(io.BytesIO(packed), ".zst", len(packed)))


class Bucket(BaseHTTPRequestHandler):
    """One object, as S3 serves it. The server's `drops` says which answers break off."""

    protocol_version = "HTTP/1.1"

    def do_HEAD(self):
        self.answer(200, len(self.server.content))

    def do_GET(self):
        start, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        self.server.starts.append(start)
        body = self.server.content[start : last + 1]
        self.answer(206, len(body))
        self.close_connection = self.server.drops(start)
        self.wfile.write(body[: len(body) // 2] if self.close_connection else body)

    def answer(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.starts, server.drops = [], lambda _: False
        server.endpoint = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_s3_takes_few_requests_and_resumes_where_the_connection_dropped(bucket):
    text = Random(1).randbytes(3_000_000).hex()
    bucket.content = gzip.compress(text.encode(), 0)
    s3 = fs.S3FileSystem(
        access_key="dummy",
        secret_key="dummy",
        region="us-east-1",
        endpoint_override=bucket.endpoint,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
    )
    opener = ArrowFiles(s3, "s3://corpus", "corpus").open
    rows = partial(read, "s3://corpus/a.txt.gz", len(bucket.content), opener)
    assert rows() == [("document", text)]
    first, second = bucket.starts

    bucket.starts.clear()
    bucket.drops = lambda _: len(bucket.starts) in (2, 3)
    assert rows() == [("document", text)]
    assert bucket.starts == [first, second, second, second]

    bucket.drops = lambda start: start > 0
    with pytest.raises(RunError, match=r"storage failed while s3://corpus/a\.txt\.gz"):
        rows()


@pytest.mark.slow
def test_a_run_whose_connection_keeps_dropping_fails_and_sets_nothing_aside(
    spark, bucket, tmp_path
):
    bucket.content, bucket.drops = FILES["a.jsonl.gz"], lambda _: True
    settings = {
        "access.key": "dummy",
        "secret.key": "dummy",
        "endpoint.region": "us-east-1",
        "endpoint": bucket.endpoint,
    }
    for name, value in settings.items():
        spark.conf.set(f"fs.s3a.bucket.corpus.{name}", value)
    try:
        with pytest.raises(RunError, match="storage failed"):
            spark_jobs.run(
                "s3a://corpus/a.jsonl.gz", tmp_path, ["documents"], bad_records="quarantine"
            )
    finally:
        for name in settings:
            spark.conf.unset(f"fs.s3a.bucket.corpus.{name}")
    assert not list(tmp_path.glob("*/_delta_log/*.json"))
