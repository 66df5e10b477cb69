"""Another output's index, opened on Spark."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from spark_jobs.corpus.tables import DOCUMENTS
from spark_jobs.errors import UserError
from spark_jobs.pipeline.plan import Step, fingerprint_of
from spark_jobs.pipeline.storage.other_output import OtherOutput
from spark_jobs.pipeline.storage.places import open_store
from spark_jobs.pipeline.storage.store import SessionOnDemand
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.search.options import AgainstOptions
from spark_jobs.search.tables import PIECES, SHINGLES, SIGNATURES, TERMS

INDEX_TABLES = DOCUMENTS, PIECES, SHINGLES, TERMS, SIGNATURES
_PINNED = "against_fingerprint"


def open_index(place: AgainstOptions, work: Workspace) -> OtherOutput:
    if bool(place.against) == bool(place.against_schema):
        raise UserError(
            "--build checks needs the index to check against. "
            "Give either --against DIR or --against-schema CATALOG.SCHEMA."
        )
    spark, is_here = work.spark, work.engine.is_one_machine
    store = open_store(place.against, place.against_schema, lambda: spark, shares_files=is_here)
    return OtherOutput.holding(store, "index", INDEX_TABLES)


def pinned_index(
    steps: Sequence[Step],
    given: Mapping[str, Any],
    stored: Mapping[str, Any],
    session: SessionOnDemand,
) -> dict[str, str]:
    """The index's fingerprint, for the output to remember. An inherited index has to match it."""
    place = steps[0].settings[AgainstOptions]
    is_inherited = given.keys().isdisjoint(AgainstOptions.model_fields)
    is_used = any(AgainstOptions in step.stage.option_groups for step in steps)
    if bool(place.against) == bool(place.against_schema) or (is_inherited and not is_used):
        return {}
    is_here = os.path.isdir(place.against or "")
    store = open_store(place.against, place.against_schema, session, shares_files=is_here)
    manifests = [store.manifest(table.name) for table in INDEX_TABLES]
    found = fingerprint_of([each and each.fingerprint for each in manifests])
    if is_inherited and stored.get(_PINNED, found) != found:
        raise UserError(
            f"The index in {place.against or place.against_schema} has changed since this output "
            "was checked against it. Name it again with --against to check all documents anew."
        )
    return {_PINNED: found}
