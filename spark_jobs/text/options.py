"""The options that say what a word is, and what is counted."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, PlainSerializer, PlainValidator, model_serializer

from spark_jobs.options import Options, WordList
from spark_jobs.text.rules import FormerTokenizer
from spark_jobs.text.user_tokenizer import Tokenizer, recognised

Boundary = Literal["document", "line", "sentence"]
_BuiltinTokenizer = Literal["words", "whitespace", "characters"]


def _known_tokenizer(given: Any) -> Any:
    """Loads no code that the value names, since the value may come from someone else's table."""
    if isinstance(given, Tokenizer | FormerTokenizer) or given in get_args(_BuiltinTokenizer):
        return given
    if tokenizer := recognised(given):
        return tokenizer
    raise ValueError("should be 'words', 'whitespace', 'characters' or your own FILE.py:FUNCTION")


class WordOptions(Options):
    """What a document's plain words are."""

    tokenizer: Annotated[
        _BuiltinTokenizer | FormerTokenizer | Tokenizer,
        PlainValidator(_known_tokenizer),
        PlainSerializer(str),
    ] = Field(
        default="words",
        description="how text is cut; whitespace keeps tokenised text as it is, and "
        "FILE.py:FUNCTION is a tokenizer of your own",
    )
    keep_case: bool = Field(default=False, description="do not lower-case words")

    @property
    def has_signs(self) -> bool:
        """Other built-in tokenizers keep signs in their words, and a user's own decides itself."""
        return self.tokenizer == "words"


class AnalysisOptions(Options):
    """What a word is counted as."""

    normalize: Literal["none", "stem", "lemma"] | None = Field(
        default=None, description="count stems or lemmas; needs --language"
    )
    stop_words: WordList | None = Field(
        default=None, description="words to leave out: builtin, none, or a file with one a line"
    )


class BoundaryOptions(Options):
    rewires_stages = True

    boundary: Boundary | None = Field(
        default=None,
        description="what an n-gram or phrase never crosses "
        "(default: document; sentence for skip-grams and collocations)",
    )


class WrapOptions(BoundaryOptions):
    """All that the boundary means to a dictionary, so that other changes of it rebuild none."""

    rewires_stages = False

    @property
    def lines_end_words(self) -> bool:
        return self.boundary == "line"

    @model_serializer
    def _stored(self) -> dict[str, bool]:
        return {"lines_end_words": self.lines_end_words}
