"""Gives a printed word another cut, and leaves the rest of its record as it was."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise
from typing import Any

from rapidfuzz.distance import Indel

from nested_structs.errors import InputError
from nested_structs.serving.correcting.models import Models, paraphrase
from nested_structs.structures import Compound, Document
from nested_structs.structures.brackets import parse_hyphenated
from nested_structs.structures.checking import PERSON
from nested_structs.structures.compounds import join_with_hyphens, shifted
from nested_structs.structures.constraints import CONSTRAINTS, are_constraints
from nested_structs.structures.sanskrit_words import find_compounds, foreign_tokens, mark_foreign
from nested_structs.text.sanskrit.cuts import place_cut
from nested_structs.text.sanskrit.scripts import (
    ASCII_SCRIPTS,
    from_slp1,
    script_of_letters,
    script_of_word,
    to_slp1,
)
from nested_structs.text.tokens import align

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


def convert_typed(words: str, document: Document, token: int) -> str:
    """Returns typed Sanskrit in a token's script. Beside an Indic one, Roman letters are IAST."""
    script = script_of_word(document.tokens[token], document.script or "slp1")
    typed = script_of_letters(words) or (script if script in ASCII_SCRIPTS else "iast")
    if typed == script:
        return unicodedata.normalize("NFC", words)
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
    old = find_tokens(document, word)
    cut = word["segmented"]
    if typed != cut:
        cut = re.sub(" ?- ?", "-", " ".join(convert_typed(typed, document, old.start).split()))
    words = list(document.details["words"])
    words[number] = {key: word[key] for key in word if key not in ("score", "k_best")}
    words[number] |= {"segmented": cut, "source": PERSON}
    corrected = replace(document, details=document.details | {"words": words})
    if cut == word["segmented"]:
        return corrected

    script = document.script or "slp1"
    segments = _read_cut(cut, word["text"], script)
    places = align(document.tokens, segmented)
    corrected.segmented = segmented[: places[old[0]][0]] + cut + segmented[places[old[-1]][1] :]
    corrected.tokens = [*document.tokens[: old.start], *segments, *document.tokens[old.stop :]]
    if parse_hyphenated(corrected.segmented, script=script).tokens != corrected.tokens:
        raise InputError("this cut would change the words beside it")
    at, corrected.offsets = word["start_char"], list(document.offsets or ())
    corrected.offsets[old.start : old.stop] = [
        (at + start, at + end) for start, end in place_cut(word["text"], cut, script)
    ]
    _carry_over(document, corrected, old, range(old.start, old.start + len(segments)), models)
    return corrected


def _read_cut(cut: str, printed: str, script: str) -> list[str]:
    """Returns the segments of a cut. They may emend the printed word, but must resemble it."""
    parts = parse_hyphenated(cut, script=script)
    if not parts.tokens or join_with_hyphens(parts.tokens, parts) != cut:
        raise InputError("a cut has only letters, with one hyphen or space between two parts")
    letters = ("".join(to_slp1(words, script)) for words in (parts.tokens, [printed]))
    if Indel.normalized_similarity(*letters) < _LEAST_LIKENESS:
        raise InputError(f"these are not the letters of {printed}")
    return parts.tokens


def _carry_over(before: Document, after: Document, old: range, new: range, models: Models) -> None:
    """Gives `after` what `before` says of the tokens that both have, and the models the rest."""
    origins = _match_tokens(before, after, old, new)
    foreign = foreign_tokens(before) - set(old)  # A person cuts only what is Sanskrit.
    after.pos = after.compounds = None
    mark_foreign(after, sorted(token for token, origin in origins.items() if origin in foreign))
    after.compounds = find_compounds(after)
    if are_constraints(before.extra.get(CONSTRAINTS)):  # They count the earlier tokens.
        after.extra = {key: value for key, value in before.extra.items() if key != CONSTRAINTS}
    if before.sentences:
        edges = {edge for sentence in before.sentences for edge in sentence}
        moved = {e + new.stop - old.stop if e >= old.stop else min(e, old.start) for e in edges}
        after.sentences = list(pairwise(sorted(moved)))
    if before.analyses is not None:
        fresh = dict(zip(new, models.analyse(after, new), strict=True))
        after.analyses = [
            before.analyses[origins[token]] if token in origins else fresh[token]
            for token in range(len(after.tokens))
        ]
    trees = {(tree.start, tree.end): tree for tree in before.compounds or ()}

    def find_tree(place: Compound) -> Compound:
        members = [origins.get(token, -1) for token in range(place.start, place.end)]
        tree = trees.get((members[0], members[-1] + 1))
        if tree and members == list(range(tree.start, tree.end)):
            by = place.start - tree.start
            return (
                replace(shifted(tree, by), details={}) if by else tree
            )  # `k_best` would be stale.
        return paraphrase(after, models.parse(after, place)) if models.parser else place

    after.compounds = None if before.compounds is None else list(map(find_tree, after.compounds))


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
