"""The training sentences of `builtin:biomed`: the corpora's, changed copies, and made-up ones.

The corpora are old and dense in entities. A model that learns from them alone has met few of
today's names, and takes a month, a place or a trial's number for a gene or a chemical.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from nested_structs.corpora.recipe import Splits
from nested_structs.corpora.recipes import biomed_grammar, biomed_lists
from nested_structs.corpora.recipes.biomed_grammar import Grammar, Marked, abbreviate, to_title_case
from nested_structs.corpora.recipes.biomed_screening import Screen
from nested_structs.corpora.sentences import sentences
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import set_character_mentions, text_document

WEIGHTS = {
    "CellLine": 0.08,
    "Chemical": 0.26,
    "Disease": 0.36,
    "Gene": 0.44,
    "Species": 0.15,
    "Variant": 0.12,
}
"""An epoch draws a real sentence as often as the sum over the types that its corpus marks."""
EMPTY_WEIGHT = 0.7
"""The factor for a sentence with no mention."""
COPIES = {
    "CellLine": 0.25,
    "Chemical": 0.55,
    "Disease": 1.15,
    "Gene": 0.9,
    "Species": 1.3,
    "Variant": 1.2,
}
"""A sentence with a mention has as many changed copies, on average, as the same sum of these."""
MADE_UP_SENTENCES = 26_000
NEW_WEIGHT = 0.12
"""How often an epoch draws a copy or a made-up sentence: a training meets it once or twice."""
SWAPPED_SHARE = 0.7
PHRASE_SHARE = 0.4
TITLE_SHARE = 0.08

_PEOPLE = re.compile(r"(?i)(in|out)?patients?|(wo)?m[ae]n|humans?")
_NO_SPECIES = re.compile(r"(?i)child(ren)?|(participant|people|person|boy|girl|infant)s?")
_LISTED_SLOTS = ("month", "source", "software", "statistic", "known_company", "guideline", "jargon")
_SCREENED_SLOTS = ("word", "mesh_institution", "mesh_scale", "mesh_method", "mesh_term")


def make_splits(train: Iterable[Document]) -> Splits:
    """Returns the gazetteer's `names`, and the `augmented` training sentences."""
    patterns = biomed_grammar.read_patterns()
    listed = (name for slot in _LISTED_SLOTS for name in patterns[slot] if "{" not in name)
    lists = biomed_lists.make_gazetteer_lists(listed)
    real = [sentence for document in train for sentence in _split(document)]
    screen = Screen(real, lists)

    others = biomed_lists.list_other_names() | biomed_grammar.list_personal_names()
    for slot in _SCREENED_SLOTS:
        others[slot] = [name for name in others[slot] if _is_plain(name, screen)]
    variants = {s.surface(m.start, m.end) for s in real for m in s.mentions if m.type == "Variant"}
    others |= {"variant": sorted(variants)}
    names = biomed_lists.list_entity_names()
    random = Random(0)
    grammar = Grammar(patterns, names | {slot: [each] for slot, each in others.items()}, random)
    augmented = Augmenter(grammar, screen, random).augment(real)
    return {"names": biomed_lists.make_gazetteer_records(lists), "augmented": augmented}


class Augmenter:
    """Weighs real sentences, and makes new ones.

    # Parameters

    grammar : gives names of each type, and `opening`, `closing` and `sentence` texts.
    screen : completes the real sentences for further types.
    random : the source of every choice.
    """

    def __init__(self, grammar: Grammar, screen: Screen, random: Random) -> None:
        self._grammar = grammar
        self._screen = screen
        self._random = random

    def augment(self, real: Iterable[Document]) -> Iterator[Document]:
        """Yields each real sentence and its changed copies, and then made-up sentences."""
        for sentence in real:
            marked, types = sentence.complete_for or [], self._screen.complete(sentence)
            weight = sum(WEIGHTS[t] for t in marked) * (1 if sentence.mentions else EMPTY_WEIGHT)
            extra = {"sampling_weight": round(weight, 3)}
            yield replace(sentence, complete_for=types, extra=extra)
            if any(span.type != "Variant" for span in sentence.mentions):
                for _ in range(int(sum(COPIES[t] for t in marked) + self._random.random())):
                    yield self._make_record(self._add_phrase(self._swap_names(sentence)), types)
        for _ in range(MADE_UP_SENTENCES):
            yield self._make_record(self._grammar.fill("sentence"), sorted(WEIGHTS))

    def _swap_names(self, sentence: Document) -> Marked:
        """Replaces most outermost mentions. An abbreviation follows its long form."""
        text, done = sentence.text or "", 0
        parts: list[Marked] = []
        swaps: dict[str, Marked] = {}
        for span in sorted(sentence.entities or (), key=lambda span: (span.start, -span.end)):
            start, end = sentence.characters(span.start, span.end)
            if start < done:
                continue
            name, gap = text[start:end], text[done:start]
            is_free = not (text[start - 1 : start] + text[end : end + 1]).strip(" ,.;:()-/")
            if parts and gap == " (" and parts[-1].mentions[0][2] == span.type:
                is_swapped = not text[:done].endswith(parts[-1].text)
                swaps[name] = Marked(abbreviate(parts[-1].text) if is_swapped else name)
                swaps[name] = swaps[name].mark(span.type)
            elif name not in swaps:
                can_swap = is_free and span.type != "Variant" and not _PEOPLE.fullmatch(name)
                is_swapped = can_swap and self._random.random() < SWAPPED_SHARE
                kept = Marked(name).mark(span.type)
                swaps[name] = self._grammar.fill(span.type) if is_swapped else kept
            parts += Marked(gap), swaps[name]
            done = end
        return Marked.join([*parts, Marked(text[done:])])

    def _add_phrase(self, sentence: Marked) -> Marked:
        """Puts a phrase before the sentence or before its full stop, some of the time."""
        text = sentence.text
        ends_freely = text.endswith(".") and all(end < len(text) for _, end, _ in sentence.mentions)
        if not ends_freely or self._random.random() >= PHRASE_SHARE:
            return sentence
        if re.match(r"(The|We|This|These|A|An|Our) ", text):
            rest = sentence._replace(text=text[0].lower() + text[1:])
            return Marked.join([self._grammar.fill("opening"), Marked(" "), rest])
        body = sentence._replace(text=text[:-1])
        return Marked.join([body, Marked(" "), self._grammar.fill("closing"), Marked(".")])

    def _make_record(self, sentence: Marked, types: list[str]) -> Document:
        text = sentence.text
        if re.match("[a-z]{2,}", text):
            text = text[0].upper() + text[1:]
        if self._random.random() < TITLE_SHARE and len(text) < 200:
            text = to_title_case(text)
        document = set_character_mentions(text_document(text), sentence.to_mentions())
        extra = {"sampling_weight": NEW_WEIGHT}
        return replace(_mark_people(document), complete_for=types, notices=[], extra=extra)


def _split(document: Document) -> Iterator[Document]:
    for sentence in map(_mark_people, sentences(document)):
        yield replace(sentence, given_tokens=False, complete_for=document.complete_for, notices=[])


def _mark_people(sentence: Document) -> Document:
    """Follows BioRED, in which "patients" and "women" are a species, and "children" are not."""
    spans = [
        span
        for span in sentence.mentions
        if not _NO_SPECIES.fullmatch(sentence.surface(span.start, span.end))
    ]
    marked = {place for span in spans for place in range(span.start, span.end)}
    people = (place for place, word in enumerate(sentence.tokens) if _is_people(word))
    spans += [Span(place, place + 1, "Species") for place in people if place not in marked]
    sentence.set_mentions(sorted(spans))
    return sentence


def _is_people(word: str) -> bool:
    return bool(_PEOPLE.fullmatch(word)) and not (len(word) == 3 and word.isupper())


def _is_plain(name: str, screen: Screen) -> bool:
    """Whether a name holds no mention, as "blood glucose monitoring" does."""
    words = re.findall(r"\w+|\S", name)
    return not screen.find_possible_types([word for word in words if screen.is_known(word)])
