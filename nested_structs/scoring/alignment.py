"""Lines predictions up with gold, record by record, or says where they do not."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, starmap, zip_longest
from typing import NamedTuple

from nested_structs.errors import InputError
from nested_structs.scoring.cuts import Cuts, compare_cuts, likeness
from nested_structs.scoring.segments import Segment, plain_segments
from nested_structs.structures.document import Document
from nested_structs.structures.sanskrit_words import find_compounds
from nested_structs.text.sanskrit.detection import find_script
from nested_structs.text.sanskrit.scripts import to_slp1

Offsets = list[tuple[int, int]]

UNKNOWN_FORM = "<_UNK>"
"""What the DepNeCTI authors' parser writes for a word that is not in its vocabulary."""

_LABELS = ("entities", "compounds", "segmented")
_LEAST_LIKENESS = 0.5
_ADVICE = "Both files need the same records, in the same order."


class Pair(NamedTuple):
    """Two annotations of one record. Spans are compared over the pieces of `cuts`.

    These are the tokens of both documents, unless a segmenter has cut one of them otherwise.
    """

    gold: Document
    predicted: Document
    gold_token: Sequence[int]
    """For each piece, the number of its token in the gold as that was given."""
    cuts: Cuts


def align(gold: Iterable[Document], predicted: Iterable[Document]) -> Iterator[Pair]:
    for number, (expected, found) in enumerate(zip_longest(gold, predicted), 1):
        if found is None:
            message = (
                f"gold record {number} has no prediction: the predictions end there. {_ADVICE}"
            )
            raise InputError(message, expected.location)
        if expected is None:
            message = f"predicted record {number} has no gold: the gold ends there. {_ADVICE}"
            raise InputError(message, found.location)
        _check_annotations(expected, found)
        yield _pair(expected, found)


def components(document: Document) -> list[str]:
    """A compound document's tokens in SLP1, or as they are if they are not Sanskrit."""
    try:
        return to_slp1(document.tokens, find_script(document.tokens, document.script))
    except InputError:
        return document.tokens


def segments(pair: Pair) -> tuple[list[Segment], list[Segment]]:
    """The `plain_segments` of two records that have `segmented`. A parser's members are stems."""
    stems = pair.gold.compounds is not None or pair.predicted.compounds is not None

    def of(document: Document, forms: list[str]) -> list[Segment]:
        compounds = find_compounds(document)
        joined = {token for each in compounds for token in range(each.start, each.end - 1)}
        return plain_segments([(form, token in joined) for token, form in enumerate(forms)], stems)

    expected, found = _in_slp1(pair.gold, pair.predicted)
    return of(pair.gold, expected), of(pair.predicted, found)


def _in_slp1(gold: Document, predicted: Document) -> tuple[list[str], list[str]]:
    """Both sides' `components`. Gold in plain ASCII may be in the script that the other names."""
    expected, found = components(gold), components(predicted)
    if gold.script is None and predicted.script not in (None, "slp1"):
        other = components(replace(gold, script=predicted.script))
        if other != expected and likeness(other, found) >= likeness(expected, found):
            return other, found
    return expected, found


def _check_annotations(gold: Document, predicted: Document) -> None:
    keys = [key for key in _LABELS if getattr(gold, key) is not None]
    if not keys:
        raise InputError(
            'the gold record has no "entities", "compounds" or "segmented"; write [] where there '
            "are none",
            gold.location,
        )
    if all(getattr(predicted, key) is None for key in keys):
        raise InputError(
            f'the gold has "{keys[0]}" but this record has none; give the output of '
            "`allennlp predict`, or write [] where nothing was found",
            predicted.location,
        )


def _pair(gold: Document, predicted: Document) -> Pair:
    if gold.tokens != predicted.tokens:
        if gold.segmented is not None or predicted.segmented is not None:
            return _pair_by_cuts(gold, predicted)
        if not (gold.compounds or predicted.compounds or gold.entities is None):
            return _pair_by_characters(gold, predicted)
        _check_components(gold, predicted)
    return Pair(gold, predicted, range(len(gold.tokens)), Cuts.same(len(gold.tokens)))


def _pair_by_cuts(gold: Document, predicted: Document) -> Pair:
    expected, found = _in_slp1(gold, predicted)
    alike = gold.text == predicted.text or likeness(expected, found) >= _LEAST_LIKENESS
    if not (alike and expected and found):
        raise _mismatch(gold, 0, predicted, 0)
    cuts = compare_cuts(expected, found)
    widths = (end - start for start, end in pairwise(cuts.gold))
    gold_token = [token for token, width in enumerate(widths) for _ in range(width)]
    return Pair(gold, predicted, gold_token, cuts)


def _check_components(gold: Document, predicted: Document) -> None:
    def spellings(document: Document) -> list[str]:
        return [word.replace("M", "m") for word in components(document)]  # Anusvara stands for m.

    sides = (gold.tokens, spellings(gold), predicted.tokens, spellings(predicted))
    for index, (word, spelling, other_word, other_spelling) in enumerate(zip_longest(*sides)):
        unknown = UNKNOWN_FORM in (word, other_word) and None not in (word, other_word)
        if word != other_word and spelling != other_spelling and not unknown:
            raise _mismatch(gold, index, predicted, index)


def _pair_by_characters(gold: Document, predicted: Document) -> Pair:
    """Splits a text at both sides' token edges, so that equal spans cover equal characters."""
    if gold.text is not None and gold.text == predicted.text and gold.offsets and predicted.offsets:
        text, gold_offsets, predicted_offsets = gold.text, gold.offsets, predicted.offsets
    else:
        _check_letters(gold, predicted)
        text = " ".join(gold.tokens)
        if gold.text is not None and _letters(gold.text) == _letters(text):
            text = gold.text
        gold_offsets, predicted_offsets = _place(gold.tokens, text), _place(predicted.tokens, text)

    cuts = sorted({edge for token in gold_offsets + predicted_offsets for edge in token})
    pieces = [(start, end) for start, end in pairwise(cuts) if not text[start:end].isspace()]
    gold_starts = [start for start, _ in gold_offsets]
    return Pair(
        _retokenise(gold, text, gold_offsets, pieces),
        _retokenise(predicted, text, predicted_offsets, pieces),
        [bisect_right(gold_starts, start) - 1 for start, _ in pieces],
        Cuts.same(len(pieces)),
    )


def _letters(text: str) -> str:
    return "".join(text.split())


def _letter_ends(tokens: list[str]) -> list[int]:
    return list(accumulate(len(_letters(token)) for token in tokens))


def _check_letters(gold: Document, predicted: Document) -> None:
    letters = (_letters("".join(document.tokens)) for document in (gold, predicted))
    for position, (expected, found) in enumerate(zip_longest(*letters)):
        if expected != found:
            gold_index = bisect_right(_letter_ends(gold.tokens), position)
            index = bisect_right(_letter_ends(predicted.tokens), position)
            raise _mismatch(gold, gold_index, predicted, index)


def _place(tokens: list[str], text: str) -> Offsets:
    """Where the tokens lie in a text that differs from them in white space alone."""
    places = [index for index, letter in enumerate(text) if not letter.isspace()] + [len(text)]
    return [
        (places[start], places[end - 1] + 1 if end > start else places[start])
        for start, end in pairwise([0, *_letter_ends(tokens)])
    ]


def _retokenise(document: Document, text: str, offsets: Offsets, pieces: Offsets) -> Document:
    starts, ends = [start for start, _ in pieces], [end for _, end in pieces]

    def move(start: int, end: int) -> tuple[int, int]:
        first, last = (
            bisect_left(starts, offsets[start][0]),
            bisect_right(ends, offsets[end - 1][1]),
        )
        if first >= last:
            message = f"the span [{start}, {end}) has no characters to match it by; remove it"
            raise InputError(message, document.location)
        return first, last

    tokens = [text[start:end] for start, end in pieces]
    retokenised = replace(
        document, text=text, tokens=tokens, offsets=pieces, pos=None, analyses=None
    )
    retokenised.set_mentions(
        [span.with_pieces(tuple(starmap(move, span.pieces))) for span in document.mentions]
    )
    return retokenised


def _mismatch(gold: Document, gold_index: int, predicted: Document, index: int) -> InputError:
    def quote(document: Document, start: int) -> str:
        words = " ".join(document.tokens[start : start + 5])[:60]
        return repr(words) if words else "nothing more"

    where = f" ({gold.location})" if gold.location else ""
    return InputError(
        f"this record does not line up with the gold{where}: from token {index} it has "
        f"{quote(predicted, index)}, where the gold has {quote(gold, gold_index)}. {_ADVICE}",
        predicted.location,
    )
