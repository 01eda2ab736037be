"""The readings that a word may have, and what the lexicon's counts say of each."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from heapq import nlargest
from math import log, log1p
from typing import NamedTuple, Optional

from allennlp.data import Vocabulary

from nested_structs.morphology.lexicon import (
    GENDERS,
    LONGEST_ENDING,
    Lemma,
    Lexicon,
    describe_tag,
)
from nested_structs.morphology.sentences import (
    ENDINGS,
    FORMS,
    LEMMAS,
    MEMBER_MARK,
    TAGS,
    Reading,
    Word,
    get_ending,
    make_key,
    make_tag,
)
from nested_structs.text.sanskrit.sounds import plain_word

MOST_CANDIDATES = 12
ID_COLUMNS, EVIDENCE_COLUMNS = 4, 12
"""A candidate's row has the ids of its form, ending, lemma and tag; and then its evidence, which
starts with its share of the word's weight."""

_CACHED_WORDS = 2**15
# A form that is used so often has shown all its readings.
_ENOUGH_USES = 20
# One use more or less changes little in a reading that has more than these.
_MOST_USES_TO_LEAVE_OUT = 8
_GUESSES = 5
# Each further letter that a rule explains makes a guess so much likelier.
_WEIGHT_OF_A_LETTER = 6
_WEIGHT_OF_ALL_GUESSES = 0.01
# The DCS never has a prefix or a particle as a member, but for slips that are as rare as this.
_SHARE_OF_SLIPS = 0.02
_NO_TAG = make_tag("X", "")


class Candidates(NamedTuple):
    """A word's readings, the likeliest first."""

    readings: tuple[Reading, ...]
    are_seen: tuple[bool, ...]
    """Whether the corpus has the form with each reading."""
    rows: bytes
    """A row of float32 for each."""


@dataclass(slots=True)
class _Evidence:
    lemma: Optional[Lemma] = None
    uses: int = 0
    bound_uses: int = 0
    expected_uses: float = 0
    """What a rule predicts from the uses of the lemma."""
    guess: float = 0
    """Its share of the guesses at a lemma that the corpus lacks."""

    @property
    def weight(self) -> float:
        expected = self.expected_uses / (1 + self.expected_uses)
        return self.uses + expected + _WEIGHT_OF_ALL_GUESSES * self.guess


class _Rules(NamedTuple):
    """The rules for one ending of a form."""

    by_lemma_ending: dict[str, dict[str, list[tuple[str, int, float]]]]
    """For each part of speech: a tag, its gender, and its share of such lemmas' forms."""
    guesses: list[tuple[float, str, str]]
    """A weight, the lemma's ending and a tag."""


class Proposer:
    """Lists a word's known readings, and for a rare word those that its ending allows too."""

    def __init__(self, lexicon: Lexicon, vocab: Vocabulary) -> None:
        self.forms = lexicon.forms
        self._lexicon = lexicon
        self._ids = [vocab.get_token_to_index_vocabulary(x) for x in (FORMS, ENDINGS, LEMMAS, TAGS)]
        self._unknown = vocab.get_token_index(vocab._oov_token, FORMS)
        self._lemma_keys = frozenset(lexicon.lemmas.keys)
        self._endings = frozenset(lexicon.rules.keys)
        self._read_rules = cache(self._decode_rules)
        self._get_lemma = lru_cache(_CACHED_WORDS)(lexicon.get_lemma)
        self.propose = lru_cache(_CACHED_WORDS)(self._propose)
        self._is_rare = lru_cache(8 * _CACHED_WORDS)(self._has_few_uses)

    def propose_without(self, word: Word, gold: Reading, is_bound: bool) -> Candidates:
        """Proposes as if this one use had not been counted, as a new text's are not."""
        if self._is_rare(word, gold):
            return self._propose(word, gold, is_bound)
        return self.propose(word)

    def _has_few_uses(self, word: Word, gold: Reading) -> bool:
        names, tags = self._lexicon.lemma_names, self._lexicon.tags
        return any(
            alone + bound <= _MOST_USES_TO_LEAVE_OUT and (names[row], tags[tag]) == gold
            for row, tag, alone, bound in self.forms.get(make_key(word))
        )

    def _propose(
        self, word: Word, left_out: Optional[Reading] = None, is_bound: bool = False
    ) -> Candidates:
        key, rows = self._look_up(word)
        found: dict[Reading, _Evidence] = {}
        for row, tag, alone, bound in rows:
            lemma = self._get_lemma(row)
            reading = Reading(lemma.name, self._lexicon.tags[tag])
            is_own = reading == left_out
            if uses := alone + bound - is_own:
                lemma = _leave_out(lemma, left_out, is_bound) if left_out else lemma
                found[reading] = _Evidence(lemma, uses, bound - (is_own and is_bound))
        total = sum(evidence.uses for evidence in found.values())
        if total < _ENOUGH_USES:
            self._apply_rules(key, found, left_out, is_bound)
        guesses = {} if total else self._guess(word, key)
        kept = _keep_best(found, MOST_CANDIDATES - len(guesses))
        for reading, share in guesses.items():
            kept.setdefault(reading, found.get(reading) or _Evidence()).guess = share
        kept = kept or {Reading(word.form, _NO_TAG): _Evidence(guess=1)}
        are_seen = tuple([evidence.uses > 0 for evidence in kept.values()])
        return Candidates(tuple(kept), are_seen, self._encode(key, kept, total))

    def _look_up(self, word: Word) -> tuple[str, list[list[int]]]:
        """Returns the word's key and its rows of the table of forms."""
        key = make_key(word)
        rows = self.forms.get(key)
        if word.is_member:
            alone = make_key(Word(word.form, False))
            tags = self._lexicon.tags
            undeclined = [row for row in self.forms.get(alone) if tags[row[1]].endswith("|")]
            if undeclined and _count_uses(rows) <= int(_SHARE_OF_SLIPS * _count_uses(undeclined)):
                return alone, undeclined
        elif not rows and (rows := self.forms.get(plain_word(word.form))):
            return plain_word(word.form), rows  # It was left with its sandhi, as `rAmo` is.
        return key, rows

    def _apply_rules(
        self, key: str, found: dict[Reading, _Evidence], left_out: Optional[Reading], is_bound: bool
    ) -> None:
        """Adds the forms of known lemmas that the word can be."""
        for stem, rules in self._match_endings(key):
            possible = map(stem.__add__, rules.by_lemma_ending)
            for lemma_key in filter(self._lemma_keys.__contains__, possible):
                by_upos = rules.by_lemma_ending[lemma_key[len(stem) :]]
                for row in self._lexicon.lemmas.find(lemma_key):
                    lemma = _leave_out(self._get_lemma(row), left_out, is_bound)
                    total = sum(lemma.uses)
                    for tag, gender, share in by_upos.get(lemma.upos, ()) if total else ():
                        reading = Reading(lemma.name, tag)
                        evidence = found.get(reading) or found.setdefault(reading, _Evidence(lemma))
                        evidence.expected_uses += share * (lemma.uses[gender] + 0.1 * total**0.5)

    def _guess(self, word: Word, key: str) -> dict[Reading, float]:
        """Returns the likeliest readings by the ending alone, each with its share."""
        is_aligned = len(word.form) == len(key.removesuffix(MEMBER_MARK))
        spelling = word.form if is_aligned else key
        best = nlargest(
            _GUESSES,
            (
                (weight, spelling[: len(stem)] + lemma_ending, tag)
                for stem, rules in self._match_endings(key)
                for weight, lemma_ending, tag in rules.guesses
            ),
        )
        total = sum(weight for weight, _, _ in best)
        return {Reading(lemma, tag): weight / total for weight, lemma, tag in best}

    def _match_endings(self, key: str) -> list[tuple[str, _Rules]]:
        cuts = range(max(1, len(key) - LONGEST_ENDING), len(key))
        return [(key[:n], self._read_rules(key[n:])) for n in cuts if key[n:] in self._endings]

    def _decode_rules(self, ending: str) -> _Rules:
        rules = _Rules(defaultdict(lambda: defaultdict(list)), [])
        for end, number, forms, rare, size in self._lexicon.rules.get(ending):
            lemma_ending, tag = self._lexicon.lemma_endings[end], self._lexicon.tags[number]
            upos, gender = describe_tag(tag)
            rules.by_lemma_ending[lemma_ending][upos].append((tag, gender, forms / size))
            if rare:
                rules.guesses.append((rare * _WEIGHT_OF_A_LETTER ** len(ending), lemma_ending, tag))
        return rules._replace(guesses=nlargest(_GUESSES, rules.guesses))

    def _encode(self, key: str, found: dict[Reading, _Evidence], total: int) -> bytes:
        (forms, endings, lemmas, tags), unknown = self._ids, self._unknown
        form_id, ending_id = forms.get(key, unknown), endings.get(get_ending(key), unknown)
        weights = [evidence.weight for evidence in found.values()]
        total_weight, familiarity = sum(weights), log1p(total) / 5
        rows: list[float] = []
        for ((name, tag), evidence), weight in zip(found.items(), weights, strict=True):
            lemma, gender = evidence.lemma, describe_tag(tag)[1]
            alone = lemma.uses_alone if lemma and gender < len(GENDERS) else None
            rows += (
                form_id,
                ending_id,
                lemmas.get(name, unknown),
                tags.get(tag, unknown),
                weight / total_weight,
                log(weight / total_weight) / 3,
                familiarity,
                total == 0,
                evidence.uses > 0,
                log1p(evidence.uses) / 3,
                log1p(evidence.bound_uses) / 3,
                log1p(1000 * evidence.expected_uses) / 5,
                log1p(100 * evidence.guess) / 3,
                log1p(sum(lemma.uses)) / 5 if lemma else 0,
                log((alone[gender] + 0.5) / (sum(alone) + 1.5)) / 3 if alone else 0,
                log1p(len(name)) - 2,
            )
        return array("f", rows).tobytes()


def _count_uses(rows: list[list[int]]) -> int:
    return sum(alone + bound for _, _, alone, bound in rows)


def _keep_best(found: dict[Reading, _Evidence], most: int) -> dict[Reading, _Evidence]:
    return dict(sorted(found.items(), key=lambda item: -item[1].weight)[:most])


def _leave_out(lemma: Lemma, reading: Optional[Reading], is_bound: bool) -> Lemma:
    """Returns the lemma without one use in this reading, if that is one of its own."""
    if reading is None or reading.lemma != lemma.name:
        return lemma
    upos, gender = describe_tag(reading.tag)
    if upos != lemma.upos:
        return lemma
    uses, alone = list(lemma.uses), list(lemma.uses_alone)
    uses[gender] -= 1
    if gender < len(GENDERS) and not is_bound:
        alone[gender] -= 1
    return lemma._replace(uses=uses, uses_alone=alone)
