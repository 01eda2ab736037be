"""Finds the segments of a cut that a person has typed in the printed word that it is a cut of."""

from difflib import SequenceMatcher

from nested_structs.text.sanskrit.joining import join, print_members
from nested_structs.text.sanskrit.scripts import Places, read_typed_letters, read_word
from nested_structs.text.sanskrit.words import find_words, outline
from nested_structs.text.tokens import Offsets


def place_cut(printed: str, cut: str, script: str) -> Offsets:
    """Returns the characters of `printed` for each segment; as near as can be, if they misfit.

    # Parameters

    printed : a word, or a few, with their sandhi: `tathāpi`.
    cut : their segments, with spaces and hyphens: `tathā api`.
    script : that of both.
    """
    offsets, compounds = find_words(outline(cut, script))
    inner = {n for start, end in compounds for n in range(start, end - 1)}
    forms = [read_word(cut[start:end], script).replace("'", "a") or "a" for start, end in offsets]
    joined = join(print_members("".join(f + " -"[n in inner] for n, f in enumerate(forms))))
    letters, places = _read_letters(printed, script)
    if not letters:
        return [(0, len(printed))] * len(offsets)
    counterparts = _match_letters(joined.text, letters)
    found = []
    for start, end in joined.offsets:
        first = counterparts[min(start, len(counterparts) - 1)]
        found.append((places[first][0], places[max(first, counterparts[end - 1])][1]))
    if found:
        found[0] = 0, found[0][1]
        found[-1] = found[-1][0], len(printed)
    return found


def _read_letters(text: str, script: str) -> tuple[str, Places]:
    letters = ""
    places: Places = ()
    for start, end in find_words(outline(text, script))[0]:
        own, own_places = read_typed_letters(text[start:end], script)
        letters += own
        places += tuple((start + first, start + last) for first, last in own_places)
    return letters, places


def _match_letters(joined: str, letters: str) -> list[int]:
    """Returns for each letter of `joined` the one of `letters` that stands in its place."""
    counterparts = []
    for _, start, end, first, last in SequenceMatcher(None, joined, letters).get_opcodes():
        for step in range(end - start):
            counterparts.append(
                min(first + step * (last - first) // (end - start), len(letters) - 1)
            )
    return counterparts
