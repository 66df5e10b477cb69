"""The options of estimating a language model, and of scoring documents with one."""

import re
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from spark_jobs.options import Options, Place

LONGEST_ORDER = 32


def _parse_thresholds(given: Any) -> list[int]:
    text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    counts = text.replace(",", " ").split()
    if not all(re.fullmatch(r"[0-9]{1,18}", count) for count in counts):
        raise ValueError("give a whole number for each length, such as 0 0 1")
    if any(int(shorter) > int(longer) for shorter, longer in pairwise(counts)):
        raise ValueError("the counts must not fall, since an n-gram needs its shorter parts")
    return [*map(int, counts)]


class EstimationOptions(Options):
    prune: Annotated[list[int], BeforeValidator(_parse_thresholds)] = Field(
        default=[],
        description="for --build model: a count for each length, from 1 up; n-grams that occur no "
        "more often are left out, and the last count holds for all longer ones",
    )
    discount_fallback: bool = Field(
        default=False,
        description="for --build model: use the discounts 0.5, 1 and 1.5 for a length whose own "
        "cannot be estimated",
    )


class ModelOptions(Options):
    model_config = ConfigDict(protected_namespaces=())

    rewires_stages = True

    model: Place = Field(
        default=None,
        description="the language model that gives each document its perplexity: "
        "the output folder of --build model, or an ARPA file",
    )
    model_schema: str | None = Field(
        default=None, description="the same, for a model in a catalog schema"
    )

    @property
    def is_given(self) -> bool:
        return bool(self.model or self.model_schema)
