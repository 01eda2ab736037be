"""Says what each bracket of a tree means."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from nested_structs.morphology.predictor import add_analyses, load_analyser
from nested_structs.structures import Document
from nested_structs.structures.analyses import parse_feats
from nested_structs.structures.compounds import coarse_label
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sanskrit.nominals import Member
from nested_structs.text.sanskrit.paraphrase import paraphrases
from nested_structs.text.sanskrit.scripts import to_slp1

_OWN_KEYS = ("name", "gloss", "vigraha", "declined")
_GENDERS = {"Masc": "m", "Fem": "f", "Neut": "n"}
_NUMBERS = {"Sing": "s", "Dual": "d", "Plur": "p"}


class Paraphraser:
    """A step that explains each bracket's tag, and gives its paraphrase in the script of the text.

    It rewrites both for whatever trees and analyses a document has. A document with no analyses
    gets those of `builtin:morphology`.
    """

    def __init__(self) -> None:
        load_analyser()  # Now, so that forked workers share it.

    def annotate(self, documents: list[Document]) -> list[Document]:
        for document in documents:
            document.forms = document.forms or to_slp1(document.tokens, document.script or "slp1")
        add_analyses(documents)
        for document in documents:
            script, forms = document.script or "slp1", document.forms or []
            for compound in document.compounds or ():
                analyses = (document.analyses or [])[compound.start : compound.end]
                members = tuple(
                    _make_member(forms[token], *analysis[:3], analysis.guessed, script)
                    for token, analysis in enumerate(analyses, compound.start)
                )
                brackets = [(s.start, s.end, s.type, s.details) for s in compound.spans]
                _explain_tree(brackets, members, compound.start, script)
                for tree in compound.details.get("k_best", ()):
                    brackets = [(s["start"], s["end"], s["type"], s) for s in tree["spans"]]
                    _explain_tree(brackets, members, compound.start, script)
        return documents


@lru_cache(maxsize=1024)
def explain_tag(tag: str) -> dict[str, str]:
    """Returns a tag's class and, if it is NeCTIS's, its name and gloss. Callers share them."""
    known = LABELS.get(tag)
    words = {"name": known.name, "gloss": known.gloss} if known else {}
    return {"coarse": coarse_label(tag), **words}


@lru_cache(maxsize=2**13)
def _make_member(
    form: str, lemma: str, upos: str, feats: str, guessed: bool, script: str
) -> Member:
    features = parse_feats(feats)
    return Member(
        form,
        to_slp1([lemma], script)[0],
        upos,
        features.get("Case", ""),
        _GENDERS.get(features.get("Gender", ""), ""),
        _NUMBERS.get(features.get("Number", ""), ""),
        guessed,
    )


def _explain_tree(
    brackets: Sequence[tuple[int, int, str, dict[str, Any]]],
    members: tuple[Member, ...],
    at: int,
    script: str,
) -> None:
    """Rewrites the keys of each bracket of one tree, whose members begin at token `at`."""
    tree = tuple([(start - at, end - at, tag) for start, end, tag, _ in brackets])
    for (_, _, tag, keys), found in zip(brackets, paraphrases(members, tree, script), strict=True):
        for key in _OWN_KEYS:
            keys.pop(key, None)
        keys.update(explain_tag(tag))
        if found:
            keys["vigraha"], keys["declined"] = found
