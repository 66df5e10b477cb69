"""The distributed suffix array.

Kosasa, Shibuki and Mori send suffixes to sampled ranges by their first word, and each range reads
on in the corpus until its order is settled, which is quadratic in a long repeat. Here a sample of
the suffixes is ranked first, after which a short record settles any comparison (see `records`).

The sample is ranked by naming its windows and sorting the suffixes of the text of those names.
That text is 3/7 as long, and is reduced in the same way until it fits in one task.
"""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from spark_jobs.pipeline.stage import stage
from spark_jobs.pipeline.workspace import Workspace
from spark_jobs.suffixes.blocks import Layout
from spark_jobs.suffixes.doubling import BYTES_A_SYMBOL, common_words, sort_by_doubling
from spark_jobs.suffixes.lcps import Ranges, complete_lcps, distinct_lcps
from spark_jobs.suffixes.packing import Parcel
from spark_jobs.suffixes.parcels import deliver, map_parcels
from spark_jobs.suffixes.range_sort import Text, range_notes, sort_into_ranges
from spark_jobs.suffixes.records import PERIOD, from_reduced, reduced_length, to_reduced
from spark_jobs.suffixes.tables import SUFFIX_RANGES, SUFFIX_TEXT
from spark_jobs.suffixes.text import as_parcels, stored_layout

_BYTES_A_SUFFIX = 48


@stage(reads=[SUFFIX_TEXT], writes=[SUFFIX_RANGES])
def sort_suffixes(suffix_text: DataFrame, work: Workspace) -> DataFrame:
    """Blocks of text in; ranges of sorted places and their LCPs out."""
    ranges, stored = _sort(Text(as_parcels(suffix_text), stored_layout(work)), None, work)
    work.facts["range_sizes"] = Ranges.of(stored).sizes.tolist()
    return ranges


def _sort(text: Text, letters: Ranges | None, work: Workspace) -> tuple[DataFrame, DataFrame]:
    """The finished ranges, and the stored ones whose LCPs they complete.

    `letters` are the named windows that a reduced text is written in.
    """
    layout = text.layout
    tasks = work.tasks_for(layout.length * _BYTES_A_SUFFIX)
    sources = {"letters": letters} if letters else {}
    windows = work.keep(sort_into_ranges(text, None, work))
    if sources:
        windows = work.keep(complete_lcps(windows, sources, tasks))
    sample = Ranges.of(work.keep(_sort_sample(text, Ranges.of(windows), tasks, work)))
    starts = sample.starts

    def send_ranks(parcel: Parcel) -> Iterator[Parcel]:
        places = from_reduced(parcel.arrays["places"], layout.length)
        return layout.scattered("ranks", places, starts[parcel.key] + np.arange(len(places)))

    stored = work.keep(sort_into_ranges(text, map_parcels(sample.parcels, send_ranks), work))
    return complete_lcps(stored, sources | {"ranks": sample}, tasks), stored


def _sort_sample(text: Text, windows: Ranges, tasks: int, work: Workspace) -> DataFrame:
    length, first_names, weight = text.layout.length, windows.starts, text.weight * PERIOD
    reduced = Layout(reduced_length(length), text.layout.block_length)

    def name(parcel: Parcel) -> tuple[np.ndarray, np.ndarray]:
        names = first_names[parcel.key] + np.cumsum(parcel.arrays["is_new"])
        return to_reduced(parcel.arrays["places"], length), 2 * names + parcel.arrays["goes_on"]

    def assemble(key: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        yield Parcel(key, "block", {"symbols": reduced.gathered(parcels)})

    def sort_in_one_task(_: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        symbols, gaps = np.zeros(reduced.length, np.int32), np.empty(first_names[-1], np.int32)
        for parcel in parcels:
            key = int(parcel.arrays["key"][0])
            symbols[parcel.arrays["places"]] = parcel.arrays["symbols"]
            gaps[first_names[key] : first_names[key + 1]] = parcel.arrays["gaps"]
        order, ranks = sort_by_doubling(symbols, len(gaps))
        lcps = common_words(symbols, order, ranks, gaps, weight)
        del symbols, ranks, gaps
        for key, first in enumerate(range(0, len(order), 2 * reduced.block_length)):
            part = slice(first, first + 2 * reduced.block_length)
            yield Parcel(
                key, "range", {"places": order[part], "lcps": lcps[part]}, range_notes(lcps[part])
            )

    def send_to_one_task(parcel: Parcel) -> Iterator[Parcel]:
        places, symbols = name(parcel)
        arrays = {"places": places, "symbols": symbols, "gaps": distinct_lcps(parcel.arrays)}
        yield Parcel(0, "names", arrays | {"key": np.array([parcel.key])})

    if reduced.length * BYTES_A_SYMBOL <= work.task_memory:
        return deliver([map_parcels(windows.parcels, send_to_one_task)], sort_in_one_task, 1)
    names = map_parcels(windows.parcels, lambda parcel: reduced.scattered("names", *name(parcel)))
    blocks = work.keep(deliver([names], assemble, tasks))
    return _sort(Text(blocks, reduced, weight), windows, work)[0]
