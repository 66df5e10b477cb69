"""PDFs as a reader sees them, drawn glyph by glyph in the ways of real producers."""

import pytest

from spark_jobs.sources.markup import BINARY_EXTRACTORS

SIZE, WIDTH = 10, 5
_BOX = "500 0 0 0 500 700 d1 50 0 400 700 re f"


def stream(content):
    return f"<</Length {len(content)}>>stream\n{content}\nendstream"


def pdf(glyphs, *, is_mapped=True, more=""):
    """One page of (text, x, y) or (text, x, y, size). Each text is one glyph, half an em wide.

    Without `is_mapped`, the font names no characters, and a text is its glyph's code.
    """
    texts = dict.fromkeys(text for text, *_ in glyphs)
    codes = {text: code if is_mapped else ord(text) for code, text in enumerate(texts, 33)}
    content = "\n".join(
        f"BT /F {(size or [SIZE])[0]} Tf {x} {y} Td <{codes[text]:02x}> Tj ET"
        for text, x, y, *size in glyphs
    )
    pairs = " ".join(f"<{codes[text]:02x}> <{text.encode('utf-16-be').hex()}>" for text in texts)
    names = " ".join(f"{code} /{'blank' if text == ' ' else 'box'}" for text, code in codes.items())
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R>>>>>>",
        stream(f"{content}\n{more}"),
        "<</Type/Font/Subtype/Type3/FontBBox[0 -200 500 800]/FontMatrix[.001 0 0 .001 0 0]"
        f"/FirstChar 0/LastChar 255/Widths[{'500 ' * 256}]/Encoding<</Differences[{names}]>>"
        f"/CharProcs<</box 6 0 R/blank 8 0 R>>{'/ToUnicode 7 0 R' * is_mapped}>>",
        stream(_BOX),
        stream(f"begincmap {len(texts)} beginbfchar {pairs} endbfchar endcmap"),
        stream("500 0 0 0 0 0 d1"),
    ]
    body = "".join(f"{at} 0 obj\n{each}\nendobj\n" for at, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def line(texts, x=100, y=700, step=WIDTH, size=SIZE):
    """A space is only a gap."""
    return [(text, x + at * step, y, size) for at, text in enumerate(texts) if text != " "]


def seen(glyphs, unread=(), **options):
    noted = []
    text = BINARY_EXTRACTORS[".pdf"](pdf(glyphs, **options), noted.append).text
    assert [note.partition(".")[0] for note in noted] == list(unread)
    return text.replace("\u200b", "|")


@pytest.mark.parametrize("from_the_right", [False, True])
@pytest.mark.parametrize(
    ("printed", "read"),
    [
        ("םלוע םולש", "שלום עולם"),
        (["م", "لا", "س", "ل", "ا", " ", "لا"], "لا السلام"),
        (".שדח Open Source לש 3.5 רפס", "ספר 3.5 של Open Source חדש."),
        ("the word םלוע םולש is a greeting", "the word שלום עולם is a greeting"),
    ],
)
def test_right_to_left(printed, read, from_the_right):
    assert seen(line(printed)[:: -1 if from_the_right else 1]) == read


def test_a_vowel_goes_with_the_letter_under_it():
    marks = [("\u064e", 110.2, 702), ("\u064f", 100.2, 702)]
    assert seen(line("بتك") + marks) == "كَتبُ"


def test_accents_that_are_drawn_apart():
    glyphs = [*line("na"), ("¨", 110, 700), *line("ıve ", 110), ("´", 130, 702.5)]
    assert seen([*glyphs, *line("Ecole a^b", 130)]) == "naïve École a^b"


@pytest.mark.parametrize(
    ("glyphs", "text"),
    [
        (
            [*line("\x0cnd na"), ("\x7f", 130, 700), *line("\x10ve Stra\x19e", 130)],
            "find naïve Straße",
        ),
        (line("\x1cnd o\x1ece \x8aód\xb9 Stra\xffe"), "find office Łódź Straße"),
    ],
    ids=["OT1", "T1"],
)
def test_bitmap_fonts_of_tex(glyphs, text):
    assert seen(glyphs, is_mapped=False) == text


def test_ligatures_are_their_letters():
    assert seen(line("ﬁnd oﬃce")) == "find office"


def test_superscripts():
    def raised(text, x):
        return line(text, x, 704.5, 3.5, 7)

    glyphs = [*line("theory"), *raised("12", 130), *line("on 1", 142), *raised("st", 162)]
    assert seen([*glyphs, *line(", yes", 169)]) == "theory|12 on 1st, yes"


@pytest.mark.parametrize("rows", [3, 5])
@pytest.mark.parametrize("is_drawn_first", [False, True])
def test_a_drop_cap(is_drawn_first, rows):
    texts = ["nce upon", "a time in", "the woods", "there lived", "a bear"][:rows]
    body = [
        glyph
        for at, text in enumerate(texts)
        for glyph in line(text, 121 if at < 3 else 100, 700 - 12 * at)
    ]
    cap = [("O", 100, 676, 40)]
    assert seen(cap + body if is_drawn_first else body + cap) == "O" + "\n".join(texts)


def test_only_drawn_spaces_part_indic_syllables():
    # As in a browser's PDF, a syllable's box is narrower than the room that it takes.
    glyphs = [("भा", 100, 700), ("र", 109, 700), (" ", 114, 700), ("की", 119, 700)]
    assert seen(glyphs) == "भार की"


def test_vertical_japanese():
    columns = ["吾輩は猫である名", "前はまだ無いどこ"] * 10
    glyphs = [
        (text, 500 - 15 * across, 700 - SIZE * down)
        for across, column in enumerate(columns)
        for down, text in enumerate(column)
    ]
    assert seen(glyphs) == "\n".join(columns)


def test_text_that_nobody_sees_is_left_out():
    invisible = "BT 3 Tr /F 10 Tf 100 600 Td (!!!) Tj ET"
    assert seen(line("seen") + line("beside", 700), more=invisible) == "seen"


def test_what_cannot_be_read_is_named():
    picture = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
    assert seen([], ["a page that has only pictures"], more=picture) == ""
    cyrillic = "мороз и солнце день чудесный еще ты дремлешь".encode("cp1251").decode("latin-1")
    unread = ["text whose font does not name its characters"]
    assert seen(line(cyrillic), unread, is_mapped=False) == ""
