"""The Roman schemes, as tables of their spellings.

A transliterator copies a letter that its scheme lacks, so that any text seems to be in any scheme.
Here such a letter reads as `UNKNOWN`.
"""

import re
from collections.abc import Iterator

UNKNOWN = "?"

_SOUNDS = "aAiIuUfFxXeEoOMH~kKgGNcCjJYwWqQRtTdDnpPbBmyrlvSzshL'"
# A spelling for each of `_SOUNDS`, and after each comma another that is only read.
_SPELLINGS = {
    "iast": "a ā,â i,ï ī,î u,ü ū,û ṛ ṝ ḷ ḹ e,ē,ĕ ai o,ō,ŏ au ṃ,ṁ ḥ,ḫ,ẖ m̐,~ k kh g gh ṅ c ch j jh ñ "
    "ṭ ṭh ḍ ḍh ṇ t th d dh n p ph b bh m y r l v ś,ç ṣ s h ḻ '",
    "hk": "a A i I u U R RR lR lRR e ai o au M H ~ k kh g gh G c ch j jh J "
    "T Th D Dh N t th d dh n p ph b bh m y r l v z S s h L '",
    "itrans": "a A,aa i I,ii,ee u U,uu,oo RRi,R^i RRI,R^I LLi,L^i LLI,L^I e,E ai o,O au "
    "M,.n,.m H .N k kh g gh ~N,N^ ch,c Ch,chh j jh ~n,JN T Th D Dh N t th d dh n p ph b bh m "
    "y r l v,w sh Sh,shh,S s h L .a,'",
    "velthuis": 'a aa,A i ii,I u uu,U .r .rr,.R .l .ll,.L e ai o au .m .h ~m k kh g gh "n c ch j '
    "jh ~n .t .th .d .dh .n t th d dh n p ph b bh m y r l v \"s .s s h L .a,'",
    "wx": "a A i I u U q Q L LY e E o O M H z k K g G f c C j J F "
    "t T d D N w W x X n p P b B m y r l v S R s h lY Z,'",
}
# Spellings of several sounds, or of none.
_CLUSTERS = {
    "hk": {"OM": "oM"},
    "itrans": {
        **dict.fromkeys(("ksh", "kshh", "x"), "kz"),
        **dict.fromkeys(("GY", "dny"), "jY"),
        **dict.fromkeys((".h", "_"), ""),
        "AUM": "oM",
    },
    "velthuis": {".o": "oM"},
}


class Scheme:
    """One scheme's way to SLP1, and back."""

    def __init__(self, name: str) -> None:
        rows = [row.split(",") for row in _SPELLINGS[name].split()]
        pairs = list(zip(_SOUNDS, rows, strict=True))
        self._sounds = {spelling: sound for sound, row in pairs for spelling in row}
        self._sounds |= _CLUSTERS.get(name, {}) | {":": "H"}
        self._spellings = {ord(sound): row[0] for sound, row in pairs}
        longer = sorted((key for key in self._sounds if len(key) > 1), key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, longer), "."]), re.DOTALL)

    def read(self, word: str) -> str:
        """Returns the word in SLP1."""
        return "".join([self._sounds.get(part, UNKNOWN) for part in self._pattern.findall(word)])

    def find_places(self, word: str) -> Iterator[tuple[int, int]]:
        """Yields the characters that spell each letter of `read(word)`."""
        for part in self._pattern.finditer(word):
            for _ in self._sounds.get(part[0], UNKNOWN):
                yield part.span()

    def write(self, slp1: str) -> str:
        """Returns SLP1 in this scheme."""
        return slp1.translate(self._spellings)


SCHEMES = {name: Scheme(name) for name in _SPELLINGS}
