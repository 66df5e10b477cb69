"""The definitions, written the slow and plain way, with nothing from the product."""

import unicodedata
from collections import Counter

UNSPACED_NAMES = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "IDEOGRAPHIC")


def plain_words(text):
    folded = "".join(
        unicodedata.normalize("NFKC", each) if "\uff01" <= each <= "\uff9f" else each
        for each in text or ""
        if each not in "\u00ad\u200c\u200d"
        and "VARIATION SELECTOR" not in unicodedata.name(each, "")
    )
    characters = unicodedata.normalize("NFC", folded).replace("’", "'")
    kinds = [_kind(each) for each in characters] + ["other"]
    words, word_kind = [], None
    for place, character in enumerate(characters):
        kind = kinds[place]
        joins = character == "'" and kinds[place + 1] in ("letter", "mark")
        if (kind == "mark" and word_kind) or (
            word_kind == "letter" and (kind == "letter" or joins)
        ):
            words[-1] += character
        elif kind in ("letter", "unspaced"):
            words.append(character)
            word_kind = kind
        else:
            word_kind = None
    return [unicodedata.normalize("NFC", word.lower()) for word in words]


def _kind(character):
    category = unicodedata.category(character)[0]
    if category in "LN":
        return "unspaced" if unicodedata.name(character).startswith(UNSPACED_NAMES) else "letter"
    return "mark" if category == "M" else "other"


def ngram_counts(documents, shortest, longest, min_count=1):
    """Each document is a list of runs of words. Gives {n-gram: (count, document count)}."""
    counts, doc_counts = Counter(), Counter()
    for runs in documents:
        found = Counter(
            tuple(run[start : start + length])
            for run in runs
            for length in range(shortest, min(longest, len(run)) + 1)
            for start in range(len(run) - length + 1)
        )
        counts.update(found)
        doc_counts.update(found.keys())
    return {key: (count, doc_counts[key]) for key, count in counts.items() if count >= min_count}


def shingle_set(words, size):
    return {tuple(words[start : start + size]) for start in range(max(len(words) - size + 1, 1))}


def duplicates(documents_in_keep_order, threshold=0.8, size=5):
    """(key, words) pairs in; {key: (kept key, similarity, kind)} out."""
    kept, found = [], {}
    for key, words in documents_in_keep_order:
        if not words:
            continue
        shingles = shingle_set(words, size)
        for kept_key, kept_words, kept_shingles in kept:
            similarity = len(shingles & kept_shingles) / len(shingles | kept_shingles)
            if similarity >= threshold:
                found[key] = (kept_key, similarity, "exact" if words == kept_words else "near")
                break
        else:
            kept.append((key, words, shingles))
    return found


def in_keep_order(texts):
    """{id: text} in; (id, words) pairs out."""
    documents = [(key, plain_words(text)) for key, text in texts.items()]
    return sorted(documents, key=lambda document: (-len(document[1]), document[0]))
