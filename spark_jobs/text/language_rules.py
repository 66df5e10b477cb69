"""What a document's language changes in its words. The lists of elisions are model-written."""

SEGMENTED = ("ja", "zh", "th", "lo", "km", "my")
"""The languages whose words come from a dictionary."""

TURKIC = ("tr", "az")
"""Here `I` is the capital of `ı`."""

PERSIAN_LETTERS = ("fa", "ur")
"""Here Arabic kaf and yeh are ways to type the Persian ones."""

# Articles and particles that are words of their own before an apostrophe.
_ELISIONS = {
    "fr": "c ç d j l m n s t qu jusqu lorsqu puisqu quoiqu",
    "it": "c d l m n s t v ch gl un all coll dall dell nell pell sull agl dagl degl negl sugl "
    "quell quest alcun ciascun nessun qualcun tutt anch com cos dov quand quant senz",
    "ca": "d l m n s t",
}
ELISIONS = {language: words.split() for language, words in _ELISIONS.items()}


WITH_WORD_RULES = (*SEGMENTED, *ELISIONS, *TURKIC, *PERSIAN_LETTERS)
