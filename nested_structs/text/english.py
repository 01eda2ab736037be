"""Normalises printed English to the spelling and letter case of the corpora that models learn."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from nested_structs.text.markup import INLINE_TAG_NAMES, is_citation
from nested_structs.text.tokens import Offsets

_BLOCK = "p|br|div|h[1-6]"
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[\w-]+))*\s*/?"""
_PRINTED = re.compile(
    rf"</?(?:jats:)?(?:(?P<inline>{INLINE_TAG_NAMES})|(?P<block>{_BLOCK})){_ATTRIBUTES}>"
    r"|(?P<reference>&(?:[a-z]{2,8}\d{0,2}|#\d{1,7}|#x[\da-f]{1,6});)"
    r"|[^\0-\x7f]",
    re.IGNORECASE | re.ASCII,
)
_INLINE_TAG = re.compile(
    rf"<(?P<slash>/?)(?:jats:)?(?P<name>{INLINE_TAG_NAMES}){_ATTRIBUTES}(?<!/)>", re.IGNORECASE
)
_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED = re.compile(
    rf"[{_RAISED_DIGITS}⁺⁻]+(?:[,˒–-] ?[{_RAISED_DIGITS}]+)*"
    r"|(?P<tag><(?i:(?:jats:)?sup)>)(?P<script>[-−–,;\d ]{1,40})</(?i:(?:jats:)?sup)>"
)
_EXPONENT = re.compile(r"[-−–]?\d+")
_CONTEXT = 60
_MARKS = {
    **dict.fromkeys("‐‑‒–—―−﹘﹣", "-"),
    **dict.fromkeys("‘’‚‛′ʹʼ´", "'"),
    **dict.fromkeys("“”„‟″", '"'),
    **dict.fromkeys("⁄∕", "/"),
    "∆": "Delta",
}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?(\w+)")
_UNIT = re.compile(r"(?:[gGlLmMsSUAV]|mol|Ci)\b")


class PlainText:
    """A text in plain spelling, which knows where each of its characters was printed.

    Dashes, quotation marks, ligatures, superscripts and accented letters become ASCII, and Greek
    letters become their names. Inline tags and raised citation marks are left out, and `&amp;` and
    its kind are decoded. An exponent never joins its number.
    """

    def __init__(self, printed: str) -> None:
        self.citations: Offsets = []
        """The printed characters of each citation mark, such as that of `cisplatin⁷`."""
        pieces: list[str] = []
        # Each change's start and end in the plain text, and then in the printed one.
        self._changes = [(0, 0, 0, 0)]
        for first, last, spelling in self._find_changes(printed):
            _, plain_end, _, printed_end = self._changes[-1]
            start = plain_end + first - printed_end
            pieces += printed[printed_end:first], spelling
            self._changes.append((start, start + len(spelling), first, last))
        self.text = "".join(pieces) + printed[self._changes[-1][3] :]
        self._starts = [change[0] for change in self._changes]

    def _find_changes(self, printed: str) -> Iterator[tuple[int, int, str]]:
        """Yields the start, the end and the plain spelling of each part that changes, in order."""
        done = 0
        is_plain = printed.isascii() and "<" not in printed
        for raised in () if is_plain else _RAISED.finditer(printed):
            start, end = raised.span()
            script = unicodedata.normalize("NFKC", raised["script"] or raised[0]).replace("˒", ",")
            before = _INLINE_TAG.sub("", printed[max(start - _CONTEXT, 0) : start])
            if _is_citation_mark(before, script.strip(), printed[end : end + _CONTEXT]):
                self.citations.append((start, end))
                yield from _respell_range(printed, done, start)
                yield start, end, " "
                done = end
            elif re.search(r"[0-9]\Z", before) and _EXPONENT.fullmatch(script):
                yield from _respell_range(printed, done, start)
                if raised["tag"]:
                    yield start, raised.end("tag"), " "
                done = raised.end("tag") if raised["tag"] else end
        yield from _respell_range(printed, done, len(printed))

    def to_printed(self, offsets: Offsets) -> Offsets:
        """Returns the printed characters of the tokens at `offsets` in the plain text."""
        if len(self._changes) == 1:
            return offsets
        return [(self._locate(start)[0], self._locate(end - 1)[1]) for start, end in offsets]

    def _locate(self, character: int) -> tuple[int, int]:
        _, plain_end, start, end = self._changes[bisect_right(self._starts, character) - 1]
        if character < plain_end:
            return start, end
        return end + character - plain_end, end + character - plain_end + 1


def normalize_word(word: str) -> str:
    """Returns a given token in plain spelling, or as it is if nothing would be left of it."""
    return word if word.isascii() and word.isalnum() else PlainText(word).text.strip() or word


def balance_tags(text: str, offsets: Offsets, ranges: Sequence[tuple[int, int]]) -> Offsets:
    """Returns `offsets` with tokens widened over tags, so that tags pair up in each token range.

    `TNF-<i>α` takes in the `</i>` after it. A tag whose partner is beyond other words stays alone.
    """
    offsets, before = list(offsets), None
    while offsets != before:  # A wider token changes every range that shares it.
        before = list(offsets)
        for first, last in ranges:
            start, end = offsets[first][0], offsets[last - 1][1]
            unopened, unclosed = _find_lone_tags(text, start, end)
            gap_start = offsets[first - 1][1] if first else 0
            gap_end = offsets[last][0] if last < len(offsets) else len(text)
            for tag in reversed(list(_INLINE_TAG.finditer(text, gap_start, start))):
                if not tag["slash"] and tag["name"].lower() in unopened:
                    unopened.remove(tag["name"].lower())
                    offsets[first] = tag.start(), offsets[first][1]
            for tag in _INLINE_TAG.finditer(text, end, gap_end):
                if tag["slash"] and tag["name"].lower() in unclosed:
                    unclosed.remove(tag["name"].lower())
                    offsets[last - 1] = offsets[last - 1][0], tag.end()
    return offsets


def _find_lone_tags(text: str, start: int, end: int) -> tuple[list[str], list[str]]:
    """Returns the names of the tags that only close in `text[start:end]`, and that only open."""
    unopened: list[str] = []
    unclosed: list[str] = []
    for tag in _INLINE_TAG.finditer(text, start, end):
        name = tag["name"].lower()
        if not tag["slash"]:
            unclosed.append(name)
        elif name in unclosed:
            unclosed.remove(name)
        else:
            unopened.append(name)
    return unopened, unclosed


def _is_citation_mark(before: str, script: str, after: str) -> bool:
    """Unlike a citation, the digits of `p27ᴷⁱᵖ¹` and `Ca²+` are only part of a superscript."""
    if after.startswith("+") or (before and unicodedata.category(before[-1]) == "Lm"):
        return False
    return is_citation(before, script, _INLINE_TAG.sub("", after))


def _respell_range(printed: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for match in _PRINTED.finditer(printed, start, end):
        if (spelling := _respell(match)) != match[0]:
            yield match.start(), match.end(), spelling


def _respell(match: re.Match[str]) -> str:
    if match["inline"] or match["block"]:
        return "" if match["inline"] else "\n\n"
    character = html.unescape(match[0]) if match["reference"] else match[0]
    if len(character) != 1:
        return match[0]
    before = match.string[match.start() - 1 : match.start()]
    after = match.string[match.end() : match.end() + 1]
    if character in "µμ" and _UNIT.match(match.string, match.end()):
        return "micro"
    if character == "·" and before.isdigit() and after.isdigit():
        return "."  # A decimal point, as some journals print it.
    if character == "ß":  # Often typed for a beta.
        return "ss" if before.islower() else "beta"
    if "\u0300" <= character <= "\u036f":  # An accent, written after its letter.
        return ""
    return _respell_character(character)


@lru_cache(maxsize=10_000)
def _respell_character(character: str) -> str:
    """Gives one character, or else letters and digits alone, so that no token ends inside them."""
    if unicodedata.category(character) == "Cf":
        return ""
    parts = unicodedata.normalize("NFKD", character)
    base = "".join(part for part in parts if not unicodedata.combining(part))
    if mark := _MARKS.get(character) or _MARKS.get(base):
        return mark
    if len(base) == 1 and (greek := _GREEK.fullmatch(unicodedata.name(base, ""))):
        name = greek[2].replace("LAMDA", "LAMBDA")
        return name.lower() if greek[1] == "SMALL" else name.title()
    is_plain = base.isascii() and (len(base) == 1 or (character.isalpha() and base.isalpha()))
    return base if is_plain else character


# A word of up to four letters is a symbol, such as TNF or STAT, unless it is one of these.
_SHORT_WORDS = """
    able acid act acts age aged ago aim air all also am an and anti any are area arm as at
    axis back band base be been best beta bile bind blot body bond bone born both box boy bp but by
    call came can care case cell cis co code cold coli come copy cord core cost cut data day days de
    dead deep did die died diet do does dog dogs done dose down drug dual due each ear end ends et
    al even ex exon eye eyes face fact far fast fat fate fed few find fish five flow fly fold food
    foot for form four free from full gain gas gave gel gene germ get girl give good grow gut had
    hair half hand has have he head heat help heme her here high him hip his host hour how if in
    into ion ions iron is it its just kb keep key kg knee know lack last late lead led left leg less
    life like limb line link live loci long loop loss lost low lung made main make male man many map
    mass may mean men mg mice mild milk min ml mode more most much must name near neck need new next
    nine no non none nor not novo now null of off oil old on once one ones only onto open or oral
    our out over own pain pair part past path peak per pig pigs play plus poly pool poor post
    pre pro rare rat rate rats ray re real red rest rice rich ring rise risk role root run safe salt
    same saw see seed seem seen self sera set sets sex she show shut side sign site situ six size
    skin slow so soft soil some soon stem step stop such tail take tell ten term test than that the
    them then they this thus time to too tool tree true two type unit up upon us use used uses vary
    vein very via view vivo vs want was way we weak week well went were what when who whom why wide
    wild will with work year yet you zero zeta zinc zone
    abl bcl erb ets fos jun myb myc raf ras src
"""
_OTHER_SPELLINGS = """
    Akt ATPase Bax cAMP cDNA cDNAs cGMP CIITA CpG DNase ELISA Fas FasL GAPDH GTPase HeLa HUVEC
    HUVECs IgA IgE IgG IgM IkappaB IkappaBalpha kappaB kDa mAb mAbs miR miRNA miRNAs mRNA mRNAs
    mtDNA mTOR NADPH NFkappaB NSCLC PBMCs pH RANKL RANTES RelA RNAs RNase rRNA shRNA siRNA SNPs Tat
    Tax tRNA Wnt
"""
_USUAL = {word.upper(): word for word in (_SHORT_WORDS + _OTHER_SPELLINGS).split()}
_GREEK_END = re.compile(r"(.*?)(ALPHA|BETA|GAMMA|DELTA|KAPPA)(\d*)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:P|GP|RS)\d{2,}")
_GREEK_NAMES = re.compile("(?i:alpha|beta|gamma|delta|epsilon|zeta|theta|kappa|lambda|micro)")
_ONCOGENE = re.compile("ABL|ERB|ETS|FMS|FOS|JUN|KIT|MYB|MYC|RAF|RAS|REL|SRC")


def normalize_case(words: Sequence[str]) -> list[str]:
    """Gives words their usual case, if they are a sentence in capitals and not just symbols."""
    # A Greek letter's name, which stands for the letter, says nothing of the sentence's case.
    if any(word.islower() and not _GREEK_NAMES.search(word) for word in words):
        return list(words)
    if not _GREEK_NAMES.sub("", "".join(words)).isupper():
        return list(words)
    usual = [
        _normalize_word_case(word, words[place + 1 : place + 3]) for place, word in enumerate(words)
    ]
    if sum(word.isalpha() and word.islower() for word in usual) < 2:
        return list(words)
    if usual[0].isalpha() and usual[0].islower():
        usual[0] = usual[0].capitalize()
    return usual


def _normalize_word_case(word: str, following: Sequence[str]) -> str:
    if spelling := _USUAL.get(word.upper()):
        return spelling
    if greek := _GREEK_END.fullmatch(word):
        return greek[1] + greek[2].lower() + greek[3]
    is_article = word == "A" and bool(following) and following[0].isalnum()
    is_prefix = word in ("C", "V") and len(following) == 2 and _ONCOGENE.fullmatch(following[1])
    is_long = len(word) > 4 and word.isalpha() and not set(word).isdisjoint("AEIOUY")
    return word.lower() if is_article or is_prefix or is_long or _NUMBERED.fullmatch(word) else word
