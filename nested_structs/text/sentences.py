"""Splits a text into sentences, by rules made for scientific prose."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

from nested_structs.text.tokens import Offsets

MAX_WORDS = 200

_CANDIDATE = re.compile(
    r"""(?P<stop>[.!?।॥]) ["'”’»)\]]* (?P<gap>\s+) | [。！？] [”’」）]* | \n [^\S\n]* \n""",
    re.VERBOSE,
)
_NEXT_WORD = re.compile(r"""["'“‘«(\[]{0,3}(\S{0,30})""")
_LAST_WORD = re.compile(r"""[^\s"“‘«(\[]*\Z""")
_DOTTED_LETTERS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]")
_INITIAL = re.compile(r"[A-Z]\.")
_SYMBOL = re.compile(r"[^\W\d][\w-]*?[A-Z\d]|[a-z]-[a-z]|(?:alpha|beta|gamma|kappa|[α-ω])\b")
_LOOK_BACK = 16

_ABBREVIATIONS = re.compile(
    r"(?i:approx|cf|e\.g|eg|i\.e|ie|viz|vs|figs?|eqs?|refs?|suppl|dept|vol|resp)"
    r"|Drs?|Mrs?|Ms|Prof|St|Mt|Rev|Capt|Col|Gen|Lt|Sgt|Sen|Hon|ca|pp"
    r"|Acad|Am|Biochem|Biol|Biophys|Chem|Clin|Commun|Engl|Eur|Exp|Immunol|Int|Med|Mol|Natl|Proc"
    r"|Res|Sci|Virol"
)
# These may end a sentence, but only before a word that often opens one.
_DOUBTFUL_ABBREVIATIONS = re.compile(
    r"(?i:al|etc|nos?|sp|spp|subsp|var|inc|ltd|corp|jr|sr|wt)|Co|Cell"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
)
_OPENER = re.compile(
    r"(?:A|After|All|Also|Although|An|Analysis|As|At|Because|Both|But|By|Finally|For|Further"
    r"|Furthermore|He|Here|However|I|If|In|It|Its|Moreover|No|On|One|Our|She|Since|Such|Taken|That"
    r"|The|Their|There|Therefore|These|They|This|Thus|To|Together|Two|Using|We|When|While|With)"
    r"(?![\w.-])"
)
# The further rules of `printed`.
_TAXON_ABBREVIATIONS = re.compile(r"(?i:bv|cvs?|pv|sv|ssp|str|substr|subsp|var|ser)")
_TAKES_A_LETTER = re.compile(
    r"(?i:\w{3,}(?:[^h]ase|itis|mycin|sporine?|toxin|protein|globulin)|vitamin|cyclin|protein|factor"
    r"|cathepsin|cytochrome|lamin|annexin|cystatin|granzyme|coenzyme|amphotericin|concanavalin"
    r"|troponin|substance|influenza|type|group|class|phase|stage|grade|complex|compound|chromosome"
    r"|figure|table|panel|appendix)"
)


def split_sentences(
    text: str,
    offsets: Offsets,
    max_words: int | None = MAX_WORDS,
    keep_whole: Iterable[tuple[int, int]] = (),
    starts: Iterable[int] = (),
    printed: bool = False,
) -> list[tuple[int, int]]:
    """Splits the tokens at `offsets` into ranges, with no break inside a range of `keep_whole`.

    A blank line ends a sentence, and a single line break does not. A sentence of more than
    `max_words` tokens is split again, at punctuation if it can be; `None` sets no limit. One begins
    at each of the characters `starts`, whatever stands before it. `printed` adds rules for the
    names of strains and substances, and for text in capitals.
    """
    if max_words is not None and max_words < 1:
        raise ValueError(f"max_words must be at least 1, not {max_words}")
    inside = {place for start, end in keep_whole for place in range(start + 1, end)}
    characters = (*starts, *_find_sentence_starts(text, printed))
    breaks = {bisect_left(offsets, (character, 0)) for character in characters}
    ranges = list(pairwise(sorted({0, len(offsets), *breaks - inside})))
    return ranges if max_words is None else _split_long(ranges, text, offsets, max_words, inside)


def _find_sentence_starts(text: str, printed: bool) -> Iterator[int]:
    for match in _CANDIDATE.finditer(text):
        is_certain = not match["stop"] or match["gap"].count("\n") > 1
        if is_certain or _ends_sentence(text, match, printed):
            yield match.end()


def _ends_sentence(text: str, match: re.Match[str], printed: bool) -> bool:
    if match["stop"] in "।॥":
        return not text[match.end() : match.end() + 1].isdigit()  # A verse's number follows it.
    following = _NEXT_WORD.match(text, match.end())
    preceding = _LAST_WORD.search(text, max(0, match.start() - _LOOK_BACK), match.start())
    assert following and preceding  # Both patterns match the empty string.
    before, after = preceding[0], following[1]
    if not after[:1].isalnum() or (after[0].islower() and not _SYMBOL.match(after)):
        return False
    if match["stop"] != ".":
        return True
    if (
        printed
        and (verdict := _ends_printed_sentence(text, preceding.start(), before, after)) is not None
    ):
        return verdict
    if _ABBREVIATIONS.fullmatch(before):
        return False
    if _DOUBTFUL_ABBREVIATIONS.fullmatch(before) or _DOTTED_LETTERS.fullmatch(before):
        return bool(_OPENER.match(after))
    if len(before) <= 2 and before.isdigit():
        return not _numbers_an_item(text, preceding.start())
    if len(before) == 1 and before.isupper():
        return not _is_initial(text, preceding.start(), after)
    return True


def _ends_printed_sentence(text: str, start: int, before: str, after: str) -> bool | None:
    """Whether the stop between two words ends a sentence, where the rules of `printed` can tell."""
    previous = "".join(text[max(0, start - 2 * _LOOK_BACK) : start].split()[-1:])
    in_capitals = previous.isupper() and before.isupper() and after.isupper()
    opens = bool(_OPENER.match(after.capitalize() if in_capitals else after))
    if _TAXON_ABBREVIATIONS.fullmatch(before) and (before.islower() or in_capitals):
        return opens
    if len(before) == 1 and before.isupper() and _TAKES_A_LETTER.fullmatch(previous):
        return True
    if in_capitals and (len(before) == 1 or _DOUBTFUL_ABBREVIATIONS.fullmatch(before)):
        return opens
    return None


def _numbers_an_item(text: str, number: int) -> bool:
    """Whether a number is as in `was low. 2. Cells`, rather than as in `on day 2. Cells`."""
    return text[max(0, number - _LOOK_BACK) : number].rstrip()[-1:] in ("", ".", ":")


def _is_initial(text: str, letter: int, after: str) -> bool:
    """Whether a lone capital is as in `by J. Smith`, rather than as in `kinase C. Cells`."""
    if _OPENER.match(after):
        return False
    words = text[max(0, letter - _LOOK_BACK) : letter].split()
    if not words or _INITIAL.match(after):
        return True
    word = words[-1]
    return word.istitle() or word[-1] in ".,;:([" or word in ("and", "by", "from", "of", "to")


def _split_long(
    ranges: Iterable[tuple[int, int]],
    text: str,
    offsets: Offsets,
    max_words: int,
    inside: Container[int],
) -> list[tuple[int, int]]:
    """Splits token ranges down to `max_words`, but never at a place that is `inside` something."""
    pieces = []
    for start, end in ranges:
        while end - start > max_words:
            limit = start + max_words
            places = [place for place in range(start + 1, limit + 1) if place not in inside]
            if places:
                late = [place for place in places if place - start > max_words // 2] or places
                seam = max(late, key=lambda place: (_rate_break(text, offsets, place), place))
            else:
                seam = next(place for place in range(limit, end + 1) if place not in inside)
            pieces.append((start, seam))
            start = seam
        if start < end:
            pieces.append((start, end))
    return pieces


def _rate_break(text: str, offsets: Offsets, place: int) -> tuple[bool, bool, bool]:
    """Rates a break. Best is at white space, then after a clause or a line, then after a comma."""
    start, end = offsets[place - 1]
    gap, mark = text[end : offsets[place][0]], text[start:end][-1:]
    return gap != "", mark in (".", ";", ":") or "\n" in gap, mark == ","
