"""The distributed suffix array.

Kosasa, Shibuki and Mori send suffixes to sampled ranges by their first word, and each range reads
on in the corpus until its order is settled, which is quadratic in a long repeat. Here a sample of
the suffixes is ranked first, after which a short record settles any comparison (`sort_keys`).

The sample is ranked by naming its windows and sorting the suffixes of the text of those names.
That text is 3/7 as long, and is reduced in the same way until it fits in one task.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pyspark.sql import DataFrame

from spark_jobs.kernels.messages import Message
from spark_jobs.pipeline.mapping import map_messages
from spark_jobs.pipeline.shuffle import Shuffle
from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.doubling import BYTES_PER_SYMBOL, common_words, sort_by_doubling
from spark_jobs.suffixes.lcps import Ranges, complete_lcps, distinct_lcps
from spark_jobs.suffixes.range_sort import Text, range_notes, sort_into_ranges
from spark_jobs.suffixes.sort_keys import PERIOD, from_reduced, reduced_length, to_reduced
from spark_jobs.suffixes.tables import SUFFIX_RANGES, SUFFIX_TEXT
from spark_jobs.suffixes.text import as_messages, stored_layout
from spark_jobs.suffixes.text_layout import Layout

_BYTES_PER_SUFFIX = 48


@stage(reads=[SUFFIX_TEXT], writes=[SUFFIX_RANGES])
def sort_suffixes(suffix_text: DataFrame, work: Workspace) -> DataFrame:
    """Blocks of text in; ranges of sorted places and their LCPs out."""
    ranges, stored = _sort(Text(as_messages(suffix_text), stored_layout(work)), None, work)
    work.stats["range_sizes"] = Ranges.of(stored).sizes.tolist()
    return ranges


def _sort(text: Text, letters: Ranges | None, work: Workspace) -> tuple[DataFrame, DataFrame]:
    """The finished ranges, and the stored ones whose LCPs they complete.

    `letters` are the named windows that a reduced text is written in.
    """
    layout = text.layout
    shuffle = work.shuffle(layout.length * _BYTES_PER_SUFFIX)
    sources = {"letters": letters} if letters else {}
    keep = work.keep_without_spills  # Together, the shuffles take fifteen times the text's room.
    windows = keep(partial(sort_into_ranges, text, None, work))
    if sources:
        windows = keep(partial(complete_lcps, windows, sources, shuffle))
    sample = Ranges.of(keep(partial(_sort_sample, text, Ranges.of(windows), shuffle, work)))
    starts = sample.starts

    def send_ranks(message: Message) -> Iterator[Message]:
        places = from_reduced(message.arrays["places"], layout.length)
        return layout.scattered("ranks", places, starts[message.key] + np.arange(len(places)))

    ranks = map_messages(sample.messages, send_ranks)
    stored = keep(partial(sort_into_ranges, text, ranks, work))
    return complete_lcps(stored, sources | {"ranks": sample}, shuffle), stored


def _sort_sample(text: Text, windows: Ranges, shuffle: Shuffle, work: Workspace) -> DataFrame:
    length, first_names, weight = text.layout.length, windows.starts, text.weight * PERIOD
    reduced = Layout(reduced_length(length), text.layout.block_length)

    def name(message: Message) -> tuple[np.ndarray, np.ndarray]:
        names = first_names[message.key] + np.cumsum(message.arrays["is_new"])
        return to_reduced(message.arrays["places"], length), 2 * names + message.arrays["goes_on"]

    def assemble(key: int, messages: Iterator[Message]) -> Iterator[Message]:
        yield Message(key, "block", {"symbols": reduced.gathered(messages)})

    def sort_in_one_task(_: int, messages: Iterator[Message]) -> Iterator[Message]:
        symbols, gaps = np.zeros(reduced.length, np.int32), np.empty(first_names[-1], np.int32)
        for message in messages:
            key = int(message.arrays["key"][0])
            symbols[message.arrays["places"]] = message.arrays["symbols"]
            gaps[first_names[key] : first_names[key + 1]] = message.arrays["gaps"]
        order, ranks = sort_by_doubling(symbols, len(gaps))
        lcps = common_words(symbols, order, ranks, gaps, weight)
        del symbols, ranks, gaps
        for key, first in enumerate(range(0, len(order), 2 * reduced.block_length)):
            ranked = slice(first, first + 2 * reduced.block_length)
            arrays = {"places": order[ranked], "lcps": lcps[ranked]}
            yield Message(key, "range", arrays, range_notes(lcps[ranked]))

    def send_to_one_task(message: Message) -> Iterator[Message]:
        places, symbols = name(message)
        arrays = {"places": places, "symbols": symbols, "gaps": distinct_lcps(message.arrays)}
        yield Message(0, "names", arrays | {"key": np.array([message.key])})

    if reduced.length * BYTES_PER_SYMBOL <= work.task_memory:
        names = map_messages(windows.messages, send_to_one_task)
        return work.shuffle(0).exchange([names], sort_in_one_task)
    names = map_messages(
        windows.messages, lambda message: reduced.scattered("names", *name(message))
    )
    blocks = work.keep(shuffle.exchange([names], assemble))
    return _sort(Text(blocks, reduced, weight), windows, work)[0]
