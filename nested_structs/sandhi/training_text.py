"""Training lines, printed in the several ways that users will type them. All is SLP1."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import isqrt
from random import Random

from nested_structs.sandhi.lines import Line, LineField, encode, parse_segments
from nested_structs.text.sanskrit.joining import join, print_members
from nested_structs.text.sanskrit.sounds import CONSONANTS, pausal

logger = logging.getLogger(__name__)

_SHARED_RUN = 5
# NeCTIS is a fiftieth of the DCS's size.
_NECTIS_ROUNDS = 2
_SPACE_THAT_DEVANAGARI_LACKS = re.compile(f"(?<=[{CONSONANTS}]) |(?<=[eo]) (?=a)")
_SEPARATOR = re.compile("[-+ ]")

# The shares of lines that are printed in each way.
_AS_IN_DEVANAGARI = 0.3
_WITHOUT_SPACES = 0.02
_WITH_HYPHENS = 0.02
_WITHOUT_SANDHI = 0.01
_WITH_STEMS = 0.1
_COMPOUNDS_ALONE = 0.3


class TrainingText:
    """Makes the fields of a printed corpus, and then those of NeCTIS's hyphenated sentences.

    A printed line is left out if it shares five running segments with a `held_out` sentence.
    """

    def __init__(self, held_out: Iterable[str] = ()) -> None:
        self._runs = {
            run for line in held_out for run in _list_runs(_list_forms(print_members(line)))
        }
        self._random = Random(0)
        self._known: set[str] = set()
        self._left_out: Counter[str] = Counter()

    def printed(self, lines: Iterable[tuple[str, str]], cut: str) -> Iterator[LineField]:
        """`lines` are pairs of a printed text and its segments."""
        for number, (text, segmented) in enumerate(lines):
            forms = _list_forms(segmented)
            if not self._runs.isdisjoint(_list_runs(forms)):
                self._left_out["quote a held-out sentence"] += 1
                continue
            self._known.update(forms)
            chance = self._random.random()
            if chance < _WITH_HYPHENS:
                text = self._print(segmented, hyphens=0.7)
            elif chance < _WITH_HYPHENS + _WITHOUT_SANDHI:
                text = self._print(segmented, spaces=1)
            else:
                text = self._respace(text)
            yield from self._make_field(text, segmented, cut, number)

    def nectis(self, sentences: Iterable[str]) -> Iterator[LineField]:
        """Each sentence joined throughout, and also with only its compounds joined.

        Many of NeCTIS's plain words are unmarked compounds, or two words without a space. So only
        those are kept that the printed corpus has as one segment.
        """
        for number, sentence in enumerate(sentences):
            words = [w for w in sentence.split() if "-" in w or pausal(w) in self._known]
            stems = " ".join(words)
            segmented = print_members(stems)
            pairs = zip(parse_segments(segmented), _SEPARATOR.split(stems), strict=False)
            spellings = [f"{form} {stem}" for (form, is_member), stem in pairs if is_member]
            for _ in range(_NECTIS_ROUNDS):
                text = self._respace(self._print(segmented))
                yield from self._make_field(text, segmented, "nectis", number, spellings)
                given = stems if self._random.random() < _WITH_STEMS else segmented
                alone = self._random.random() < _COMPOUNDS_ALONE
                for part in [word for word in given.split() if "-" in word] if alone else [given]:
                    yield from self._make_field(self._print(part, spaces=1), part, "nectis", number)

    def report(self) -> None:
        for reason, count in self._left_out.items():
            logger.info(f"Left out {count:,} lines that {reason}.")

    def _make_field(
        self, text: str, segmented: str, cut: str, number: int, spellings: Sequence[str] = ()
    ) -> Iterator[LineField]:
        if gold := encode(text, segmented):
            # Neighbours share their names and topics, so they share a fold: a few lines of a small
            # corpus, and some hundreds of a large one.
            yield LineField(Line(text, cut, gold=gold, fold=isqrt(16 * number)), spellings)
        else:
            self._left_out["the rules of sandhi cannot give"] += 1

    def _respace(self, text: str) -> str:
        chance = self._random.random()
        if chance < _WITHOUT_SPACES:
            return text.replace(" ", "")
        return _SPACE_THAT_DEVANAGARI_LACKS.sub("", text) if chance < _AS_IN_DEVANAGARI else text

    def _print(self, segmented: str, hyphens: float = 0, spaces: float = 0) -> str:
        """Joins the segments, but for these shares of the boundaries, which stay without sandhi."""
        text, start = "", 0
        for boundary in _SEPARATOR.finditer(segmented):
            if self._random.random() < (hyphens if boundary[0] == "-" else spaces):
                text += join(segmented[start : boundary.start()]).text + boundary[0].replace(
                    "+", " "
                )
                start = boundary.end()
        return (text + join(segmented[start:]).text).replace("'", "a")


def _list_forms(segmented: str) -> list[str]:
    return [form for form, _ in parse_segments(segmented)]


def _list_runs(forms: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(forms[start:] for start in range(_SHARED_RUN)), strict=False)
