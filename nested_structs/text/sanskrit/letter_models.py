"""How likely a word's letters are in Sanskrit, and in English: n-gram models with back-off."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from math import log
from pathlib import Path

ORDER = 4
_EDGE = "."
_BACK_OFF_COST = 2.5
_UNKNOWN_COST = 8.0


class LetterModel(dict[str, float]):
    """The cost, in nats, of each n-gram's last letter after its others."""

    def __missing__(self, ngram: str) -> float:
        return _BACK_OFF_COST + self[ngram[1:]] if len(ngram) > 1 else _UNKNOWN_COST

    def measure(self, word: str) -> float:
        """Returns the cost of a whole word: minus the logarithm of its probability."""
        return sum(map(self.__getitem__, _list_ngrams(word)))


def get_table(language: str) -> Path:
    """Returns the file of the model of `sanskrit`, in SLP1, or of `english`, in small letters."""
    return Path(__file__).with_name(f"letters_{language}.tsv")


@cache
def load_model(language: str) -> LetterModel:
    """Returns the model of `sanskrit` or `english`."""
    model = LetterModel()
    for line in get_table(language).read_text("ascii").splitlines():
        if not line.startswith("#"):
            cost, ngrams = line.split("\t")
            model.update(dict.fromkeys(ngrams.split(), float(cost)))
    return model


def format_table(words: Mapping[str, int], least: int) -> str:
    """Returns a model as its file has it: a cost a line, with the n-grams that have it.

    # Parameters

    words : how often each word occurs.
    least : how often an n-gram must occur, to be kept.
    """
    counts: Counter[str] = Counter()
    for word, times in words.items():
        for ngram in _list_ngrams(word):
            for start in range(len(ngram)):
                counts[ngram[start:]] += times
    totals: Counter[str] = Counter()
    for ngram, times in counts.items():
        totals[ngram[:-1]] += times
    by_cost: dict[float, list[str]] = {}
    for ngram, times in sorted(counts.items()):
        if times >= least:
            by_cost.setdefault(round(4 * log(totals[ngram[:-1]] / times)) / 4, []).append(ngram)
    return "".join(f"{cost}\t{' '.join(ngrams)}\n" for cost, ngrams in sorted(by_cost.items()))


def _list_ngrams(word: str) -> list[str]:
    padded = _EDGE + word + _EDGE
    first = [padded[:end] for end in range(2, min(ORDER, len(padded) + 1))]
    return first + [padded[end - ORDER : end] for end in range(ORDER, len(padded) + 1)]
