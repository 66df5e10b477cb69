"""The flags and the TOML file that describe a run."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from spark_jobs.cli import COMMANDS
from spark_jobs.cli.arguments import add_engine
from spark_jobs.errors import UserError
from spark_jobs.job import Job, option_groups, users_option_groups
from spark_jobs.launch.engine_choice import Choice
from spark_jobs.launch.on_demand import OnDemand, needs_of
from spark_jobs.options import Options
from spark_jobs.pipeline.plugins.user_pipeline import Pipeline, load_pipeline, read_toml
from spark_jobs.sources.source import CatalogTable
from spark_jobs.stages import DEFAULT_RESULTS, RESULTS
from spark_jobs.terminal import flag


class _JobParser(ArgumentParser):
    """Reads the files first, because the options of the user's stages are flags too."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        files = ArgumentParser(self.prog, add_help=False, allow_abbrev=False)
        _add_files(files)
        named = files.parse_known_args(args)[0]
        pipeline = _pipeline_of(named.config, named.pipeline)
        groups = users_option_groups(pipeline)
        _add_options(self.add_argument_group("options of your stages"), groups, option_groups())
        flags, unknown = super().parse_known_args(args, namespace)
        vars(flags).pop("config", None)
        flags.pipeline = pipeline
        return flags, unknown


def job_parser(command: str) -> ArgumentParser:
    parser = _JobParser(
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
    _add_files(parser)
    add_engine(parser)
    add("--verbose", action="store_true", help="show Spark's own log")
    _add_options(parser, option_groups())
    return parser


def job_from(flags: Namespace) -> tuple[Job, Choice]:
    options = vars(flags).copy()
    pipeline = options["pipeline"]
    options = _overlaid(pipeline.defaults, options) | {"pipeline": replace(pipeline, defaults={})}
    paths, table = options.pop("input", None), options.pop("input_table", None)
    if paths and table:
        raise UserError("Give either --input or --input-table, not both.")
    given_input = CatalogTable(table) if table else [paths] if isinstance(paths, str) else paths
    folder, schema = options.pop("output", None), options.pop("output_schema", None)
    engine, verbose = options.pop("engine", None), options.pop("verbose", False)
    sessions = OnDemand(engine, is_command=True, verbose=verbose)
    job = Job.checked(
        given_input, sessions.store(folder, schema), options.pop("build", ()), options
    )
    return job, sessions.choose_for(needs_of(job))


def _add_files(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", metavar="FILE", help="a TOML file of options; flags win")
    stages = "Python or TOML files with stages of your own; without --build, these are built"
    add("--pipeline", nargs="+", action="extend", metavar="FILE", help=stages)


def _add_options(
    parser: Any, groups: Sequence[type[Options]], present: Sequence[type[Options]] = ()
) -> None:
    fields = {name: field for each in groups for name, field in each.model_fields.items()}
    for name, field in fields.items():
        if not any(name in group.model_fields for group in present):
            _add_option(parser, name, field)


def _add_option(parser: Any, name: str, field: FieldInfo) -> None:
    details = _flag_details(field)
    if field.annotation is bool and name.startswith("no_"):
        # argparse would take the flag itself for a negative form.
        parser.add_argument(flag(name), action="store_true", help=details["help"])
        opposite = flag(name.removeprefix("no_"))
        parser.add_argument(opposite, dest=name, action="store_false", help="the opposite")
    else:
        parser.add_argument(flag(name), **details)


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
    default = "" if field.default in (None, PydanticUndefined) else f" (default: {field.default})"
    return {"metavar": "|".join(choices) or None, "help": description + default}


def _pipeline_of(config_file: str | None, pipeline_files: list[str] | None) -> Pipeline:
    """The stages of all the files. Of their options, the config's win."""
    if not config_file:
        return load_pipeline(pipeline_files)
    config = read_toml(Path(config_file), "--config")
    options = dict(config.defaults)
    in_config = options.pop("pipeline", None)
    if pipeline_files:
        named = load_pipeline(pipeline_files)
    else:
        named = load_pipeline(in_config, Path(config_file).parent)
    return Pipeline([*named.wirings, *config.wirings], _overlaid(named.defaults, options))


def _overlaid(config: Mapping[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    """Flags win, also over the file's other way to name the input or the output."""
    for alternatives in ({"input", "input_table"}, {"output", "output_schema"}):
        if alternatives & flags.keys():
            config = {name: value for name, value in config.items() if name not in alternatives}
    return {**config, **flags}
