"""`spark-ngrams export`. Only the formats of n-gram counts import Spark."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from pydantic import Field

from spark_jobs.cli.arguments import add_engine, command_parser
from spark_jobs.cli.printing import print_lines
from spark_jobs.errors import UserError
from spark_jobs.export.options import MarkerOptions
from spark_jobs.options import MemoryOptions, Options, Size
from spark_jobs.pipeline.settings import Settings
from spark_jobs.terminal import counted, flag

_OF_TABLES = ("jsonl", "parquet", "csv")
_OF_COUNTS = ("tsv", "srilm", "web1t")
_COUNTING_OPTIONS = MarkerOptions.model_fields | MemoryOptions.model_fields
_ONLY_FOR = {
    **dict.fromkeys(["shard_size", "compression"], _OF_TABLES),
    **dict.fromkeys([*MarkerOptions.model_fields, "output_schema"], _OF_COUNTS),
}


class _ShardOptions(Options):
    shard_size: Size | None = Field(None, ge=1)


def main(arguments: list[str]) -> None:
    flags = _parser().parse_args(arguments)
    if bool(flags.output) == bool(flags.output_schema):
        raise UserError("Give either the --output of a run as DIR, or its --output-schema.")
    for name, formats in _ONLY_FOR.items():
        if getattr(flags, name) and flags.format not in formats:
            raise UserError(f"{flag(name)} is only for --format {', '.join(formats)}.")
    print_lines(_EXPORTS[flags.format](flags))


def _table(flags: Namespace) -> Iterator[str]:
    from spark_jobs.results.files.table_export import export_table
    from spark_jobs.results.output import OutputFolder

    shard_size = Settings(vars(flags))[_ShardOptions].shard_size
    done = export_table(
        OutputFolder(flags.output),
        flags.table,
        flags.format,
        flags.to,
        shard_size=shard_size,
        compression=flags.compression,
        overwrite=flags.overwrite,
        raw=flags.raw,
    )
    in_files = f", in {counted(done.files, 'file')}" if shard_size else ""
    yield f"Wrote {counted(done.rows, 'row')} of {flags.table} to {flags.to}{in_files}"
    yield from done.notes


def _model(flags: Namespace) -> Iterator[str]:
    _check_table(flags, "model")
    from spark_jobs.export.arpa import write_arpa
    from spark_jobs.results.files.destination import Destination
    from spark_jobs.results.files.table_export import current_table
    from spark_jobs.results.output import OutputFolder

    destination = Destination(flags.to, overwrite=flags.overwrite)
    folder = OutputFolder(flags.output)
    current_table(folder, "model")
    yield f"Wrote {counted(write_arpa(folder, destination), 'n-gram')} to {flags.to}"


def _counts(flags: Namespace) -> Iterator[str]:
    _check_table(flags, "ngrams")
    from spark_jobs.export.exporting import export
    from spark_jobs.launch.on_demand import OnDemand, needs_of_output
    from spark_jobs.results.files.formulas import formulas_note

    sessions = OnDemand(flags.engine, is_command=True, verbose=flags.verbose)
    sessions.choose_for(needs_of_output(store := sessions.store(flags.output, flags.output_schema)))
    options = {name: getattr(flags, name) for name in _COUNTING_OPTIONS}
    lines, formulas = export(
        store, flags.format, flags.to, options, overwrite=flags.overwrite, raw=flags.raw
    )
    yield f"Wrote {counted(lines, 'n-gram')} to {flags.to}"
    if formulas:
        yield formulas_note(formulas)


_EXPORTS = {
    **dict.fromkeys(_OF_TABLES, _table),
    **dict.fromkeys(_OF_COUNTS, _counts),
    "arpa": _model,
}


def _check_table(flags: Namespace, table: str) -> None:
    if flags.table not in (None, table):
        raise UserError(
            f"--format {flags.format} writes the table {table}. "
            f"For {flags.table}, give --format {', '.join(_OF_TABLES)}."
        )


def _parser() -> ArgumentParser:
    parser = command_parser("export")
    add = parser.add_argument
    add("output", nargs="?", metavar="DIR", help="the --output of a run")
    add("--format", required=True, choices=_EXPORTS, help="for a table, the counts or the model")
    add("--to", required=True, metavar="PATH", help="compressed if it ends in .gz .zst .bz2 .xz")
    add("--overwrite", action="store_true", help="replace a file, or an earlier export's folder")
    add("--raw", action="store_true", help="csv, tsv: put no ' before what looks like a formula")
    add("--verbose", action="store_true", help="show Spark's own log, and a failure's trace")

    add = parser.add_argument_group(f"any table: {', '.join(_OF_TABLES)}").add_argument
    add("--table", metavar="NAME", help="such as clean, duplicates or ngrams")
    add("--shard-size", metavar="SIZE", help="write a folder of files of this size, such as 500m")
    add("--compression", choices=["gz", "zst", "bz2", "xz"], help="of the files in that folder")

    counts = parser.add_argument_group(f"n-gram counts: {', '.join(_OF_COUNTS)}")
    counts.add_argument("--output-schema", metavar="CATALOG.SCHEMA", help="a catalog's, for DIR")
    for name, field in _COUNTING_OPTIONS.items():
        action = "store_true" if field.annotation is bool else "store"
        counts.add_argument(flag(name), action=action, help=field.description)
    add_engine(parser)
    return parser
