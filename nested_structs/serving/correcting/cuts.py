"""Gives a printed word another cut, and leaves the rest of its record as it was."""

import re
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from nested_structs.errors import InputError
from nested_structs.serving.correcting.models import Models, paraphrase
from nested_structs.structures import Compound, Document
from nested_structs.structures.brackets import parse_hyphenated
from nested_structs.structures.checking import PERSON
from nested_structs.structures.compounds import hyphenated, shifted
from nested_structs.text.sanskrit.scripts import (
    from_slp1,
    script_of_letters,
    to_slp1,
    typed_letters,
)
from nested_structs.text.sanskrit.sounds import VOWELS
from nested_structs.text.tokens import Offsets, align

_LEAST_LIKENESS = 0.5


def find_tokens(document: Document, word: dict[str, Any]) -> range:
    """Returns the tokens that one of a record's `words` is cut into."""
    inside = [
        token
        for token, (start, end) in enumerate(document.offsets or ())
        if word["start_char"] <= start and end <= word["end_char"]
    ]
    if not inside:
        raise InputError('the record\'s "words" do not fit its "offsets"')
    return range(inside[0], inside[-1] + 1)


def convert_typed(words: str, document: Document) -> str:
    """Returns typed Sanskrit in a record's script. Beside an Indic one, Roman letters are IAST."""
    script = document.script or "slp1"
    typed = script_of_letters(words) or (
        "iast" if script_of_letters(from_slp1("A", script)) else script
    )
    if typed == script:
        return words
    return re.sub(r"[^\s-]+", lambda word: from_slp1(to_slp1([word[0]], typed)[0], script), words)


def recut(document: Document, number: int, typed: str, models: Models) -> Document:
    """Returns a copy in which a word has a person's cut, and its new parts analyses and trees.

    # Parameters

    document : a record with `words`.
    number : the word's place among them.
    typed : its segments, with a hyphen after each member of a compound and a space after a word.
    models : they analyse and parse what is new.
    """
    word, segmented = document.details["words"][number], document.segmented or ""
    cut = re.sub(r" ?- ?", "-", " ".join(convert_typed(typed, document).split()))
    parts = parse_hyphenated(cut)
    if not parts.tokens or hyphenated(parts.tokens, parts) != cut:
        raise InputError("a cut has only letters, with one hyphen or space between two parts")
    old = find_tokens(document, word)
    places = align(document.tokens, segmented)
    segmented = segmented[: places[old[0]][0]] + cut + segmented[places[old[-1]][1] :]
    tokens = [*document.tokens[: old.start], *parts.tokens, *document.tokens[old.stop :]]
    offsets = list(document.offsets or ())
    offsets[old.start : old.stop] = _place_segments(word, parts.tokens, document.script or "slp1")
    whole = parse_hyphenated(segmented)
    if whole.tokens != tokens:
        raise InputError("this cut would change the words beside it")

    words = list(document.details["words"])
    words[number] = {key: word[key] for key in word if key not in ("score", "k_best")}
    words[number] |= {"segmented": cut, "source": PERSON}
    corrected = replace(
        document,
        segmented=segmented,
        tokens=tokens,
        offsets=offsets,
        compounds=whole.compounds,
        details=document.details | {"words": words},
        pos=None,
    )
    new = range(old.start, old.start + len(parts.tokens))
    _carry_over(document, corrected, old, new, models)
    return corrected


def _carry_over(before: Document, after: Document, old: range, new: range, models: Models) -> None:
    """Gives `after` what `before` says of the tokens that both have, and the models the rest."""
    by = new.stop - old.stop
    origins = _match_tokens(before, after, old, new)

    def move(edge: int) -> int:
        return edge + by if edge >= old.stop else min(edge, old.start)

    if before.sentences:
        after.sentences = list(
            pairwise(sorted({move(e) for pair in before.sentences for e in pair}))
        )
    if before.analyses is not None:
        fresh = dict(zip(new, models.analyse(after, new), strict=True))
        after.analyses = [
            before.analyses[origins[token]] if token in origins else fresh[token]
            for token in range(len(after.tokens))
        ]
    if before.compounds is None:
        after.compounds = None
        return
    trees = {(tree.start, tree.end): tree for tree in before.compounds}

    def find_tree(place: Compound) -> Compound:
        members = [origins.get(token, -1) for token in range(place.start, place.end)]
        tree = trees.get((members[0], members[-1] + 1))
        if tree and members == list(range(tree.start, tree.end)):
            return (
                replace(shifted(tree, place.start - tree.start), details={})
                if place.start != tree.start
                else tree
            )
        is_touched = place.start < new.stop and new.start < place.end
        return (
            paraphrase(after, models.parse(after, place)) if is_touched and models.parser else place
        )

    after.compounds = list(map(find_tree, after.compounds or ()))


def _match_tokens(before: Document, after: Document, old: range, new: range) -> dict[int, int]:
    """Returns the earlier number of each token that is spelt as it was, and joined as it was."""

    def describe(document: Document, tokens: range) -> list[tuple[str, bool]]:
        text = document.segmented or ""
        places = align(document.tokens, text)
        return [(document.tokens[n], text.startswith("-", places[n][1])) for n in tokens]

    origins = {token: token for token in range(new.start)}
    origins |= {n: n + old.stop - new.stop for n in range(new.stop, len(after.tokens))}
    blocks = Indel.opcodes(describe(before, old), describe(after, new)).as_matching_blocks()
    for block in blocks:
        origins |= {new[block.b + n]: old[block.a + n] for n in range(block.size)}
    return origins


def _place_segments(word: dict[str, Any], segments: list[str], script: str) -> Offsets:
    """Finds the printed characters of each segment, by aligning the letters of the two."""
    printed, places = typed_letters(word["text"], script)
    forms = to_slp1(segments, script)
    joined = "".join(forms)
    if (
        not printed
        or not all(forms)
        or Indel.normalized_similarity(joined, printed) < _LEAST_LIKENESS
    ):
        raise InputError(f"these are not the letters of {word['text']}")
    # For each letter of the segments, the printed one at or after it.
    letters = [
        min(block.dest_start + n, block.dest_end)
        for block in Levenshtein.opcodes(joined, printed)
        for n in range(block.src_end - block.src_start)
    ]
    starts, ends = [0], []
    for edge in accumulate(map(len, forms[:-1])):
        start = end = min(max(letters[edge], 1), len(printed) - 1)
        if start and joined[edge - 1] in VOWELS and joined[edge] in VOWELS:  # They may be fused.
            if printed[start] not in VOWELS + "'":
                start -= 1
            elif printed[start - 1] not in VOWELS + "yvr" or joined[edge - 1] in "aA":
                end += printed[start - 1] not in VOWELS
        starts.append(places[start][0])
        ends.append(places[max(end, 1) - 1][1])
    ends.append(len(word["text"]))
    at = word["start_char"]
    return [(at + start, at + max(start, end)) for start, end in zip(starts, ends, strict=True)]
