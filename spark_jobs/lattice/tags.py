"""What a tag says, in terms that all languages share: a part of speech, and features."""

import re
from functools import cache

import pyarrow as pa

# The analysers' own marks for each part of speech: Russian, English, Japanese. A tag has the first
# part whose marks it holds. Marks joined by & must stand together.
_PARTS_OF_SPEECH = {
    "PROPN": "NOUN&Name NOUN&Surn NOUN&Patr NOUN&Geox NOUN&Orgn NOUN&Trad  NP0  固有名詞",
    "NUM": "NUMR NUMB ROMN  CRD  数詞",
    "NOUN": "NOUN  NN0 NN1 NN2  名詞 名詞的",
    "DET": "ADJF&Apro  AT0 DPS DT0 DTQ  連体詞",
    "ADJ": "ADJF PRTF  AJ0 AJC AJS ORD  形容詞 形状詞 形容詞的 形状詞的",
    "PRED": "ADJS COMP PRED",
    "VERB": "VERB INFN PRTS GRND  VVB VVD VVG VVI VVN VVZ  動詞 動詞的",
    "AUX": "VBB VBD VBG VBI VBN VBZ VDB VDD VDG VDI VDN VDZ VHB VHD VHG VHI VHN VHZ VM0  助動詞",
    "ADV": "ADVB  AV0 AVP AVQ  副詞",
    "PRON": "NPRO  PNI PNP PNQ PNX EX0  代名詞",
    "CONJ": "CONJ  CJC CJS CJT  接続詞 接続助詞",
    "ADP": "PREP  PRF PRP  格助詞 係助詞 副助詞",
    "PART": "PRCL  POS TO0 XX0  助詞 接頭辞",
    "INTJ": "INTJ  ITJ  感動詞",
    "X": "",
}
PARTS_OF_SPEECH = list(_PARTS_OF_SPEECH)

_THIRD_SINGULAR = "VBZ VDZ VHZ VVZ"
FEATURES = {
    "case": {
        "nom": "nomn voct",
        "gen": "gent gen1 gen2",
        "dat": "datv",
        "acc": "accs acc2",
        "ins": "ablt",
        "loc": "loct loc1 loc2",
    },
    "gender": {"masc": "masc ms-f Ms-f", "fem": "femn ms-f Ms-f", "neut": "neut"},
    "number": {"sing": f"sing NN1 {_THIRD_SINGULAR}", "plur": "plur NN2"},
    "animacy": {"anim": "anim Inmx", "inan": "inan Inmx"},
    "person": {"1": "1per", "2": "2per", "3": f"3per {_THIRD_SINGULAR}"},
}
"""Each feature's values, and the marks that stand for them."""


@cache
def marks_of(tag: str) -> frozenset[str]:
    """The parts of a tag. In a contraction's, such as `PNP+VBZ`, the ending is the mark `+VBZ`."""
    return frozenset(re.split(r"[, ]|(?=\+)", tag))


@cache
def part_of_speech(tag: str) -> str:
    for part, signs in _PARTS_OF_SPEECH.items():
        if any(marks_of(tag).issuperset(sign.split("&")) for sign in signs.split()):
            return part
    return "X"


def parts_of_speech(tags: pa.StringArray) -> pa.StringArray:
    encoded = tags.dictionary_encode()
    parts = pa.array(map(part_of_speech, encoded.dictionary.to_pylist()), pa.string())
    return parts.take(encoded.indices)


@cache
def values_of(tag: str, feature: str) -> frozenset[str]:
    """Empty if the tag is silent, as a Russian plural adjective's is on gender."""
    values = FEATURES[feature].items()
    return frozenset(value for value, marks in values if marks_of(tag).intersection(marks.split()))
