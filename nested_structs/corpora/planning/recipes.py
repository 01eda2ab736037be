"""Which model to start from, and for how long to train it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from nested_structs.corpora.planning.survey import Survey

# The scripts of XLM-R's hundred languages. It has no word pieces for the others.
_MULTILINGUAL_SCRIPTS = (
    "Arabic Armenian Bengali Cjk Cyrillic Devanagari Ethiopic Georgian Greek Gujarati Gurmukhi "
    "Hangul Hebrew Hiragana Kannada Katakana Khmer Lao Latin Malayalam Myanmar Oriya Sinhala Tamil "
    "Telugu Thai"
)
# The least `measure_common_words`. Of builtin:biomed's, abstracts have 0.78, software manuals
# 0.43 and novels 0.28. builtin:genia is the better start only for text on its own narrow subject.
_LEAST_LIKENESS = {"genia": 0.85, "biomed": 0.58}
_LEAST_KNOWN_MEMBERS = _LEAST_CORRECTED_TYPES = 0.2
_MOST_EPOCHS = 40
_LEAST_SCORED_LABELS = 30
# So many discontinuous mentions, or in a small corpus such a share of all, are worth learning.
_LEAST_DISCONTINUOUS, _LEAST_DISCONTINUOUS_SHARE = 30, 0.02
_SENTENCES_FOR_BATCH = {2: 0, 4: 50, 8: 200, 16: 4000, 32: 12_000}


@dataclass(frozen=True)
class Recipe:
    base: str
    """The shipped config."""
    effort: float
    """Epochs times the root of the sentences: more data gets more steps, in fewer epochs."""
    least_epochs: int
    speed: float
    """Tokens trained a second, on one core without bfloat16."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Keys as Jsonnet writes them, with their colons."""

    def extend(self, settings: dict[str, Any]) -> "Recipe":
        """Adds settings. An object's keys join those that it has."""
        joined = {
            key: self.settings.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in settings.items()
        }
        return replace(self, settings=self.settings | joined)

    def choose_epochs(self, sentences: int) -> int:
        return min(max(round(self.effort / math.sqrt(sentences)), self.least_epochs), _MOST_EPOCHS)


class Choice(NamedTuple):
    recipe: Recipe
    reason: str


_FINE_TUNING = Recipe("fine_tuning.libsonnet", effort=300, least_epochs=4, speed=2000)
_WORDS = Recipe("lhbn_genia_raw.jsonnet", effort=900, least_epochs=10, speed=3000)
_SMALL_ENGLISH = Recipe("lhbn_genia_minilm.jsonnet", effort=320, least_epochs=4, speed=450)
_SMALL_MULTILINGUAL = replace(_SMALL_ENGLISH, speed=200).extend(
    {
        "transformer::": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "transformer_learning_rate::": 1e-4,
        # They are four fifths of its weights, and most of them belong to other languages.
        "trainer+:": {"no_grad:": ["word_embeddings"]},
    }
)
_BASE = Recipe("lhbn_genia_base.jsonnet", effort=400, least_epochs=5, speed=70)
_BASE_MULTILINGUAL = _BASE.extend(
    {"transformer::": "FacebookAI/xlm-roberta-base", "transformer_learning_rate::": 3e-5}
)
_CHART = Recipe("depnecti_chart.jsonnet", effort=1500, least_epochs=20, speed=3000)


def choose_batch_size(sentences: int) -> int:
    return max(size for size, least in _SENTENCES_FOR_BATCH.items() if sentences >= least)


def suit_to_dev(choice: Choice, labels: int) -> Choice:
    """Has fine-tuning keep the epoch of least loss, where dev has too few `labels` for a score.

    A good model soon gets all of them right, and the first epoch to do so has barely learnt.
    """
    if choice.recipe.base != _FINE_TUNING.base or labels >= _LEAST_SCORED_LABELS:
        return choice
    settings = {"trainer+:": {"validation_metric:": "-loss"}}
    return choice._replace(recipe=choice.recipe.extend(settings))


def choose_for_entities(
    survey: Survey, gpu: bool, download: bool, transformer: str | None
) -> Choice:
    marks = survey.find_marks_inside_words()
    tokenizer = {"type:": "punctuation", "inside_words:": marks} if marks else None
    reader = {"tokenizer:": tokenizer, "normalize:": survey.is_english}
    choice = None if transformer else _choose_builtin(survey)
    recipe, reason = choice or _choose_new_model(survey, gpu, download, transformer)
    return _suit_to_gaps(Choice(recipe.extend({"dataset_reader+:": reader}), reason), survey)


def _suit_to_gaps(choice: Choice, survey: Survey) -> Choice:
    """Has the model learn discontinuous mentions, where there are enough of them."""
    if not survey.discontinuous:
        return choice
    counted = f"{survey.discontinuous:,} of the {survey.mentions:,} mentions"
    least = min(_LEAST_DISCONTINUOUS, _LEAST_DISCONTINUOUS_SHARE * survey.mentions)
    if survey.discontinuous < least:
        advice = "too few to learn; `model+: { discontinuous: true }` tries it."
        return Choice(choice.recipe, f"{choice.reason} Only {counted} are discontinuous, {advice}")
    recipe = choice.recipe.extend({"model+:": {"discontinuous:": True}})
    return Choice(recipe, f"{choice.reason} It learns discontinuous mentions, as {counted} are.")


def _choose_builtin(survey: Survey) -> Choice | None:
    corrected = {name: survey.measure_corrected_types(name) for name in _LEAST_LIKENESS}
    name = max(corrected, key=corrected.__getitem__)
    if corrected[name] >= _LEAST_CORRECTED_TYPES:
        return _fine_tune(name, f"{corrected[name]:.0%} of the checked mentions have its types")
    for name, least in _LEAST_LIKENESS.items() if survey.is_english else ():
        if (share := survey.measure_common_words(name)) >= least:
            why = f"the text is like its own: {share:.0%} of the longer words are common there"
            return _fine_tune(name, why)
    return None


def _fine_tune(builtin: str, why: str) -> Choice:
    settings = {
        "archive::": f"builtin:{builtin}",
        "learning_rate::": 3e-3,
        # What the model's own corpora leave unmarked says nothing of the user's.
        "model+:": {"unmarked_inside:": None},
    }
    reason = f"Fine-tunes builtin:{builtin}, since {why}. Nothing is downloaded."
    return Choice(_FINE_TUNING.extend(settings), reason)


def _choose_new_model(survey: Survey, gpu: bool, download: bool, transformer: str | None) -> Choice:
    if transformer:
        recipe = _BASE_MULTILINGUAL.extend({"transformer::": transformer})
        return Choice(
            recipe, "Fine-tunes the transformer that was asked for, at a base model's rate."
        )
    if not download:
        return Choice(_WORDS, "Learns from words and characters alone, so as to download nothing.")
    if (script := survey.detect_script()) not in _MULTILINGUAL_SCRIPTS.split():
        return Choice(
            _WORDS,
            f"Learns from words and characters alone, since the usual transformers cannot read the "
            f"{script} script. If you know one that can, name it with --transformer.",
        )
    if survey.is_english:
        recipe, kind = _BASE if gpu else _SMALL_ENGLISH, "English"
        why = "the text is English, but like no built-in model's"
    else:
        recipe, kind = _BASE_MULTILINGUAL if gpu else _SMALL_MULTILINGUAL, "multilingual"
        why = f"the text is in {script.replace('Cjk', 'Han')} script and is not English prose"
    size, hardware = ("base-size", "a GPU") if gpu else ("small", "a CPU")
    return Choice(
        recipe,
        f"Downloads and fine-tunes a {size} {kind} transformer, since {why}, and it is to train on "
        f"{hardware}. --transformer names another, and --no-download does without.",
    )


def choose_for_compounds(survey: Survey) -> Choice:
    share = survey.measure_known_members("necti")
    if share < _LEAST_KNOWN_MEMBERS:
        return Choice(
            _CHART,
            f"Learns from words and characters alone, since builtin:necti knows only {share:.0%} "
            "of the compounds' members. If they are Sanskrit, check the records' `script`.",
        )
    settings = {"archive::": "builtin:necti", "task::": "compounds", "learning_rate::": 1e-3}
    return Choice(
        _FINE_TUNING.extend(settings),
        f"Fine-tunes builtin:necti, which knows {share:.0%} of the compounds' members. Nothing is "
        "downloaded.",
    )
