"""What the analyser reads and answers, and a sentence as an AllenNLP field. All is SLP1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Optional

from allennlp.data import Field

from nested_structs.structures.analyses import order_feats
from nested_structs.text.sanskrit.sounds import pausal, plain_member, plain_word

FORMS, ENDINGS, LEMMAS, TAGS = "forms", "endings", "lemmas", "morphology"
"""The vocabulary's namespaces."""
MEMBER_MARK = "-"

_ENDING_LETTERS = 3


class Word(NamedTuple):
    """A form, and whether the next one continues its compound."""

    form: str
    is_member: bool


class Reading(NamedTuple):
    """A lemma and its tag: the part of speech and the features, as in `NOUN|Case=Cpd`."""

    lemma: str
    tag: str


@dataclass(slots=True)
class Sentence:
    """The words between two pauses, and their right readings where these are known."""

    words: Sequence[Word]
    gold: Optional[Sequence[Reading]] = None

    def mark_bound(self) -> list[bool]:
        """Returns for each word whether it follows a member, and so is part of a compound."""
        return [False, *(word.is_member for word in self.words[:-1])]


def make_tag(upos: str, feats: str) -> str:
    """Joins a part of speech and its features."""
    return f"{upos}|{order_feats(feats)}"


def unify_spelling(letters: str) -> str:
    """Spells nasals and double consonants in one way, and leaves the last letter as it is."""
    return plain_word(letters + "a")[:-1]


@lru_cache(maxsize=2**13)
def make_key(word: Word) -> str:
    """Returns the spelling under which the lexicon lists a word."""
    if word.is_member:
        return plain_member(word.form) + MEMBER_MARK
    return unify_spelling(pausal(word.form))


def get_ending(key: str) -> str:
    """Returns the last letters of a key, which have an embedding of their own."""
    return key[-_ENDING_LETTERS:]


class SentenceField(Field[Sentence]):
    """Hands the model a sentence as it is: only the model's lexicon can index it."""

    __slots__ = ("sentence",)

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        forms, endings, lemmas, tags = (counter[name] for name in (FORMS, ENDINGS, LEMMAS, TAGS))
        for key in map(make_key, self.sentence.words):
            forms[key] += 1
            endings[get_ending(key)] += 1
        for lemma, tag in self.sentence.gold or ():
            lemmas[lemma] += 1
            tags[tag] += 1

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> Sentence:
        return self.sentence

    def batch_tensors(self, tensor_list: list[Sentence]) -> list[Sentence]:
        return tensor_list

    def human_readable_repr(self) -> str:
        return " ".join(form + MEMBER_MARK * is_member for form, is_member in self.sentence.words)

    def __len__(self) -> int:
        return len(self.sentence.words)
