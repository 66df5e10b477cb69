"""Stored tables that other options made than a run has."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spark_jobs.errors import UserError
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.storage.manifest import Manifest
from spark_jobs.terminal import flag


class Difference(NamedTuple):
    table: str
    option: str
    stored: Any
    wanted: Any


def differences(
    stages: Sequence[Stage], settings: Settings, manifests: Mapping[str, Manifest]
) -> Iterator[Difference]:
    """Options that only describe one input are not compared."""
    writers = {table.name: stage for stage in stages for table in stage.writes}
    groups = {group for stage in stages for group in stage.option_groups if group.rewires_stages}
    switches = {option for group in groups for option in group.model_fields}
    for stage in stages:
        if not (manifest := manifests.get(stage.name)) or manifest.is_emptied:
            continue
        wanted = _values(stage, settings.overridden(stage.fixed))
        # A value may be stored in another spelling, such as a relative path.
        respelled = _values(stage, Settings(manifest.settings))
        compared = stage.shared_options if stage.reads_input else wanted
        for option in sorted(wanted.keys() & compared):
            stored = manifest.settings.get(option, wanted[option])
            if wanted[option] not in (stored, respelled.get(option, stored)):
                yield Difference(stage.name, option, stored, wanted[option])
        reads = {table.name for table in stage.reads}
        for source in sorted((reads ^ manifest.inputs.keys()) & writers.keys()):
            if source not in manifests or source in reads:
                used = _values(writers[source], Settings({}))
            else:
                used = manifests[source].settings
            for option, value in _values(writers[source], settings).items():
                if option in switches and used.get(option, value) != value:
                    yield Difference(stage.name, option, used[option], value)


def check_other_batches(
    stages: Sequence[Stage],
    settings: Settings,
    manifests: Mapping[str, Manifest],
    changed: set[str],
) -> None:
    """Refuse a batch whose options, or whose wiring, would change what other batches stored."""
    shared = {option for stage in stages for option in stage.shared_options}
    documents = manifests["documents"]
    for table, option, stored, wanted in differences(stages, settings, manifests):
        # A table that an earlier run's options have outdated is simply renewed.
        is_known = documents.options is None or documents.outdates(table, manifests[table])
        if option in shared and (option in changed or not is_known):
            raise UserError(
                f"The table {table} of the stored batches was built with {flag(option)} "
                f"{_shown(stored)}, but this run has {_shown(wanted)}. To change it for all "
                "batches, first run with the new value and without --input and --batch."
            )


def _values(stage: Stage, settings: Settings) -> dict[str, Any]:
    """Nothing, where the settings name code that this run has not loaded."""
    try:
        return settings.values(stage.option_groups)
    except UserError:
        return {}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        is_range = len(value) == 2 and isinstance(value[0], int)
        return "-".join(map(str, value)) if is_range else f"({len(value)} values)"
    return "none" if value is None else str(value)
