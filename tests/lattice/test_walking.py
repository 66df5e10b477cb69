"""Expected counts and pattern matches, against listing every path."""

import gc
import random
import re
import weakref
from collections import Counter

import numpy as np
import pytest

from spark_jobs.errors import UserError
from spark_jobs.lattice.automaton import Automaton
from spark_jobs.lattice.building import build_lattice
from spark_jobs.lattice.expected import UNITS_IN_ONE, expected_counts
from spark_jobs.lattice.graph import Walk
from spark_jobs.lattice.options import PatternOptions, parse_patterns
from spark_jobs.lattice.patterns import match_rows
from spark_jobs.pipeline.settings import Settings
from tests.lattice.listing import (
    assert_close,
    chunk_of,
    edges_of,
    expected_ngrams,
    matching_spans,
)

WORDS = {
    "ru": ["мыла ", "стали ", "новой ", "белые ", "печь ", "книги ", "стол ", "старый "],
    "en": ["saw ", "leaves ", "left ", "old ", "books "],
    "ja": ["くるま", "で", "まつ", "外国人", "参政権", "東京都", "API"],
}


def texts_in(language):
    chance = random.Random(3)
    most = 3 if language == "ja" else 4  # Listing its paths takes seconds.
    return ["".join(chance.choices(WORDS[language], k=chance.randint(0, most))) for _ in range(25)]


def counted(texts, language, longest, most_chains=10**6):
    lattice = build_lattice(chunk_of(texts, language), with_tags=False)
    atoms = np.ones(len(lattice.atoms.codes), bool)
    walk = Walk(lattice, np.ones(len(lattice.sources), bool), atoms)
    units = Counter()
    for counts in expected_counts(lattice, walk, atoms, longest, most_chains):
        units.update(dict(zip(counts.ngrams.to_pylist(), counts.units.tolist(), strict=True)))
    return {ngram: total / UNITS_IN_ONE for ngram, total in units.items()}


def matched(texts, language, *patterns, least_weight=0, most_origins=1000):
    lines = PatternOptions(patterns=patterns).patterns
    automata = {name: Automaton(each) for name, each in parse_patterns(lines).items()}
    tables = match_rows(chunk_of(texts, language), automata, least_weight, most_origins)
    return [row for table in tables for row in table.to_pylist()]


@pytest.mark.parametrize("language", WORDS)
def test_expected_counts_equal_those_over_listed_paths(language):
    texts = texts_in(language)
    wanted = Counter()
    for text in texts:
        wanted.update(expected_ngrams(edges_of(text, language), 4))
    assert_close(counted(texts, language, 4), wanted)
    assert counted(texts[::-1], language, 4, most_chains=5) == counted(texts, language, 4)


def test_a_counted_lattice_is_freed_without_the_garbage_collector(request):
    gc.disable()
    request.addfinalizer(gc.enable)
    lattice = build_lattice(chunk_of(["мыла стали печь"], "ru"), with_tags=False)
    atoms, watched = np.ones(3, bool), weakref.ref(lattice)
    walk = Walk(lattice, np.ones(len(lattice.sources), bool), atoms)
    assert [each.length for each in expected_counts(lattice, walk, atoms, 3, 100)] == [1, 2, 3]
    del lattice, walk
    assert watched() is None


def test_a_sentence_of_astronomically_many_paths():
    assert counted(["мыла " * 1001], "ru", 2)["мыло мыть"] == pytest.approx(2000 / 9, rel=1e-5)
    [longest] = matched(["стали " * 16], "ru", "WORD{16}")
    assert longest["weight"] == pytest.approx(1)


def parts(expression):
    return lambda path: re.fullmatch(expression, "".join(f"{edge['pos']} " for edge in path))


def agreeing(path, *features):
    tags = [set(re.split("[, ]", edge["tag"])) for edge in path]
    return all(
        len({mark for tag in tags for mark in tag & set(each.split())}) <= 1 for each in features
    )


CASE = "nomn gent datv accs ablt loct"
EVERYTHING = CASE, "masc femn neut", "sing plur", "anim inan"


@pytest.mark.parametrize(
    ("language", "pattern", "fits"),
    [
        (
            "ru",
            "ADJ+ NOUN <ADJ=NOUN>",
            lambda path: parts("(ADJ )+NOUN ")(path) and agreeing(path, *EVERYTHING),
        ),
        (
            "ru",
            "ADJ WORD? NOUN <ADJ.case=NOUN.case>",
            lambda path: parts(r"ADJ (\w+ )?NOUN ")(path) and agreeing([path[0], path[-1]], CASE),
        ),
        (
            "ru",
            "NOUN NOUN[case=gen]",
            lambda path: parts("NOUN NOUN ")(path) and "gent" in path[1]["tag"],
        ),
        ("en", "WORD* NOUN|VERB NOUN*", parts(r"(\w+ )*(NOUN|VERB) (NOUN )*")),
        ("en", "one: ADJ{0,2} NOUN; one: WORD NOUN", parts(r"(ADJ ){0,2}NOUN |\w+ NOUN ")),
        ("ja", "NOUN|PROPN{2,3} ADP?", parts("((NOUN|PROPN) ){2,3}(ADP )?")),
    ],
)
def test_matches_equal_those_over_listed_paths(language, pattern, fits):
    texts = texts_in(language)
    wanted = {
        (str(number), *span): weight
        for number, text in enumerate(texts)
        for span, weight in matching_spans(edges_of(text, language), fits).items()
    }
    rows = matched(texts, language, pattern, most_origins=7)
    found = {(row["doc_id"], row["start"], row["end"]): row["weight"] for row in rows}
    assert len(rows) == len(found) == len(wanted) > 0
    assert_close(found, wanted)


@pytest.mark.parametrize(
    ("language", "text", "pattern", "lemmas"),
    [
        ("ru", "новая книгу; новый книга; новые книга; новую\nкнигу", "terms", ["новый книга"]),
        ("ru", "новая, книга. Новая\n\nкнига. новых в", "terms", []),
        ("ru", "нержавеющей стали", "terms", ["нержавеющий сталь"]),
        ("ru", "Ивана Петрова, Анна Петрову, иван петров", "names", ["иван петров"]),
        ("ru", "зеленый ёж", '"Зелёный" WORD[lemma=еж]', ["зелёный ёж"]),
        ("en", "heads of state, out of it", 'NOUN[number!=sing] "of" NOUN', ["head of state"]),
        ("en", "the USB port, the Big port", "WORD[shape=upper] WORD[form=PORT]", ["usb port"]),
        ("ja", "山田太郎が来た", "names", ["山田 太郎"]),
        ("en", "", "terms", []),
    ],
)
def test_what_a_pattern_finds(language, text, pattern, lemmas):
    assert [
        row["lemmas"] for row in matched([text], language, pattern, least_weight=0.001)
    ] == lemmas


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("ADJ NOWN", "'NOWN' is no part of speech"),
        ("NOUN[case=genitive]", "choose from nom, gen"),
        ("NOUN[colour=red]", "no property"),
        ("ADJ NOUN <ADJ=VERB>", "no word of the pattern"),
        ("ADJ NOUN NOUN <ADJ=NOUN>", "number them"),
        ("ADJ NOUN <ADJ.case=NOUN.gender>", "cannot read the agreement"),
        ("ADJ (NOUN)", "cannot read"),
        ("ADJ?", "not optional"),
        ("NOUN{3,2}", "rising range"),
        ('"out of"', "not one word"),
        ("", "at least one"),
        ("missing.txt", "No such file"),
    ],
)
def test_a_wrong_pattern_is_explained(pattern, cause):
    with pytest.raises(UserError, match=cause):
        Settings({"patterns": pattern})[PatternOptions]


def test_patterns_come_from_a_file_a_list_or_a_table(tmp_path):
    file = tmp_path / "patterns.txt"
    file.write_text("# Mine\r\n\r\npair:  ADJ NOUN\r\npair: NOUN NOUN\r\n", encoding="utf-8-sig")
    wanted = ("pair: ADJ NOUN", "pair: NOUN NOUN")
    for given in (file, [str(file)], "; ".join(wanted), {"pair": ["ADJ NOUN", "NOUN NOUN"]}):
        assert PatternOptions(patterns=given).patterns == wanted


def test_a_phrase_joins_a_wrapped_japanese_word():
    (match,) = matched(["山\n田太\r\n郎が来た"], "ja", "names", least_weight=0.001)
    assert (match["phrase"], match["start"], match["end"]) == ("山田太郎", 0, 7)
