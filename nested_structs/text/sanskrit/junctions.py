"""What the printed letters at the edge of a segment may stand for. All is SLP1.

A segment is a word, or a member of a compound. Its form is a start rule's letters, a stretch of
the printed text, and an end rule's letters. Spaces are no letters, and the avagraha is an `a`.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from nested_structs.text.sanskrit.sounds import CONSONANTS, LETTERS, VOICED, VOICELESS, VOWELS

PAUSE = "."
"""Stands for the letter before a line, or after it."""
LONGEST_SEGMENT = 30
"""In printed letters. Only a whole word may be longer."""
FINALS = VOWELS + "kwtpNRnmlH"

_CLASSES = {"*": LETTERS + PAUSE, "V": VOWELS, "=": VOICED, "%": VOICELESS, "#": CONSONANTS}


class Rule(NamedTuple):
    """`dropped` printed letters at a segment's edge stand for `letters`.

    `context` has the letters that may stand at three places: for an end, the segment's last two
    and the next; for a start, the one before the segment and its first two. A `fused` letter is
    the end of one segment and also the start of the next.
    """

    context: tuple[str, ...]
    dropped: int
    letters: str
    fused: bool


def _make_rules(context: str, dropped: int, readings: str, fused: bool = False) -> list[Rule]:
    places = tuple("".join(_CLASSES.get(c, c) for c in place) for place in context.split())
    return [Rule(places, dropped, letters, fused) for letters in readings.split(",")]


# A trained model knows the rules by their numbers. The first of each list changes nothing, and
# holds at any edge of a word.
END_RULES = [
    *_make_rules(f"* {FINALS} *", 0, ""),
    # The visarga.
    *_make_rules("* o =a.", 1, "aH"),
    *_make_rules("V sr *", 1, "H"),
    *_make_rules("V S cCS.", 1, "H"),
    *_make_rules("V z %.", 1, "H"),
    *_make_rules("* a Vs.", 0, "H"),
    *_make_rules("* A V=.", 0, "H"),
    *_make_rules("sz a #", 0, "H"),
    *_make_rules("* eoEOIU r", 0, "H"),
    *_make_rules("* A r", 1, "aH"),
    *_make_rules("* I r", 1, "iH"),
    *_make_rules("* U r", 1, "uH"),
    # Nasals.
    *_make_rules("V M *", 1, "m"),
    *_make_rules("V N kKgG", 1, "m"),
    *_make_rules("V Y cCjJ", 1, "m"),
    *_make_rules("V n tTdDn", 1, "m"),
    *_make_rules("V M~ V=S.", 1, "n"),
    *_make_rules("V Y cCjJS.", 1, "n"),
    *_make_rules("V R qQ", 1, "n"),
    *_make_rules("M~ Szs %.", 2, "n"),
    *_make_rules("M~ lr V=", 2, "n"),
    *_make_rules("V l l", 1, "n"),
    *_make_rules("n t s", 2, "n"),
    *_make_rules("n n V.", 2, "n"),
    *_make_rules("N N V", 2, "N"),
    # Stops.
    *_make_rules("* d *", 1, "t"),
    *_make_rules("* c cCS.", 1, "t"),
    *_make_rules("* j jJ.", 1, "t"),
    *_make_rules("* wq wWqQ", 1, "t"),
    *_make_rules("* l l", 1, "t"),
    *_make_rules("V n nm.", 1, "t"),
    *_make_rules("* g *", 1, "k"),
    *_make_rules("V N nm", 1, "k"),
    *_make_rules("* q *", 1, "w"),
    *_make_rules("V R nm", 1, "w"),
    *_make_rules("* b V=.", 1, "p"),
    *_make_rules("V m nm", 1, "p"),
    *_make_rules("V c C", 1, ""),
    # Vowels.
    *_make_rules("* y V.", 1, "i,I"),
    *_make_rules("* v V.", 1, "u,U"),
    *_make_rules("# r V", 1, "f"),
    *_make_rules("* a V.", 1, "e"),
    *_make_rules("* A V.", 1, "E,O"),
    *_make_rules("a v V", 2, "o"),
    *_make_rules("A v V.", 2, "O"),
    *_make_rules("* a rf", 1, "A"),
    *_make_rules("* AeoEO *", 1, "a,A", fused=True),
    *_make_rules("* I *", 1, "i,I", fused=True),
    *_make_rules("* U *", 1, "u,U", fused=True),
    *_make_rules("* F *", 1, "f", fused=True),
]
START_RULES = [
    *_make_rules("* V# *", 0, ""),
    *_make_rules("cYtn C *", 1, "S"),
    *_make_rules("gqdb GQDB *", 1, "h"),
    *_make_rules("aA r #", 1, "f"),
    *_make_rules("iIuUeo z *", 1, "s"),
    *_make_rules("z w *", 1, "t"),
    *_make_rules("V R V", 1, "n"),
    *_make_rules("* A *", 1, "a,A", fused=True),
    *_make_rules("* eI *", 1, "i,I", fused=True),
    *_make_rules("* oU *", 1, "u,U", fused=True),
    *_make_rules("* eE *", 1, "e", fused=True),
    *_make_rules("* E *", 1, "E", fused=True),
    *_make_rules("* oO *", 1, "o", fused=True),
    *_make_rules("* O *", 1, "O", fused=True),
    *_make_rules("* F *", 1, "f", fused=True),
]


class Piece(NamedTuple):
    """A segment's letters `[start, end)` in a printed word, and the numbers of its rules."""

    start: int
    end: int
    start_rule: int
    end_rule: int

    def form(self, printed: str) -> str:
        head, tail = START_RULES[self.start_rule], END_RULES[self.end_rule]
        middle = printed[self.start + head.dropped : self.end - tail.dropped]
        return head.letters + middle + tail.letters


class PrintedWord(NamedTuple):
    """The letters between two spaces, with the two before them and the two after."""

    letters: str
    before: str = PAUSE * 2
    after: str = PAUSE * 2

    def starts(self, previous: Piece | None) -> tuple[int, list[int]]:
        """Where the segment after `previous`, or the first, starts; and the rules that hold."""
        fused = previous is not None and END_RULES[previous.end_rule].fused
        start = previous.end - fused if previous else 0
        window = (self.before + self.letters + self.after)[start + 1 : start + 4]
        return start, _start_rules(window, start == 0, fused) if start < len(self.letters) else []

    def end_rules(self, end: int) -> list[int]:
        """The rules that hold for a segment that ends here."""
        window = (self.before + self.letters + self.after)[end : end + 3]
        return _end_rules(window, end == len(self.letters)) if end <= len(self.letters) else []

    def ends_with(self, piece: Piece) -> bool:
        return piece.end == len(self.letters) and not END_RULES[piece.end_rule].fused

    def align(self, forms: Sequence[str]) -> list[Piece] | None:
        """The pieces that have these pausal forms, or `None` if sandhi cannot give the word."""
        paths: list[list[Piece]] = [[]]
        for form in forms:
            by_end = {
                (piece.end, END_RULES[piece.end_rule].fused): [*path, piece]
                for path in paths
                for piece in self._find_pieces(form, path[-1] if path else None)
            }
            paths = list(by_end.values())
        return next((path for path in paths if path and self.ends_with(path[-1])), None)

    def _find_pieces(self, form: str, previous: Piece | None) -> Iterator[Piece]:
        start, start_rules = self.starts(previous)
        for start_rule in start_rules:
            head = START_RULES[start_rule]
            if not form.startswith(head.letters):
                continue
            rest, first = form[len(head.letters) :], start + head.dropped
            for end_rule, tail in _find_rules_that_end(rest[-2:]):
                middle = rest.removesuffix(tail.letters)
                end = first + len(middle) + tail.dropped
                if (
                    self.letters.startswith(middle, first)
                    and 0 < end - start <= LONGEST_SEGMENT
                    and end_rule in self.end_rules(end)
                ):
                    yield Piece(start, end, start_rule, end_rule)


def read_printed_words(words: Sequence[str]) -> Iterator[PrintedWord]:
    """The words of a line, each among its neighbours."""
    padded = PAUSE * 2 + "".join(words) + PAUSE * 2
    start = 2
    for word in words:
        end = start + len(word)
        # No rule looks further than the next letter, and fewer contexts are sooner remembered.
        yield PrintedWord(word, PAUSE + padded[start - 1], padded[end] + PAUSE)
        start = end


@cache
def _start_rules(window: str, at_edge: bool, fused: bool) -> list[int]:
    return [n for n in _match_rules(START_RULES, window, at_edge) if START_RULES[n].fused == fused]


@cache
def _end_rules(window: str, at_edge: bool) -> list[int]:
    return _match_rules(END_RULES, window, at_edge)


@cache
def _find_rules_that_end(letters: str) -> list[tuple[int, Rule]]:
    return [(n, rule) for n, rule in enumerate(END_RULES) if letters.endswith(rule.letters)]


def _match_rules(rules: list[Rule], window: str, at_edge: bool) -> list[int]:
    return [
        number
        for number, rule in enumerate(rules)
        if (at_edge and number == 0)
        or (window[1] in rule.context[1] and all(map(str.__contains__, rule.context, window)))
    ]
