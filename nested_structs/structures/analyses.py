"""A word's lemma and morphology, and their JSON object."""

from functools import lru_cache
from typing import Any, NamedTuple

from nested_structs.errors import InputError
from nested_structs.structures import fields

_KEYS = frozenset(["lemma", "upos", "feats", "score", "guessed"])
_PLACES_IN_A_VERB = {"Tense": -2, "Mood": -1, "Person": 1, "Number": 2}


class Analysis(NamedTuple):
    """What a token is a form of, and which form."""

    lemma: str
    upos: str = ""
    feats: str = ""
    """As in CoNLL-U, `Case=Nom|Gender=Masc|Number=Sing`; empty for a word that has none."""
    score: float | None = None
    guessed: bool = False
    """Whether it was inferred from the ending: the model never saw the form with this analysis."""
    extra: dict[str, Any] | None = None
    """All further keys of its JSON object, such as `k_best` and the user's own."""

    def get_feature(self, name: str) -> str:
        """Returns the value of a feature such as `Case`, or an empty string."""
        return parse_feats(self.feats).get(name, "")


@lru_cache(maxsize=4096)
def parse_feats(feats: str) -> dict[str, str]:
    """Returns each feature's value. Callers share the result, and must not change it."""
    return dict(pair.partition("=")[::2] for pair in feats.split("|") if pair)


@lru_cache(maxsize=4096)
def order_feats(feats: str) -> str:
    """Puts features in the order that the DCS mostly has: it writes some tags in two ways."""
    pairs = sorted(pair for pair in feats.split("|") if "=" in pair)
    if "Mood" in parse_feats(feats):
        pairs.sort(key=lambda pair: _PLACES_IN_A_VERB.get(pair.partition("=")[0], 0))
    return "|".join(pairs)


def analysis_record(analysis: Analysis) -> dict[str, Any]:
    """Returns the JSON object of an analysis."""
    lemma, upos, feats, score, guessed, extra = analysis
    record: dict[str, Any] = {"lemma": lemma, "upos": upos, "feats": feats}
    if score is not None:
        record["score"] = score
    if guessed:
        record["guessed"] = True
    return record | extra if extra else record


def are_analyses(value: Any) -> bool:
    """Returns whether the value of the key `analyses` is ours, and not the user's own."""
    return fields.is_list_of(value, dict) and (not value or "lemma" in value[0])


def read_analyses(records: list[dict[str, Any]], tokens: int) -> list[Analysis]:
    """Returns the analyses of a record that has this many tokens."""
    if len(records) != tokens:
        raise InputError(f'"analyses" has {len(records)} objects for {tokens} tokens')
    return list(map(read_analysis, records))


def read_analysis(record: dict[str, Any]) -> Analysis:
    """The inverse of `analysis_record`."""
    lemma, upos, feats = record.get("lemma"), record.get("upos"), record.get("feats")
    if not (type(lemma) is type(upos) is type(feats) is str):
        lemma = fields.field(record, "lemma", str)
        upos, feats = (fields.optional(record, key, str) or "" for key in ("upos", "feats"))
    elif len(record) == 3 and feats != "_":  # A corpus has millions of these.
        return Analysis(lemma, upos, feats)
    extra = {key: value for key, value in record.items() if key not in _KEYS}
    guessed = record.get("guessed") is True
    return Analysis(lemma, upos, feats.strip("_"), fields.score(record), guessed, extra or None)
