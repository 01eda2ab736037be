"""What counting a corpus tells of forms, of lemmas, and of the endings that lead between them."""

import io
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.training import GradientDescentTrainer, TrainerCallback

from nested_structs.corpora.recipes.dcs_repairs import count_common_start
from nested_structs.morphology.sentences import Reading, Sentence, Word, make_key, unify_spelling
from nested_structs.morphology.table import Table, pack_strings, unpack_strings
from nested_structs.structures.analyses import parse_feats

logger = logging.getLogger(__name__)

GENDERS = ("Masc", "Fem", "Neut")
LONGEST_ENDING = 9

_LEAST_FORMS_FOR_A_RULE = 2
_MOST_USES_OF_A_RARE_LEMMA = 2
_NAMES = ("lemma_names", "tags", "parts_of_speech", "lemma_endings")
_COLUMNS = {"forms": 4, "lemmas": 8, "rules": 5}

Uses = Counter[tuple[str, Reading, bool]]
"""How often each key has each reading, by whether it follows a member of a compound."""


class Lemma(NamedTuple):
    """A lemma in one part of speech."""

    name: str
    upos: str
    uses: list[int]
    """In each of `GENDERS`, and then with none."""
    uses_alone: list[int]
    """In each of `GENDERS`, outside compounds: at the end of one, a noun may take any gender."""


class Lexicon(torch.nn.Module):
    """Three tables of counts. Its state is one tensor of bytes.

    `forms` has for a word's key: a row of `lemmas`, a tag, and the uses alone and in compounds.
    `lemmas` has for a lemma's unified spelling: a part of speech, and the counts of a `Lemma`.
    `rules` has for a form's ending: the lemma's ending, a tag, how many forms follow the rule, how
    many of those have a rare lemma, and how many forms all such lemmas have in this gender.
    """

    forms: Table
    lemmas: Table
    rules: Table
    lemma_names: list[str]
    tags: list[str]
    parts_of_speech: list[str]
    lemma_endings: list[str]

    def __init__(self) -> None:
        super().__init__()
        self._fill(Counter())

    def get_lemma(self, row: int) -> Lemma:
        """Returns a row of `lemmas`."""
        upos, *counts = self.lemmas.rows[row].tolist()
        return Lemma(self.lemma_names[row], self.parts_of_speech[upos], counts[:4], counts[4:])

    def find_lemma(self, name: str, upos: str) -> Lemma | None:
        """Returns what is known of a lemma in a part of speech, if anything is."""
        found = map(self.get_lemma, self.lemmas.find(unify_spelling(name)))
        return max((x for x in found if x.upos == upos), key=lambda x: sum(x.uses), default=None)

    def add(self, sentences: Iterable[Sentence]) -> None:
        """Adds the counts of sentences with gold to those that the lexicon has."""
        by_word: Counter[tuple[Word, Reading, bool]] = Counter()
        for sentence in sentences:
            by_word.update(
                zip(sentence.words, sentence.gold or (), sentence.mark_bound(), strict=False)
            )
        uses: Uses = Counter()
        for (word, reading, is_bound), count in by_word.items():
            uses[make_key(word), reading, is_bound] += count
        for key, (row, tag, alone, bound) in self.forms:
            reading = Reading(self.lemma_names[row], self.tags[tag])
            uses[key, reading, False] += alone
            uses[key, reading, True] += bound
        self._fill(uses)

    def _fill(self, uses: Uses) -> None:
        self.tags = sorted({reading.tag for _, reading, _ in uses})
        self.parts_of_speech = sorted({describe_tag(tag)[0] for tag in self.tags})
        tags = {tag: number for number, tag in enumerate(self.tags)}
        rows = self._fill_lemmas(uses)
        forms: dict[tuple[str, int, int], list[int]] = defaultdict(lambda: [0, 0])
        for (key, (lemma, tag), is_bound), count in uses.items():
            forms[key, rows[lemma, describe_tag(tag)[0]], tags[tag]][is_bound] += count
        entries = sorted(forms)
        keyed = [(entry[0], (*entry[1:], *forms[entry])) for entry in entries]
        self.forms = Table.from_rows(keyed, _COLUMNS["forms"])
        self._fill_rules(entries)

    def _fill_lemmas(self, uses: Uses) -> dict[tuple[str, str], int]:
        """Returns the row of each lemma and part of speech."""
        counts: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * 7)
        for (_, (lemma, tag), is_bound), count in uses.items():
            upos, gender = describe_tag(tag)
            counts[lemma, upos][gender] += count
            if gender < len(GENDERS) and not is_bound:
                counts[lemma, upos][len(GENDERS) + 1 + gender] += count
        order = sorted((unify_spelling(lemma), lemma, upos) for lemma, upos in counts)
        self.lemma_names = [lemma for _, lemma, _ in order]
        keyed = [
            (key, (self.parts_of_speech.index(upos), *counts[lemma, upos]))
            for key, lemma, upos in order
        ]
        self.lemmas = Table.from_rows(keyed, _COLUMNS["lemmas"])
        return {(lemma, upos): row for row, (_, lemma, upos) in enumerate(order)}

    def _fill_rules(self, entries: list[tuple[str, int, int]]) -> None:
        """Finds for each form the ending that stands in the place of its lemma's."""
        lemmas = list(map(unify_spelling, self.lemma_names))
        is_rare = (self.lemmas.rows[:, 1:5].sum(1) <= _MOST_USES_OF_A_RARE_LEMMA).tolist()
        forms: Counter[tuple[str, str, int]] = Counter()
        rare: Counter[tuple[str, str, int]] = Counter()
        classes: Counter[tuple[str, tuple[str, int]]] = Counter()
        for key, row, tag in entries:
            lemma = lemmas[row]
            stem = count_common_start(key[:-1], lemma[:-1])
            classes[lemma[-1:], describe_tag(self.tags[tag])] += 1
            if stem and len(key) - stem <= LONGEST_ENDING:
                forms[key[stem:], lemma[stem:], tag] += 1
                rare[key[stem:], lemma[stem:], tag] += is_rare[row]
        rules = sorted(rule for rule, count in forms.items() if count >= _LEAST_FORMS_FOR_A_RULE)
        self.lemma_endings = sorted({end for _, end, _ in rules})
        ends = {end: number for number, end in enumerate(self.lemma_endings)}
        keyed = []
        for rule in rules:
            ending, end, tag = rule
            size = classes[end[-1], describe_tag(self.tags[tag])]
            keyed.append((ending, (ends[end], tag, forms[rule], rare[rule], size)))
        self.rules = Table.from_rows(keyed, _COLUMNS["rules"])

    def get_extra_state(self) -> torch.Tensor:
        if not self.tags:
            return torch.zeros(0, dtype=torch.uint8)
        arrays: dict[str, Any] = {name: pack_strings(getattr(self, name)) for name in _NAMES}
        for name in _COLUMNS:
            arrays |= getattr(self, name).pack(name)
        np.savez(file := io.BytesIO(), **arrays)
        return torch.frombuffer(bytearray(file.getvalue()), dtype=torch.uint8)

    def set_extra_state(self, state: torch.Tensor) -> None:
        if not len(state):
            self._fill(Counter())
            return
        arrays = np.load(io.BytesIO(state.cpu().numpy().tobytes()), allow_pickle=False)
        for name in _NAMES:
            setattr(self, name, unpack_strings(arrays[name]))
        for name in _COLUMNS:
            setattr(self, name, Table.unpack(arrays, name))


@cache
def describe_tag(tag: str) -> tuple[str, int]:
    """Returns a tag's part of speech, and the place of its gender in `Lemma.uses`."""
    upos, _, feats = tag.partition("|")
    gender = parse_feats(feats).get("Gender")
    return upos, GENDERS.index(gender) if gender in GENDERS else len(GENDERS)


@TrainerCallback.register("count_forms")
class CountForms(TrainerCallback):
    """Adds the training data to the analyser's lexicon. Registered as `count_forms`."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        if is_distributed():
            raise ConfigurationError("The analyser trains in one process: remove `distributed`.")
        # A checkpoint has the counts already.
        if trainer._start_after_epochs_completed or trainer._start_after_batches_in_epoch_completed:
            return
        lexicon = trainer.model.lexicon
        lexicon.add(each["sentences"].sentence for each in trainer.data_loader.iter_instances())
        logger.info(
            f"The lexicon has {len(lexicon.forms.keys):,} forms, {len(lexicon.lemmas.keys):,} "
            f"lemmas, {len(lexicon.tags):,} tags and {len(lexicon.rules.rows):,} rules."
        )
