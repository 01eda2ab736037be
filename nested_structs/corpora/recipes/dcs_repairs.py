"""Fixes the DCS's machine-made forms, so that they are those of the printed word. All is SLP1.

The corpus made most forms from a lemma and its features: the vocative `BArata` has the form
`BArataiH`, and `me` has `mama`. We take the reading of the printed word that is nearest to them.
"""

import heapq
from collections.abc import Iterator, Sequence

from nested_structs.corpora.recipes.dcs_conllu import Segment
from nested_structs.text.sanskrit.junctions import END_RULES, FINALS, Piece, PrintedWord

# In letters that differ. Beyond it, the analysis is of some other word.
_MOST_CHANGES = 7
_NASALS = str.maketrans("NYm", "MMM")
_VOCATIVE = {"A": "e", "i": "e", "u": "o", "I": "i", "U": "u", "f": "aH"}
_STEM_END = {"c": "k", "j": "kw", "S": "kw", "z": "w", "h": "kw", "D": "t", "B": "p"}
_PRONOUNS = {
    "mad": "mama me mahyam mAm mA naH asmAkam asmAn asmaByam nO mat asmat",
    "tvad": "tava te tuByam tvAm tvA vaH yuzmAkam yuzmAn yuzmaByam vAm tvat yuzmat",
}


def repair(word: PrintedWord, segments: Sequence[Segment]) -> list[str] | None:
    """Returns a pausal form for each segment, such that they give the word; or `None`."""
    guesses = [list(_guess_forms(segment)) for segment in segments]
    queue: list[tuple[float, list[Piece]]] = [(0, [])]
    reached = set()
    while queue:
        cost, path = heapq.heappop(queue)
        if len(path) == len(segments):
            return [piece.form(word.letters) for piece in path]
        previous = path[-1] if path else None
        place = len(path), previous and (previous.end, END_RULES[previous.end_rule].fused)
        if place not in reached:
            reached.add(place)
            is_last = len(path) + 1 == len(segments)
            for piece in _propose_pieces(word, previous, len(guesses[len(path)][0]), is_last):
                added = _compute_cost(piece.form(word.letters), piece, guesses[len(path)])
                if cost + added < _MOST_CHANGES + 1:
                    heapq.heappush(queue, (cost + added, [*path, piece]))
    return None


def _propose_pieces(
    word: PrintedWord, previous: Piece | None, length: int, is_last: bool
) -> Iterator[Piece]:
    """Yields the next pieces of about this length."""
    start, start_rules = word.starts(previous)
    near = range(start + max(1, length - 4), start + length + 5)
    for end in [len(word.letters)] if is_last else near:
        for end_rule in word.end_rules(end):
            for start_rule in start_rules:
                piece = Piece(start, end, start_rule, end_rule)
                if word.ends_with(piece) == is_last:
                    yield piece


def _guess_forms(segment: Segment) -> Iterator[str]:
    """Yields what the printed form may be, the likeliest first."""
    form, lemma = segment.form, segment.lemma
    if "Case=Voc" in segment.features and "Number=Sing" in segment.features:
        yield lemma[:-1] + _VOCATIVE.get(lemma[-1], lemma[-1])
        if lemma.endswith(("a", "ant", "at")):
            yield from (lemma[:-1] + "e", lemma.removesuffix("t").removesuffix("n") + "n")
    yield form
    yield from (form[:-1] + end for end in _STEM_END.get(form[-1], ""))
    if form.endswith("ant"):
        yield from (form[:-3] + end for end in ("An", "an", "at"))
    if "Case=Abl" in segment.features:
        yield lemma.removesuffix("n") + "taH"
    yield from _PRONOUNS.get(lemma, "").split()


def _compute_cost(form: str, piece: Piece, guesses: list[str]) -> float:
    if not form or form[-1] not in FINALS:
        return _MOST_CHANGES + 1
    changes = min(_count_changes(form, guess) + rank / 100 for rank, guess in enumerate(guesses))
    # Where nothing else decides, a letter stands for itself, save that o is mostly aH.
    is_unusual = form[-1] == "o" or (piece.end_rule > 0 and not form.endswith("aH"))
    return changes + (is_unusual + (piece.start_rule > 0)) / 1000


def _count_changes(first: str, second: str) -> float:
    """Counts the letters of both that lie between their common start and their common end."""
    first, second = first.translate(_NASALS), second.translate(_NASALS)
    start = count_common_start(first, second)
    end = count_common_start(first[start:][::-1], second[start:][::-1])
    # It is endings that the corpus gets wrong, so a change at the start weighs more.
    return len(first) + len(second) - 2 * (start + end) + 1.5 * (start == 0)


def count_common_start(first: str, second: str) -> int:
    """Counts the letters with which both start."""
    differences = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
