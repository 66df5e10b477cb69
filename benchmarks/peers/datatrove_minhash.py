"""Near duplicates in datatrove: signatures, buckets and clusters, with no verification.

It is spared its slow steps: it splits at whitespace, keeps numbers and accents as we do, and
stops at the list of duplicates without rewriting the corpus.
"""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup.minhash import (
    MinhashConfig,
    MinhashDedupBuckets,
    MinhashDedupCluster,
    MinhashDedupSignature,
)
from datatrove.pipeline.readers import ParquetReader
from datatrove.utils.text import TextNormConfig
from datatrove.utils.word_tokenizers import WordTokenizer

from spark_jobs.launch.machine import this_machine


class Whitespace(WordTokenizer):
    def word_tokenize(self, text: str) -> list[str]:
        return text.split()

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))]


def deduplicate(source: str, output: str) -> None:
    cores = this_machine().cores
    plain = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    config = MinhashConfig(norm_config=plain)
    signatures, buckets = f"{output}/signatures", f"{output}/buckets"
    sign = MinhashDedupSignature(signatures, config, language=Whitespace())
    steps = [
        ([ParquetReader(source, read_metadata=False), sign], cores),
        (
            [MinhashDedupBuckets(signatures, buckets, config=config, lines_to_buffer=-1)],
            config.num_buckets,
        ),
        ([MinhashDedupCluster(buckets, f"{output}/remove", config, lines_to_buffer=-1)], 1),
    ]
    for number, (pipeline, tasks) in enumerate(steps):
        logs = f"{output}/logs/{number}"
        workers = min(cores, tasks)
        LocalPipelineExecutor(pipeline, tasks, workers, logging_dir=logs, start_method="fork").run()


if __name__ == "__main__":
    deduplicate(*sys.argv[1:])
