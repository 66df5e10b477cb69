"""What a run with a model refuses before any stage starts."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from spark_jobs.corpus.tables import DOCUMENTS
from spark_jobs.counting.options import LengthOptions
from spark_jobs.errors import UserError
from spark_jobs.model.options import LONGEST_ORDER, EstimationOptions, ModelOptions
from spark_jobs.model.stored import BuiltModel, open_model
from spark_jobs.model.tables import MODEL, PERPLEXITY
from spark_jobs.pipeline.batches import BatchOptions
from spark_jobs.pipeline.plan import Step
from spark_jobs.pipeline.settings import Settings
from spark_jobs.pipeline.storage.store import Store
from spark_jobs.terminal import flag
from spark_jobs.text.language_rules import (
    WITH_WORD_RULES,
)
from spark_jobs.text.languages import is_language_code, language_code
from spark_jobs.text.options import AnalysisOptions

_PINNED = "model_fingerprint"


def pinned_model(
    steps: Sequence[Step], given: Mapping[str, Any], stored: Mapping[str, Any], store: Store
) -> dict[str, str]:
    """The model's fingerprint, for the output to remember. An inherited model has to match it."""
    by_name = {step.stage.name: step for step in steps}
    if estimation := by_name.get(MODEL.name):
        _check_estimation(estimation.settings)
    scoring, place = by_name.get(PERPLEXITY.name), steps[0].settings[ModelOptions]
    is_inherited = given.keys().isdisjoint(ModelOptions.model_fields)
    if not scoring and (is_inherited or not place.is_given):
        return {}
    model = open_model(place, store.session, shares_files=os.path.isdir(place.model or ""))
    has_changed = stored.get(_PINNED, model.fingerprint) != model.fingerprint
    if has_changed and (is_inherited or _rescores_other_batches(scoring)):
        raise UserError(
            f"The model {place.model or place.model_schema} has changed since this output was "
            "given it. To score all documents anew, name it with --model in a run without --batch."
        )
    if scoring:
        _check_every_word_counts(scoring.settings, "--model")
    if not isinstance(model, BuiltModel):
        model.file.check_ends()
    elif scoring:
        _check_same_words(model, scoring, steps[0])
        if model.store.place == store.place and _may_change_model(steps, model):
            raise UserError(
                "This run would change the model that it scores with. Run with --build model "
                "first, and then with --build perplexity and no --input."
            )
    return {_PINNED: model.fingerprint}


def _rescores_other_batches(scoring: Step | None) -> bool:
    if not scoring or not (batch := scoring.settings[BatchOptions].batch):
        return False
    scored = scoring.stored.get(PERPLEXITY.name)
    is_same_place = scored and scored.settings.items() >= scoring.goal.settings.items()
    return bool(scored and is_same_place and scored.batches.keys() - {batch})


def _check_estimation(settings: Settings) -> None:
    _check_every_word_counts(settings, "--build model")
    order, prune = settings[LengthOptions].n.longest, settings[EstimationOptions].prune
    if order > LONGEST_ORDER:
        raise UserError(
            f"A model's order is the longest length in --n, and at most {LONGEST_ORDER}."
        )
    if len(prune) > order:
        raise UserError(
            f"--prune has {len(prune)} counts, but the model has order {order}. "
            f"Give at most {order}, or a longer --n."
        )


def _check_every_word_counts(settings: Settings, use: str) -> None:
    if settings[AnalysisOptions].stop_words:
        raise UserError(
            f"{use} does not go with --stop-words: a language model needs every word of a "
            "sentence. Add --stop-words none, or use an output of its own."
        )


def _check_same_words(model: BuiltModel, scoring: Step, documents: Step) -> None:
    theirs = _word_rules(
        model.manifests[MODEL.name].settings, model.manifests[DOCUMENTS.name].settings
    )
    ours = _word_rules(scoring.goal.settings, documents.goal.settings)
    for option in theirs:
        if option in ours and theirs[option] != ours[option]:
            built, now = (_as_typed(option, rules[option]) for rules in (theirs, ours))
            raise UserError(
                f"The model in {model.store.place.removeprefix('file:')} was built with {built}, "
                f"but this run has {now}, so their words would differ. Give the run the same "
                "option, or build the model again."
            )


def _word_rules(settings: Mapping[str, Any], of_documents: Mapping[str, Any]) -> dict[str, Any]:
    """The options that decide the words. Languages that come from a column are not compared."""
    rules = {"tokenizer": settings["tokenizer"], "normalize": settings["normalize"] or "none"}
    if settings["tokenizer"] != "whitespace":
        rules["keep_case"] = settings["keep_case"]
    given = of_documents.get("language")
    if is_language_code(given) or not (given or of_documents.get("language_from_folder")):
        code = language_code(given)
        has_rules = settings["tokenizer"] == "words" and code in WITH_WORD_RULES
        rules["language"] = code if has_rules or rules["normalize"] != "none" else "none"
    return rules


def _as_typed(option: str, value: Any) -> str:
    if isinstance(value, bool):
        return flag(option if value else f"no_{option}")
    return f"{flag(option)} {value}"


def _may_change_model(steps: Sequence[Step], model: BuiltModel) -> bool:
    sources, pending = set(), [MODEL.name]
    while pending:
        sources.add(name := pending.pop())
        pending += model.manifests[name].inputs.keys() & model.manifests.keys() - sources
    return any(step.stage.name in sources and not step.is_current for step in steps)
