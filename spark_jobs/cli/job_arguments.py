"""The flags and the TOML file that describe a run."""

import os
import tomllib
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from spark_jobs.cli import COMMANDS
from spark_jobs.errors import UserError
from spark_jobs.job import Job, option_groups
from spark_jobs.launch import session
from spark_jobs.pipeline.settings import flag
from spark_jobs.pipeline.store import open_store
from spark_jobs.sources.source import CatalogTable
from spark_jobs.stages import DEFAULT_RESULTS, RESULTS


def job_parser(command: str) -> ArgumentParser:
    parser = ArgumentParser(
        prog=f"spark-ngrams {command}",
        usage="%(prog)s --input PATH... --output DIR [options]",
        description=f"{COMMANDS[command].capitalize()}. Commands: {', '.join(COMMANDS)}.",
        argument_default=SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--input", nargs="+", action="extend", metavar="PATH", help="files, folders or globs")
    add("--input-table", metavar="NAME", help="a catalog table to read instead")
    add("--output", metavar="DIR", help="the folder of the Delta tables")
    add("--output-schema", metavar="CATALOG.SCHEMA", help="a catalog schema to write instead")
    results = f"any of {', '.join(RESULTS)} (default: {','.join(DEFAULT_RESULTS)})"
    add("--build", nargs="+", action="extend", metavar="A,B", help=results)
    add("--config", metavar="FILE", help="a TOML file of options; flags win")
    add("--verbose", action="store_true", help="show Spark's own log")
    fields = {name: field for each in option_groups() for name, field in each.model_fields.items()}
    for name, field in fields.items():
        add(flag(name), **_flag_details(field))
    return parser


def job_from(flags: Namespace) -> Job:
    options = vars(flags).copy()
    if config := options.pop("config", None):
        options = _overlaid(_read_config(config), options)
    paths, table = options.pop("input", None), options.pop("input_table", None)
    if paths and table:
        raise UserError("Give either --input or --input-table, not both.")
    given_input = CatalogTable(table) if table else [paths] if isinstance(paths, str) else paths
    store = open_store(
        options.pop("output", None),
        options.pop("output_schema", None),
        cache(partial(session, verbose=options.pop("verbose", False))),
        shares_files="SPARK_REMOTE" not in os.environ,
    )
    return Job.checked(given_input, store, options.pop("build", ()), options)


def _flag_details(field: FieldInfo) -> dict[str, Any]:
    description = (field.description or "").replace("%", "%%")
    if field.annotation is bool:
        return {"action": BooleanOptionalAction, "help": description}
    if get_origin(field.annotation) in (list, tuple):
        return {"nargs": "+", "action": "extend", "help": description}
    kinds = [field.annotation, *get_args(field.annotation)]
    choices = [
        str(word) for each in kinds if get_origin(each) is Literal for word in get_args(each)
    ]
    default = "" if field.default is None else f" (default: {field.default})"
    return {"metavar": "|".join(choices) or None, "help": description + default}


def _read_config(path: str) -> dict[str, Any]:
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"--config {path}: {error}") from error
    return {name.replace("-", "_"): value for name, value in values.items()}


def _overlaid(config: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    """Flags win, also over the file's other way to name the input or the output."""
    for alternatives in ({"input", "input_table"}, {"output", "output_schema"}):
        if alternatives & flags.keys():
            config = {name: value for name, value in config.items() if name not in alternatives}
    return config | flags
