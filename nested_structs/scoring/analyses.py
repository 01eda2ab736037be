"""The scores of lemmas and morphology, where two sides may have cut a line differently."""

from collections import Counter
from collections.abc import Mapping

from nested_structs.scoring.fractions import f1_of
from nested_structs.structures import Document
from nested_structs.structures.analyses import order_feats
from nested_structs.text.sanskrit.scripts import script_of_letters, to_slp1


def count_analyses(gold: Document, predicted: Document) -> Counter[str]:
    """Counts the lemmas of one record, alone and with their tags, in whatever order they stand."""
    counts: Counter[str] = Counter()
    sides = [_list_analyses(each, predicted.script) for each in (gold, predicted)]
    for name, size in (("lemmas", 1), ("analyses", 3)):
        expected, found = (Counter(analysis[:size] for analysis in side) for side in sides)
        counts[f"gold_{name}"], counts[f"predicted_{name}"] = expected.total(), found.total()
        counts[f"right_{name}"] = (expected & found).total()
    return counts


def analysis_scores(counts: Mapping[str, int]) -> dict[str, float]:
    """Returns F1 over lemmas, and over lemmas with their parts of speech and features."""
    return {"lemma_f1": f1_of(counts, "lemmas"), "analysis_f1": f1_of(counts, "analyses")}


def _list_analyses(document: Document, default_script: str | None) -> list[tuple[str, str, str]]:
    analyses = document.analyses or []
    letters = "".join([*document.tokens, *(analysis.lemma for analysis in analyses)])
    script = document.script or script_of_letters(letters) or default_script or "slp1"
    return [(to_slp1([a.lemma], script)[0], a.upos, order_feats(a.feats)) for a in analyses]
