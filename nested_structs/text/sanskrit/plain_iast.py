"""IAST in small, composed letters, as corpora have it: to SLP1 and back, a whole line at a time.

It is many times quicker than `scripts`, which reads whatever people type.
"""

import re

_ASPIRATES = [
    (stop + "h", aspirate) for stop, aspirate in zip("kgcjṭḍtdpb", "KGCJWQTDPB", strict=True)
]
_PAIRS = [("ai", "E"), ("au", "O"), *_ASPIRATES]
_IAST, _SLP1 = "āīūṛṝḷḹṅñṭḍṇśṣṃḥ", "AIUfFxXNYwqRSzMH"
_TO_SLP1 = str.maketrans(_IAST + "ṁ", _SLP1 + "M")
_TO_IAST = str.maketrans(dict(zip(_SLP1, _IAST, strict=True)) | {new: old for old, new in _PAIRS})
_LETTER = re.compile("|".join([*(old for old, _ in _PAIRS), "."]))
_PLAIN = re.compile(f"[-+' aiueokgcjtdnpbmyrlvsh{_IAST}ṁ]*")


def iast_to_slp1(text: str) -> str | None:
    """The text in SLP1, or `None` unless it is all letters, avagrahas, spaces, `-` and `+`."""
    if not _PLAIN.fullmatch(text):
        return None
    for old, new in _PAIRS:
        if old in text:
            text = text.replace(old, new)
    return text.translate(_TO_SLP1)


def places(text: str) -> tuple[tuple[int, int], ...]:
    """The characters that spell each letter of `iast_to_slp1(text)`."""
    return tuple(map(re.Match.span, _LETTER.finditer(text)))


def slp1_to_iast(text: str) -> str:
    return text.translate(_TO_IAST)
