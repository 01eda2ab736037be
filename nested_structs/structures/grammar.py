"""An analysis in the words of Sanskrit grammar. The features follow the DCS's conventions."""

from functools import lru_cache
from typing import NamedTuple

from nested_structs.structures.analyses import Analysis, parse_feats


class Term(NamedTuple):
    """A grammatical term: abbreviated, in full, and as the Sanskrit grammarians have it."""

    short: str
    long: str
    sanskrit: str = ""


PARTS_OF_SPEECH = {
    "NOUN": Term("noun", "noun"),
    "ADJ": Term("adj.", "adjective"),
    "PRON": Term("pron.", "pronoun"),
    "NUM": Term("num.", "numeral"),
    "VERB": Term("verb", "verb"),
    "ADV": Term("adv.", "adverb"),
    "ADP": Term("prev.", "preverb or adposition"),
    "PART": Term("particle", "particle"),
    "CONJ": Term("conj.", "conjunction"),
    "SCONJ": Term("conj.", "subordinating conjunction"),
    "INTJ": Term("interj.", "interjection"),
    "PUNCT": Term("punct.", "punctuation"),
    "X": Term("?", "not analysed"),
}
FEATURES = {
    "Case": {
        "Nom": Term("nom.", "nominative", "prathamā"),
        "Acc": Term("acc.", "accusative", "dvitīyā"),
        "Ins": Term("instr.", "instrumental", "tṛtīyā"),
        "Dat": Term("dat.", "dative", "caturthī"),
        "Abl": Term("abl.", "ablative", "pañcamī"),
        "Gen": Term("gen.", "genitive", "ṣaṣṭhī"),
        "Loc": Term("loc.", "locative", "saptamī"),
        "Voc": Term("voc.", "vocative", "sambodhana"),
        "Cpd": Term("in comp.", "in a compound"),
    },
    "Person": {
        "1": Term("1st", "first person", "uttama-puruṣa"),
        "2": Term("2nd", "second person", "madhyama-puruṣa"),
        "3": Term("3rd", "third person", "prathama-puruṣa"),
    },
    "Number": {
        "Sing": Term("sg.", "singular", "ekavacana"),
        "Dual": Term("du.", "dual", "dvivacana"),
        "Plur": Term("pl.", "plural", "bahuvacana"),
    },
    "Gender": {
        "Masc": Term("m.", "masculine", "puṃliṅga"),
        "Fem": Term("f.", "feminine", "strīliṅga"),
        "Neut": Term("n.", "neuter", "napuṃsakaliṅga"),
    },
    "Formation": {
        "root": Term("root", "root"),
        "them": Term("them.", "thematic"),
        "red": Term("redupl.", "reduplicated"),
        "s": Term("s", "s"),
        "is": Term("iṣ", "iṣ"),
        "sis": Term("siṣ", "siṣ"),
        "sa": Term("sa", "sa"),
        "peri": Term("periphr.", "periphrastic"),
    },
    "Tense": {
        "Pres": Term("pres.", "present"),
        "Impf": Term("impf.", "imperfect"),
        "Past": Term("past", "past"),
        "Plp": Term("plupf.", "pluperfect"),
        "Pqp": Term("plupf.", "pluperfect"),
        "Fut": Term("fut.", "future"),
    },
    "Mood": {
        "Ind": Term("ind.", "indicative"),
        "Imp": Term("impv.", "imperative"),
        "Opt": Term("opt.", "optative"),
        "Sub": Term("subj.", "subjunctive"),
        "Jus": Term("inj.", "injunctive"),
        "Prec": Term("prec.", "precative"),
        "Cond": Term("cond.", "conditional"),
        "Pot": Term("cond.", "conditional"),
    },
    "Voice": {"Pass": Term("pass.", "passive")},
    "VerbForm": {
        "Part": Term("part.", "participle"),
        "Gdv": Term("gerundive", "gerundive", "kṛtya"),
        "Conv": Term("absol.", "absolutive", "ktvā or lyap"),
        "Inf": Term("inf.", "infinitive"),
    },
    "Foreign": {"Yes": Term("not Sanskrit", "not Sanskrit")},
}
"""Each feature's values, in the order in which a description names the features."""

_AORIST, _PERFECT = Term("aor.", "aorist"), Term("perf.", "perfect")
# For a tense and a mood, Pāṇini's name. The DCS's `Past` may be either of two.
_LAKARAS = {
    ("Pres", "Ind"): "laṭ",
    ("Pres", "Imp"): "loṭ",
    ("Pres", "Opt"): "vidhiliṅ",
    ("Pres", "Sub"): "leṭ",
    ("Impf", "Ind"): "laṅ",
    ("Past", "Prec"): "āśīrliṅ",
    ("Fut", "Cond"): "lṛṅ",
    ("Fut", "Pot"): "lṛṅ",
}


def describe(analysis: Analysis, long: bool = False) -> str:
    """Describes an analysis, without its lemma: `nom. sg. m.`, or `3rd sg. pres. ind.`.

    # Parameters

    analysis : the analysis. A value that `FEATURES` lacks is given as it is, as in `Degree=Cmp`.
    long : whether to name the part of speech and write the terms out, with the Sanskrit ones.
    """
    words = _describe(analysis.upos, analysis.feats, long)
    if not analysis.guessed:
        return words
    return f"{words}; guessed from the ending" if long else f"{words} (?)"


@lru_cache(maxsize=4096)
def _describe(upos: str, feats: str, long: bool) -> str:
    kind = PARTS_OF_SPEECH.get(upos, Term(upos, upos))
    terms = _list_terms(parse_feats(feats))
    if not long:
        return " ".join(term.short for term in terms) or kind.short
    english = ", ".join(filter(None, [kind.long, " ".join(term.long for term in terms)]))
    sanskrit = ", ".join(term.sanskrit for term in terms if term.sanskrit)
    return f"{english} ({sanskrit})" if sanskrit else english


def _list_terms(features: dict[str, str]) -> list[Term]:
    terms = {name: FEATURES[name].get(features[name]) for name in FEATURES if name in features}
    if features.get("VerbForm") == "Part" and "Tense" not in features:
        terms["VerbForm"] = Term("past part.", "past participle")
    elif features.get("Mood") and (tense := terms.get("Tense")):
        terms["Tense"] = _name_tense(tense, features)
    return [terms.get(name) or Term(*[f"{name}={features[name]}"] * 2) for name in terms | features]


def _name_tense(term: Term, features: dict[str, str]) -> Term:
    """Names a finite verb's tense. Among the past ones, the DCS gives an aorist its formation."""
    tense, mood, formation = features["Tense"], features["Mood"], features.get("Formation")
    if (tense, mood) == ("Fut", "Ind"):
        return term._replace(sanskrit="luṭ" if formation else "lṛṭ")
    if (tense, mood) == ("Past", "Ind") and formation:
        is_perfect = formation == "peri"
        return _PERFECT._replace(sanskrit="liṭ") if is_perfect else _AORIST._replace(sanskrit="luṅ")
    if (tense, mood) == ("Past", "Ind"):  # Mostly a perfect, but not in the corpus's Vedic texts.
        return Term("past", "perfect or other past")
    return term._replace(sanskrit=_LAKARAS.get((tense, mood), ""))
