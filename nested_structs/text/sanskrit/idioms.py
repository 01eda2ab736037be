"""What a paraphrase must know of particular words. All is SLP1."""

FREE_STEMS = {
    "rAja": "rAjan",
    "saKa": "saKi",
    "paTa": "paTin",
    "aha": "ahan",
    "ahna": "ahan",
    "rAtra": "rAtri",
    "gava": "go",
}
"""For a stem that only ends compounds, the one that stands alone."""
FREE_STEMS_OF_BAHUVRIHIS = {
    "akza": "akzi",
    "Danvan": "Danus",
    "Darman": "Darma",
    "ganDi": "ganDa",
    "nABa": "nABi",
    "jAni": "jAyA",
    "Atmaka": "Atman",
    "Adika": "Adi",
    "saMjYaka": "saMjYA",
    "prAjYa": "prajYA",
    "upama": "upamA",
    "pratima": "pratimA",
    "ABa": "ABA",
    "praBa": "praBA",
    "AKya": "AKyA",
    "SrIka": "SrI",
    "manaska": "manas",
    "uraska": "uras",
    "patnIka": "patnI",
    "Bartfka": "Bartf",
}
"""The same for those that only end bahuvrīhis."""
BOUND_STEMS = {"pati": "pati", "rAjan": "rAja", "saKi": "saKa", "paTin": "paTa"}
"""At the end of a compound, these are declined as the rest of their class."""
_APPOSED = """Adi Adya Adika praBfti upama upamA pratima pratimA ABa ABA AKya AKyA saMjYA saMjYaka
Atmaka pramuKa puroga purogama puraHsara pUrvaka parAyaRa praBava saMBava udBava"""
APPOSED = frozenset(_APPOSED.split())
"""At the end of a bahuvrīhi, these follow a noun, which does not agree with them."""

_GROUPS = """gaRa saMGa samUha oGa vfnda nikara nicaya saMcaya caya rASi varga yUTa saMGAta samudAya
nivaha vrAta kadambaka paNkti Avali AvalI SreRi SreRI mAlA tati saMhati puYja saBA saMsad parizad
anIka traya tritaya catuzwaya paYcaka Sata sahasra kowi"""
_BEST = """uttama SrezWa sattama vara pravara varya muKya agrya varizWa aDama puMgava fzaBa pravIra
anyatama"""
_PAIRS = "dvaya dvitaya yuga yugala yugma miTuna dvaMdva"
_LORDS = "indra pati aDipa aDipati ISa ISvara nATa rAja rAjan"
_SUBJECTS = """nara nf manuja manuzya jana prajA deva sura amara asura dEtya dAnava rAkzasa rakzas
ganDarva yakza nAga vAnara kapi mfga paSu gaja pakzin Kaga dvija vipra muni yogin BUta gaRa
giri SEla"""
_NUMBERS_BEFORE = {
    **dict.fromkeys(f"{_GROUPS} {_BEST}".split(), "p"),
    **dict.fromkeys(_PAIRS.split(), "d"),
}
_LORD_STEMS, _SUBJECT_STEMS = frozenset(_LORDS.split()), frozenset(_SUBJECTS.split())

VERBS = {
    stem: (verb, case)
    for stems, verb, case in [
        ("kAra kara kft kArin", "karoti", 2),
        ("da dAyin", "dadAti", 2),
        ("jYa", "jAnAti", 2),
        ("vid", "vetti", 2),
        ("Gna han GAtin", "hanti", 2),
        ("hara hArin hft", "harati", 2),
        ("Dara DArin Dft", "Darati", 2),
        ("Bft", "biBarti", 2),
        ("BAj", "Bajate", 2),
        ("Buj Bojin", "BuNkte", 2),
        ("jit", "jayati", 2),
        ("ga gAmin", "gacCati", 2),
        ("vAdin", "vadati", 2),
        ("darSin", "paSyati", 2),
        ("vaha vAhin", "vahati", 2),
        ("prada", "pradadAti", 2),
        ("varDana vivarDana", "varDayati", 2),
        ("nASana nASin", "nASayati", 2),
        ("pAla", "pAlayati", 2),
        ("Avaha", "Avahati", 2),
        ("apaha", "apahanti", 2),
        ("anuga", "anugacCati", 2),
        ("arha", "arhati", 2),
        ("arTin", "arTayate", 2),
        ("ezin", "icCati", 2),
        ("kANkzin", "kANkzati", 2),
        ("ASin", "aSnAti", 2),
        ("Bid Bedin", "Binatti", 2),
        ("Cid", "Cinatti", 2),
        ("BAzin", "BAzate", 2),
        ("dviz", "dvezwi", 2),
        ("sevin", "sevate", 2),
        ("sUdana", "sUdayati", 2),
        ("mardana", "mardayati", 2),
        ("janana", "janayati", 2),
        ("vartin", "vartate", 7),
        ("SAyin", "Sete", 7),
        ("nivAsin", "nivasati", 7),
        ("jIvin", "jIvati", 3),
        ("SAlin", "SAlate", 3),
        ("SoBin", "SoBate", 3),
        ("utTa", "uttizWati", 5),
        ("sTa sTAyin saMsTa", "tizWati", 7),
        ("cara cArin", "carati", 7),
        ("vAsin", "vasati", 7),
        ("ja", "jAyate", 5),
    ]
    for stem in stems.split()
}
"""For the end of an upapada compound, its verb and the case that the verb takes."""


def find_number(first: str, last: str) -> str:
    """Returns the number that a lemma has before another in a genitive or locative, if it is sure.

    A group, a pair and the best of a kind are of several, and so are a lord's subjects.
    """
    if last in _LORD_STEMS and first in _SUBJECT_STEMS:
        return "p"
    return _NUMBERS_BEFORE.get(last, "")
