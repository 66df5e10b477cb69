import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spark_jobs.text.interning import hash_strings
from spark_jobs.text.options import WordOptions
from spark_jobs.text.words import split_words
from tests.oracles import plain_words


def words_of(texts, languages=None, **options):
    words = split_words(pa.array(texts, pa.string()), WordOptions(**options), languages)
    spelled = words.spellings.take(words.codes).to_pylist()
    return [spelled[start:end] for start, end in zip(words.first, words.first[1:], strict=False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Caf\u00e9 Cafe\u0301", ["café", "café"]),
        ("don't don’t 'tis dogs' a''b", ["don't", "don't", "tis", "dogs", "a", "b"]),
        ("हिन्दी žluťoučký ёлка", ["हिन्दी", "žluťoučký", "ёлка"]),
        ("サーバーAPI ❤️", ["サ", "ー", "バ", "ー", "api"]),
        ("ＡＰＩ ｻｰﾊﾞｰ", ["api", "サ", "ー", "バ", "ー"]),
        ("co\u00adoperate \u00ad \u200d a\u200cb", ["cooperate", "ab"]),
        ("snake_case 3.14 x-ray", ["snake", "case", "3", "14", "x", "ray"]),
        ("ΟΔΟΣ οδος", ["οδος", "οδος"]),
        ("a\0b \u0301", ["a", "b"]),
    ],
)
def test_words(text, expected):
    assert words_of([text]) == [expected]


def test_a_word_never_crosses_texts():
    assert words_of(["ab", None, "", "cd'", "e"]) == [["ab"], [], [], ["cd"], ["e"]]


def test_other_tokenizers_and_case():
    assert words_of(["Foo, <s>\u00a0e\u0301"], tokenizer="whitespace") == [
        ["Foo,", "<s>", "e\u0301"]
    ]
    assert words_of(["To_be e\u0301"], tokenizer="characters") == [["t", "o", "_", "b", "e", "é"]]
    assert words_of(["Foo FOO Ёж"], keep_case=True) == [["Foo", "FOO", "Ёж"]]


def test_a_language_with_a_segmenter_gives_whole_words():
    texts, languages = ["東京の大学でAPIを", "東京", None], pa.array(["ja", None, "ja"])
    expected = [["東京", "の", "大学", "で", "api", "を"], ["東", "京"], []]
    assert words_of(texts, languages) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text("aAb1 \n'’-é\u0301\u00ad\ufe0fЖ漢かーｶﾞＡกั😀𐐀", max_size=30), max_size=5))
def test_words_and_their_places_match_the_definition(texts):
    assert words_of(texts) == [plain_words(text) for text in texts]
    words = split_words(pa.array(texts, pa.string()), WordOptions())
    for text, code, start, end in zip(
        words.text_of_word(), words.codes, *words.character_spans(), strict=True
    ):
        assert plain_words(texts[text][start:end]) == [words.spellings[code].as_py()]


def test_long_words_that_differ_in_one_place_stay_apart():
    variants = ["a" * place + "b" + "a" * (39 - place) for place in range(40)]
    variants += ["a" * length for length in range(1, 41)]
    assert words_of([" ".join(variants * 2)]) == [variants * 2]
    assert len(set(hash_strings(pa.array(variants)))) == len(variants)
