"""The stages behind the search index."""

from dataclasses import replace

from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.stage import Stage
from spark_jobs.pipeline.storage.other_output import version_of
from spark_jobs.search.checks import check_documents
from spark_jobs.search.options import AgainstOptions
from spark_jobs.search.shingles import index_documents, invert_shingles
from spark_jobs.search.signatures import sign_pieces, weigh_documents
from spark_jobs.search.stored import INDEX_TABLES
from spark_jobs.search.term_weights import weigh_terms

RESULTS: dict[str, list[str]] = {
    "index": ["terms", "tfidf", "signatures", "shingles"],
    "checks": ["checks"],
}


def stages(settings: Settings) -> list[Stage]:
    index = version_of(settings[AgainstOptions].against, INDEX_TABLES)
    return [
        index_documents,
        invert_shingles,
        weigh_terms.rewired({}, normalize=None),  # The index is of plain words.
        weigh_documents,
        sign_pieces,
        replace(check_documents, version=f"{check_documents.version} {index}"),
    ]
