"""From a declined word to its stem, spelled as a compound's first member. All is SLP1."""

from collections.abc import Iterator, Mapping

from nested_structs.text.sanskrit.sounds import plain_member, plain_word

# For the end of a stem, what stands in its place in the declined word.
_VOWEL_ENDINGS = {
    "a": "aH am O e AH An Ani ARi ena eRa AByAm EH Aya eByaH At asya ayoH AnAm ARAm ezu",
    "A": "Am e AH ayA AByAm ABiH AyE AByaH AyAH ayoH AnAm ARAm AyAm Asu",
    "i": "iH im I ayaH In IH Ini IRi inA iRA yA iByAm iBiH aye yE iByaH eH yAH yoH InAm IRAm O yAm "
    "izu inam iRam inO iRO inaH iRaH ine iRe inoH iRoH inAm iRAm ini iRi",
    "I": "IH Im yO yaH yA IByAm IBiH yE IByaH yAH yoH InAm IRAm yAm Izu",
    "u": "uH um U avaH Un UH Uni URi unA uRA vA uByAm uBiH ave vE uByaH oH vAH voH UnAm URAm O vAm "
    "uzu unaH uni",
    "U": "UH Um vO vaH vA UBiH vE UByaH vAH UnAm vAm Uzu uvaH uvam uvA uvi",
}
_OTHER_ENDINGS = {
    "a": "A Am ayA ABiH AyE AyAH AyAm Asu asmE asmAt asmin ezAm",
    "A": "aH am O An Ani ARi ena eRa EH Aya At asya ezu",
    "I": "iyam iyA iyE iyaH iyAH iyAm",
    "i": "e inI iRI inIm iRIm inyA iRyA inyaH iRyaH inyAH iRyAH inyAm iRyAm",
    "f": "A aH aram Aram arO ArO araH AraH Fn FH rA fByAm fBiH re fByaH uH roH FRAm ari fzu",
    "an": "A Anam ARam AnO ARO AnaH ARaH Ani ARi anA aRA ane aRe anaH aRaH anoH aRoH anAm aRAm ani "
    "aRi nA RA YA ne Re Ye naH RaH YaH nAm RAm YAm ni Ri Yi aByAm aBiH aByaH asu",
    "as": "AH AMsi oByAm oBiH oByaH aHsu",
    "at": "An an aMtam aMtO aMtaH aMti atI aMtI atIm aMtIm",
    "t": "dByAm dBiH dByaH tsu",
    "k": "gByAm gBiH gByaH kzu",
    "": "am O aH A e oH Am i",
}
# The other endings are rarer, and many words of a vowel stem seem to have one: dAn-am, sen-A.
_HANDICAP = 12


def _index_by_ending() -> dict[str, list[tuple[str, int]]]:
    table: dict[str, list[tuple[str, int]]] = {}
    for group, handicap in ((_VOWEL_ENDINGS, 1), (_OTHER_ENDINGS, _HANDICAP)):
        for stem_end, endings in group.items():
            for ending in endings.split():
                table.setdefault(ending, []).append((stem_end, handicap))
    return table


_STEM_ENDS = _index_by_ending()
_LONGEST = max(map(len, _STEM_ENDS))


def possible_stems(word: str) -> Iterator[tuple[str, int]]:
    """What the word may be a form of, itself included, each with how unlikely its ending is."""
    word = plain_word(word)
    yield word, 1
    yield plain_member(word), _HANDICAP
    for split in range(max(1, len(word) - _LONGEST), len(word)):
        for stem_end, handicap in _STEM_ENDS.get(word[split:], ()):
            if stem_end in _VOWEL_ENDINGS:  # A vowel leaves the spelling plain.
                yield word[:split] + stem_end, handicap
            # The n of a stem is in its own endings, and only a consonant takes the bare ones.
            elif stem_end or word[split - 1] in "cjtdDpBSzshr":
                yield plain_member(word[:split] + stem_end), handicap


def likeliest_stem(word: str, ranks: Mapping[str, int]) -> str | None:
    """The word's stem among those in `ranks`, where the commonest has the lowest."""
    known = [
        ((ranks[stem] + 20) * handicap, stem)
        for stem, handicap in possible_stems(word)
        if stem in ranks
    ]
    return min(known)[1] if known else None
