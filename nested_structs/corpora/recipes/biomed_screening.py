"""Finds the types of which a sentence can have no unmarked mention.

Most of the corpora mark one or two types, so their months, places and surnames do not teach that
these are no genes. A sentence with no word that could belong to a gene does teach it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from nested_structs.corpora.recipes.biomed_lists import Name
from nested_structs.structures import Document

_LISTS = {
    "CellLine": ("cell line",),
    "Chemical": ("chemical",),
    "Disease": ("disease",),
    "Gene": ("gene", "alias"),
    "Species": ("species",),
    "Variant": (),
}
_FAMILIAR = 5
"""A word that the corpora of a type have so many times is judged by them, and not by the lists."""
_MARKED_SHARE = 0.15
"""A familiar word is in doubt if this share of its places lies in mentions of the type."""
_MAX_WORDS = 4


class Screen:
    """Judges words by the corpora, and by the gazetteer's lists where the corpora lack them.

    # Parameters

    sentences : the training sentences.
    lists : the gazetteer's lists.
    """

    def __init__(self, sentences: Iterable[Document], lists: Mapping[str, set[Name]]) -> None:
        self._english = {word for word, *_ in lists["english"]}
        self._names = {t: set[Name]().union(*map(lists.__getitem__, _LISTS[t])) for t in _LISTS}
        self._seen = {type_: Counter[str]() for type_ in _LISTS}
        self._marked = {type_: Counter[str]() for type_ in _LISTS}
        self._doubts: dict[str, set[str]] = {}
        for sentence in sentences:
            words = list(map(_fold_case, sentence.tokens))
            for type_ in sentence.complete_for or ():
                self._seen[type_].update(words)
            for span in sentence.mentions:
                self._marked[span.type].update(words[span.start : span.end])

    def complete(self, sentence: Document) -> list[str]:
        """Returns the types that the sentence is complete for, by its corpus or by its words."""
        marked = {place for span in sentence.mentions for place in range(span.start, span.end)}
        free = [word if place not in marked else "" for place, word in enumerate(sentence.tokens)]
        absent = _LISTS.keys() - self.find_possible_types(free)
        return sorted(absent.union(sentence.complete_for or ()))

    def find_possible_types(self, words: Sequence[str]) -> set[str]:
        """Returns the types of which the words could hold a mention."""
        types = set[str]().union(*map(self._judge, words))
        lower = tuple(word.lower() for word in words)
        phrases = {
            lower[i : i + n] for n in range(2, _MAX_WORDS + 1) for i in range(len(lower) - 1)
        }
        return types | {t for t, names in self._names.items() if not names.isdisjoint(phrases)}

    def is_known(self, word: str) -> bool:
        """Whether a mention or a list of entities has the word, or it is ordinary English."""
        folded = _fold_case(word)
        is_listed = any((word.lower(),) in names for names in self._names.values())
        is_marked = any(folded in marked for marked in self._marked.values())
        return is_listed or is_marked or folded in self._english

    def _judge(self, word: str) -> set[str]:
        if word not in self._doubts:
            self._doubts[word] = {type_ for type_ in _LISTS if self._could_be_in(word, type_)}
        return self._doubts[word]

    def _could_be_in(self, word: str, type_: str) -> bool:
        if not any(map(str.isalpha, word)):
            return word == ">" and type_ == "Variant"
        folded = _fold_case(word)
        if (seen := self._seen[type_][folded]) >= _FAMILIAR:
            return self._marked[type_][folded] >= _MARKED_SHARE * seen
        if self._marked[type_][folded]:
            return True
        if type_ in ("CellLine", "Variant") and folded.isalpha() and folded.islower():
            return False
        is_english = folded in self._english
        if (word.lower(),) in self._names[type_]:
            return not (is_english and type_ in ("Gene", "CellLine"))  # Such as "Cox".
        is_proper_name = word.isalpha() and word.istitle() and len(word) > 3
        return not (is_english or is_proper_name)


def _fold_case(word: str) -> str:
    return word.lower() if word.istitle() and len(word) > 1 else word
