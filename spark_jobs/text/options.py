"""The options that say what a word is, and what is counted."""

from typing import Literal

from pydantic import Field

from spark_jobs.pipeline.options import Options, WordList

Boundary = Literal["document", "line", "sentence"]


class WordOptions(Options):
    """What a document's plain words are."""

    tokenizer: Literal["words", "whitespace", "characters"] = Field(
        "words", description="how text is cut; whitespace keeps tokenised text as it is"
    )
    keep_case: bool = Field(False, description="do not lower-case words")


class AnalysisOptions(Options):
    """What a word is counted as."""

    normalize: Literal["none", "stem", "lemma"] | None = Field(
        None, description="count stems or lemmas; needs --language"
    )
    stop_words: WordList | None = Field(
        None, description="words to leave out: 'builtin', or a file with one a line"
    )


class BoundaryOptions(Options):
    boundary: Boundary | None = Field(
        None,
        description="what an n-gram or phrase never crosses "
        "(default: document; sentence for skip-grams and collocations)",
    )
