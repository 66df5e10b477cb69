import hashlib
import random
import re
import zlib
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from spark_jobs.kernels.varint_lists import pack_varints, unpack_varints
from spark_jobs.search import cutting
from spark_jobs.search.alignment import LONGEST_EDIT, shared_passages
from spark_jobs.search.candidates import probes_of, propose
from spark_jobs.search.options import CheckOptions
from spark_jobs.search.pieces import Pieces, spans_in
from spark_jobs.search.postings import BLOCK_POSTINGS, look_up, postings_by_range, sorted_blocks
from spark_jobs.search.sides import sides_of
from spark_jobs.search.verdict import Tally, conclude
from spark_jobs.text.options import WordOptions
from tests.corpora import zipf_words
from tests.oracles import plain_words

SIZE = 4


def rows(texts, **other_columns):
    names = [f"d{number}" for number in range(len(texts))]
    constant = {"batch": ["b"] * len(texts), "language": pa.nulls(len(texts), pa.string())}
    columns = {"doc_id": names, "source": names, "text": pa.array(texts, pa.string())}
    return pa.table(columns | constant | other_columns)


def cut(texts):
    return cutting.cut_documents(rows(texts), WordOptions(), SIZE)


def passages(text, source):
    checked, indexed = sides_of(cut([text, source]), SIZE)
    nothing = np.zeros(len(probes_of(checked.shingles)), np.bool_)
    return list(shared_passages(checked, indexed, nothing, SIZE))


def quoted(text, source):
    return [
        (text[each.start : each.end], source[each.source_start : each.source_end])
        for each in passages(text, source)
    ]


def run(prefix, start, end):
    return " ".join(f"{prefix}{number}" for number in range(start, end))


def prose(chance, words):
    endings = [" ", " ", " ", ", ", ". Žena ", "\n\n", '. "Ёж ', " 語 "]
    return "".join(word + chance.choice(endings) for word in zipf_words(chance, words, 40))


@pytest.mark.parametrize("as_gaps", [False, True])
def test_varints_come_back(as_gaps):
    values = np.array([0, 1, 127, 128, 16_383, 16_384, 2**31, 2**40, 2**56 - 1])
    packed = pack_varints(values, np.array([0, 3, 2]), np.array([9, 3, 5]), as_gaps=as_gaps)
    found, first = unpack_varints(packed, as_gaps=as_gaps)
    assert (found.tolist(), first.tolist()) == ([*values, *values[2:5]], [0, 9, 9, 12])


def test_pieces_give_back_words_counts_places_and_checksums():
    chance = random.Random(1)
    texts = ["", None, "?!", "One", "Café don’t", *(prose(chance, size) for size in (5, 300))]
    pieces = Pieces.of(cut(texts))
    words, first = pieces.words()
    spellings, counts = pieces.spellings.to_pylist(), pieces.counts()
    for row, text in enumerate(texts):
        expected = plain_words(text)
        assert [spellings[word] for word in words[first[row] : first[row + 1]]] == expected
        terms = range(*pieces.first_term[row : row + 2])
        assert {spellings[pieces.terms[term]]: counts[term] for term in terms} == Counter(expected)
        spans = spans_in(pieces.rows["spans"][row : row + 1])
        assert [plain_words(text[start:end])[0] for start, end in spans] == expected
        content = (text or "").encode()
        assert pieces.rows["crc32"][row].as_py() == zlib.crc32(content)
        assert pieces.rows["md5"][row].as_py() == hashlib.md5(content).hexdigest()


@pytest.mark.parametrize("seed", range(30))
def test_segments_give_the_pieces_of_the_whole_text(seed, monkeypatch):
    monkeypatch.setattr(cutting, "PIECE_WORDS", 10)
    chance = random.Random(seed)
    text = prose(chance, chance.randrange(3, 60))
    places = [found.end() for found in re.finditer('[ "]', text)]
    cuts = sorted({0, len(text), *chance.choices(places, k=chance.randrange(1, 20))})
    segments = [
        rows([text[start:end]], start=[start], before=[text[:start][-256:]])
        for start, end in pairwise(cuts)
    ]
    whole = cut([text])
    streamed = pa.concat_tables(cutting.cut_segments(segments, WordOptions(), SIZE))
    assert streamed.to_pylist() == whole.to_pylist()

    monkeypatch.setattr(cutting, "PIECE_WORDS", 1000)
    in_one = Pieces.of(cut([text])).shingles(SIZE)[0]
    assert Pieces.of(whole).shingles(SIZE)[0].tolist() == in_one.tolist()


@pytest.mark.parametrize("range_bits", [0, 1, 5])
def test_look_ups_equal_a_scan(range_bits):
    chance = np.random.default_rng(range_bits)
    known = np.append(chance.integers(0, 2**63, 3000), [0, 2**63 - 1])
    keys = np.append(chance.choice(2**32 - 1, 4 * BLOCK_POSTINGS, replace=False), 2**32 - 1)
    hashes = chance.choice(known, (len(keys), 3))
    hashes[:, 0] = known[0]
    ranges = postings_by_range("b", hashes.ravel(), np.arange(len(keys) + 1) * 3, keys, range_bits)
    blocks = pa.concat_tables(
        pa.table(sorted_blocks(each.arrays["postings"], each.key, range_bits)) for each in ranges
    )
    asked = np.concatenate([known[:50], known[-2:], known[:1], chance.integers(0, 2**63, 50)])
    holders = [sorted(keys[(hashes == each).any(axis=1)]) for each in asked]
    needed = blocks.filter(~blocks["is_overflow"].to_numpy())
    assert len(needed) < len(blocks)
    for searched, most in ((blocks, None), (needed, 1001), (needed, 3)):
        expected = [(place, key) for place, found in enumerate(holders) for key in found[:most]]
        assert list(zip(*look_up(searched, asked, most), strict=True)) == expected


def test_offsets_count_code_points_on_both_sides():
    shared = run("ü", 0, 12)
    assert quoted(f"😀 é: {shared.upper()}!", f"語語 {shared} x") == [(shared.upper(), shared)]


@pytest.mark.parametrize("seed", range(20))
def test_small_edits_leave_one_passage(seed):
    chance = random.Random(seed)
    original = run("s", 0, 200).split()
    edited = original.copy()
    for place in range(190, 10, -9):
        edited[place : place + chance.randrange(4)] = ["new"] * chance.randrange(4)
    text, source = " ".join(edited), " ".join(original)
    assert quoted(f"{run('a', 0, 30)} {text} end", f"{run('b', 0, 9)} {source}") == [(text, source)]


def test_a_long_insertion_or_a_move_parts_passages():
    source, early, late = run("s", 0, 40), run("s", 0, 20), run("s", 20, 40)
    assert len(quoted(f"{early} {run('own', 0, LONGEST_EDIT)} {late}", source)) == 1
    parted = quoted(f"{early} {run('own', 0, LONGEST_EDIT + 1)} {late}", source)
    assert parted == [(early, early), (late, late)]
    assert quoted(f"{late} {early}", source) == [(late, late), (early, early)]


def test_short_matches_count_only_as_the_whole_text():
    source = run("s", 0, 40)
    assert quoted(f"{run('a', 0, 9)} {run('s', 5, 10)}", source) == []
    assert quoted(run("s", 5, 10), source) == [(run("s", 5, 10),) * 2]
    assert quoted("Two words", "two words") == [("Two words", "two words")]
    assert quoted("", source) == quoted(source, "") == []


def test_many_short_matches_with_one_source_are_a_rewording():
    source = run("s", 0, 400)
    scraps = [run("s", start, start + 4) for start in range(0, 400, 80)]
    text = " ".join(f"{scrap} {run('own', 0, 30)}" for scrap in scraps)
    assert quoted(text, source) == [(scrap, scrap) for scrap in scraps]
    assert quoted(f"{text} {run('more', 0, 100)}", source) == []


def test_the_longest_occurrence_is_chosen_and_repetition_is_harmless():
    wanted = run("s", 0, 30)
    assert quoted(wanted, f"{run('s', 0, 9)} {run('x', 0, 40)} {wanted}") == [(wanted, wanted)]
    [passage] = passages("a " * 2000, "a " * 90_000)
    assert (passage.first_word, passage.end_word) == (0, 2000)


def test_lone_hits_and_boilerplate_propose_nothing():
    hits = [(probe, key) for probe in range(10) for key in range(100, 151)]
    hits += [(20, 1), (90, 1), (40, 2), (41, 2)]
    keys, is_boilerplate, _ = propose(*np.array(hits).T, 100, 100, SIZE, CheckOptions())
    assert keys.tolist() == [2]
    assert np.flatnonzero(is_boilerplate).tolist() == list(range(10))


def test_every_needed_source_is_listed_but_few_mirrors():
    parts = [run(f"p{part}x", 0, 10 + part) for part in range(12)]
    text = " ".join([*parts, run("own", 0, 14)])
    sources = {f"part{number:02}": part for number, part in enumerate(parts)}
    sources |= {f"copy{number}": parts[0] for number in range(9)}
    found = [
        passage._replace(doc_id=name)
        for name, source in sources.items()
        for passage in passages(text, source)
    ]
    finding = conclude(found, Tally(200), CheckOptions(mirrors=2))
    expected = [f"part{number:02}" for number in range(11, 0, -1)] + ["copy0", "copy1", "copy2"]
    assert [source["doc_id"] for source in finding["sources"]] == expected
    assert (finding["coverage"], finding["source_count"]) == (186 / 200, 21)
