"""The file system behind an address: Arrow's where it has one, or else Spark's."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import BinaryIO, NamedTuple
from urllib.parse import quote, unquote

import pyarrow as pa
from pyarrow import fs
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from spark_jobs.errors import UserError
from spark_jobs.pipeline.engines.apache_spark import not_a_glob
from spark_jobs.pipeline.storage.s3 import S3_SCHEMES, s3_files
from spark_jobs.pipeline.storage.store import SessionOnDemand
from spark_jobs.sources.retries import StorageError, open_resuming, retried

_ORIGIN = re.compile(r"[a-zA-Z][\w+.-]*:(//[^/]*|(?=/))")
_VOLUMES = "/Volumes/"
_ARROW_SCHEMES = ("gs", "abfs", "abfss", "hdfs")
_OUTAGE = re.compile(
    r"""java\.net\.(Socket\w*|Connect|NoRouteToHost)Exception|ConnectionClosedException
    |ConnectTimeoutException|NoHttpResponseException|HttpChannelEOFException|SSLException
    |AWS(ClientIO|Status500|ServiceThrottled|ApiCallTimeout|NoResponse)Exception
    |BlockMissingException|hadoop\.fs\.FSError|Input/output\ error|Stale\ file\ handle""",
    re.VERBOSE,
)


class Entry(NamedTuple):
    address: str
    is_folder: bool
    size: int = 0
    modified: int = 0

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]


def origin_of(address: str) -> str:
    """The scheme and authority; empty for a local path."""
    origin = _ORIGIN.match(address)
    return origin[0] if origin else ""


def full_address(path: str) -> str:
    """The canonical form of a path or URI."""
    path = re.sub(r"^file:(//(localhost)?)?(?=/)|^dbfs:(?=/Volumes/)", "", path)
    return path.rstrip("/") if origin_of(path) else os.path.abspath(os.path.expanduser(path))


def spark_address(address: str, *, globbed: bool = False) -> str:
    """Most of Spark's readers take a path as a glob, so that `[1]` has to be escaped."""
    if not origin_of(address) and not address.startswith(_VOLUMES):
        address = f"file:{address}"
    return not_a_glob(address) if globbed else address


class ArrowFiles:
    """Lists on the driver, and opens files anywhere."""

    def __init__(self, files: fs.FileSystem, origin: str, bucket: str) -> None:
        self._files, self._origin, self._bucket = files, origin, bucket

    def open(self, address: str) -> BinaryIO:
        return open_resuming(partial(self._files.open_input_file, self._path(address)), address)

    def entry(self, address: str) -> Entry | None:
        info = retried(partial(self._files.get_file_info, self._path(address)), address)
        return None if info.type == fs.FileType.NotFound else self._entry(info)

    def children(self, folder: str) -> list[Entry]:
        listing = partial(self._files.get_file_info, fs.FileSelector(self._path(folder)))
        return [*map(self._entry, retried(listing, folder))]

    def _path(self, address: str) -> str:
        return self._bucket + address.removeprefix(self._origin)

    def _entry(self, info: fs.FileInfo) -> Entry:
        address = self._origin + info.path.removeprefix(self._bucket)
        if info.type == fs.FileType.Directory:
            return Entry(address, is_folder=True)
        return Entry(address, False, info.size or 0, info.mtime_ns or 0)


class SparkFiles:
    """Lists a file system that only Spark can reach. Spark hides names that start with `_`."""

    def __init__(self, spark: SparkSession, arrow_failure: StorageError | None = None) -> None:
        self.spark, self._arrow_failure = spark, arrow_failure
        self._files: dict[str, Entry] = {}
        self._folders: dict[str, dict[str, Entry]] = defaultdict(dict)

    def contents(self, addresses: list[str]) -> DataFrame:
        reader = self.spark.read.format("binaryFile").option("recursiveFileLookup", True)
        return reader.load([spark_address(address, globbed=True) for address in addresses])

    def entry(self, address: str) -> Entry | None:
        if not self._list(address):
            return None
        return self._files.get(address) or Entry(address, is_folder=True)

    def children(self, folder: str) -> list[Entry]:
        return [*self._folders[folder].values()]

    def _list(self, root: str) -> bool:
        try:
            files = self._entries(self.contents([root]), root)
        except Exception as failure:
            if "PATH_NOT_FOUND" in str(failure):
                return False
            kind = StorageError if self._arrow_failure or is_outage(failure) else UserError
            message = f"Spark cannot list {root}: {spark_reason(failure)}"
            raise kind(f"{message}\n{self._arrow_failure or ''}".strip()) from None
        # The log of a Delta table is among the hidden names, and has to be asked for.
        depths = [file.address.count("/", len(root)) for file in files if ".parquet" in file.name]
        for depth in range(max(depths, default=0)):
            commits = spark_address(root, globbed=True) + "/*" * depth + "/_delta_log/*.json"
            with suppress(PySparkException):
                files += self._entries(self.spark.read.format("binaryFile").load(commits), root)
        for entry in files:
            self._files[entry.address] = entry
            while len(entry.address) > len(root):
                folder = entry.address.rpartition("/")[0]
                self._folders[folder][entry.name] = entry
                entry = Entry(folder, is_folder=True)
        return True

    @staticmethod
    def _entries(files: DataFrame, root: str) -> list[Entry]:
        return [
            Entry(origin_of(root) + path_in(uri), False, size, int(modified.timestamp() * 1e9))
            for uri, size, modified in files.select("path", "length", "modificationTime").collect()
        ]


Files = ArrowFiles | SparkFiles


def path_in(uri: str) -> str:
    """The path in a URI that Spark reports."""
    return unquote(uri.removeprefix(origin_of(uri)))


def spark_reason(failure: Exception) -> str:
    """The sentence of a Spark error that a user can act on, without the plan and the trace."""
    message = str(getattr(failure, "java_exception", None) or failure).strip()
    return re.split(r"\s*SQLSTATE|\n| expected '", message)[0]


def is_outage(failure: Exception) -> bool:
    """Whether a Spark error comes from the network or a disk, and not from what was read."""
    return bool(_OUTAGE.search(str(failure)))


def files_at(address: str, session: SessionOnDemand) -> Files:
    origin = origin_of(address)
    if address.startswith(_VOLUMES) and not os.path.exists("/".join(address.split("/")[:3])):
        return SparkFiles(session())  # A Databricks Volume, seen from a remote client.
    if not origin:
        return ArrowFiles(fs.LocalFileSystem(), "", "")
    scheme, _, authority = origin.partition("://")
    # Where Arrow lacks the credentials or the library, the cluster may still have them.
    with suppress(OSError, pa.ArrowException):
        if scheme in S3_SCHEMES:
            files = ArrowFiles(s3_files(session(), authority), origin, authority)
        elif scheme in _ARROW_SCHEMES:
            system, bucket = fs.FileSystem.from_uri(f"{scheme}://{quote(authority, '@:')}/")
            files = ArrowFiles(system, origin, bucket.rstrip("/"))
        else:
            return SparkFiles(session())
        try:
            files.entry(address)
        except StorageError as failure:
            return SparkFiles(session(), failure)
        return files
    return SparkFiles(session())
