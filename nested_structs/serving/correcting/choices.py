"""What a cut, a tree, a tag or an analysis could be, each with the edit that makes it so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from nested_structs.errors import InputError
from nested_structs.serving.correcting.cuts import find_tokens
from nested_structs.serving.correcting.models import Models, paraphrase
from nested_structs.serving.correcting.sanskrit import SanskritEdit, find_parent, look_up
from nested_structs.structures import Analysis, Compound, Document, Span
from nested_structs.structures.brackets import write_brackets
from nested_structs.structures.compounds import shifted
from nested_structs.structures.grammar import FEATURES, PARTS_OF_SPEECH, describe
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.viewer.drawing import create_drawings
from nested_structs.viewer.marks import look_up_meaning
from nested_structs.viewer.markup import Palette
from nested_structs.viewer.trees import NO_PARAPHRASE, draw_trees, explain_paraphrases

LISTED = 6
"""How many of the model's best answers are offered."""
_RAREST = 0.005


@dataclass
class Choice:
    """A button, whose edit `label` names in the history. `tree` is HTML, and the rest text."""

    edit: SanskritEdit
    label: str
    words: str = ""
    tag: str = ""
    tree: str = ""
    paraphrase: str = ""
    note: str = ""
    score: float | None = None
    is_current: bool = False


@dataclass
class Field:
    """A text to type, or with `options`, which are values and their names, one to pick."""

    name: str
    label: str
    value: str
    options: Sequence[tuple[str, str]] = ()


@dataclass
class Form:
    """Fields whose values become those of `edit`."""

    edit: SanskritEdit
    label: str
    button: str
    fields: Sequence[Field] = ()


@dataclass
class Section:
    title: str
    choices: Sequence[Choice] = ()
    form: Form | None = None
    hint: str = ""
    is_folded: bool = False


@dataclass
class Link:
    label: str
    key: str
    is_current: bool


@dataclass
class Panel:
    """`tabs` lead to the other kinds of answer at one place, and `siblings` to more of its kind."""

    title: str
    sections: list[Section]
    siblings: Sequence[Link] = ()
    tabs: Sequence[Link] = ()


def list_choices(document: Document, key: str, models: Models) -> Panel:
    """Returns the panel for the answer `key` of a record. See `SanskritEdit` for the keys."""
    kind = key.partition(":")[0]
    if kind == "word":
        token = find_tokens(document, look_up(document.details.get("words"), key)[1]).start
    elif kind in ("tree", "bracket"):
        compound = look_up(document.compounds, key)[1]
        token = (compound if kind == "tree" else look_up(compound.spans, key, 2)[1]).end - 1
    else:
        token = look_up(document.tokens, key)[0]
    keys = _find_keys(document, token, key)
    if key not in keys.values():  # A token without an analysis stands for its cut or its tree.
        if not keys:
            raise InputError("this word is in no compound; to make one, type hyphens in the text")
        key = next(iter(keys.values()))
    panel = _PANELS[key.partition(":")[0]](document, key, models)
    panel.tabs = [Link(name, other, other == key) for name, other in keys.items()]
    return panel


def _find_keys(document: Document, token: int, key: str) -> dict[str, str]:
    """Returns the key of each kind of answer at a token, by its name. `key` is that of its kind."""
    keys, tokens = {}, range(token, token + 1)
    for number, word in enumerate(document.details.get("words", ())):
        if word["start_char"] <= document.characters(token, token + 1)[0] < word["end_char"]:
            keys["Cut"] = f"word:{number}"
            tokens = find_tokens(document, word) if key.startswith("word") else tokens
    for number, compound in enumerate(document.compounds or ()):
        if compound.start < tokens.stop and tokens.start < compound.end and "Tree" not in keys:
            keys["Tree"] = f"tree:{number}"
            if compound.spans:
                keys["Tag"] = key if key.startswith("bracket") else f"bracket:{number}:0"
    if document.analyses:
        keys["Analysis"] = f"token:{tokens[-1]}"
    return keys


def _offer_cuts(document: Document, key: str, models: Models) -> Panel:
    _, word = look_up(document.details.get("words"), key)
    scores = {cut["segmented"]: cut["score"] for cut in models.list_cuts(document, word, LISTED)}
    current, label = word["segmented"], f"cutting {word['text']}"
    scores.setdefault(current, None)
    choices = [
        Choice(
            SanskritEdit("cut", key, {"cut": cut}),
            f"{label} as {cut}",
            cut,
            score=score,
            is_current=cut == current,
        )
        for cut, score in scores.items()
    ]
    form = Form(SanskritEdit("cut", key, {}), label, "Cut", [Field("cut", "Your cut", current)])
    hint = "A hyphen follows a member of a compound, and a space a word. Undo the sandhi."
    return Panel(
        word["text"], [Section("Readings", choices), Section("Or type it", (), form, hint)]
    )


def _join(document: Document, span: Span | Compound) -> str:
    return "-".join(document.tokens[span.start : span.end])


def _explain(choices: list[Choice]) -> str:
    return " ".join(explain_paraphrases([choice.paraphrase for choice in choices]))


def _isolate(document: Document, tree: Compound) -> Document:
    bare = tuple(Span(span.start, span.end, span.type) for span in tree.spans)
    alone = shifted(Compound(tree.start, tree.end, bare), -tree.start)
    return Document(document.tokens[tree.start : tree.end], compounds=[alone])


def _offer_trees(document: Document, key: str, models: Models) -> Panel:
    _, compound = look_up(document.compounds, key)
    trees = models.list_trees(document, compound, LISTED)
    if compound.spans and compound not in trees:
        trees.append(replace(compound, score=None))
    label, choices = f"changing the tree of {_join(document, compound)}", []
    for tree in trees:
        alone = _isolate(document, tree)
        notation, spans = write_brackets(alone), paraphrase(document, tree).spans
        choice = Choice(SanskritEdit("tree", key, {"tree": notation}), label, notation)
        choice.tree = draw_trees(next(create_drawings([alone])).regions[0].shown, Palette())
        choice.paraphrase = "; ".join(filter(None, (s.details.get("vigraha") for s in spans)))
        choice.note = "; ".join(look_up_meaning(span.type).name or span.type for span in spans)
        choices.append(replace(choice, score=tree.score, is_current=tree == compound))
    sections = [Section("Trees", choices, hint=_explain(choices))]

    members = list(enumerate(document.tokens[compound.start : compound.end]))
    if len(members) > 2 and models.parser:
        options = [(str(number), member) for number, member in members]
        fields = [Field("first", "From", "0", options), Field("last", "To", "1", options)]
        form = Form(SanskritEdit("group", key, {}), label, "Bracket", fields)
        hint = "Brackets that cross it give way, and the model fills in the rest."
        sections.insert(0, Section("Put a bracket around members", (), form, hint))
    typed = Field("tree", "Your tree", write_brackets(_isolate(document, compound)))
    form = Form(SanskritEdit("tree", key, {}), label, "Use", [typed])
    hint = "As in <<a-b>K1-c>T6. Of a-<b-c>, the model fills in the rest."
    sections.append(Section("Or type it", (), form, hint, is_folded=True))
    return Panel(_join(document, compound), sections)


def _rank_tags(
    document: Document, compound: Compound, span: Span, models: Models
) -> dict[str, Any]:
    """Returns the likeliest tags of one bracket with their scores, while the others stay."""
    fixed = {other.pieces: other for other in compound.spans}
    constraints = [
        replace(other, type="") if other.pieces == span.pieces or other.score is None else other
        for other in fixed.values()
    ]
    scores: dict[str, Any] = {}
    for tree in models.list_trees(document, compound, 5 * LISTED, constraints):
        for other in tree.spans:
            if other.pieces == span.pieces and (other.score or 0) >= _RAREST:
                scores.setdefault(other.type, other.score)
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:LISTED])


def _is_misspelt(tag: str) -> bool:
    """Whether a model has learnt a tag from a slip in its corpus, as `BS6` is for `Bs6`."""
    return tag not in LABELS and tag.capitalize() in LABELS


def _offer_tags(document: Document, key: str, models: Models) -> Panel:
    number, compound = look_up(document.compounds, key)
    place, span = look_up(compound.spans, key, 2)
    words = _join(document, span)

    def offer(tag: str, score: float | None = None) -> Choice:
        spans = list(compound.spans)
        spans[place] = replace(span, type=tag)
        details = paraphrase(document, replace(compound, spans=tuple(spans))).spans[place].details
        name, gloss, _ = look_up_meaning(tag)
        vigraha = details.get("vigraha", "")
        return Choice(
            SanskritEdit("tag", key, {"tag": tag}),
            f"tagging {words} as {tag}",
            name,
            tag,
            paraphrase=vigraha,
            note=gloss if vigraha else f"{gloss} ({NO_PARAPHRASE})",
            score=score,
            is_current=tag == span.type,
        )

    ranked = _rank_tags(document, compound, span, models)
    likely = {tag: score for tag, score in ranked.items() if not _is_misspelt(tag)}
    likely.setdefault(span.type, None)
    first = [offer(tag, score) for tag, score in likely.items()]
    others = [offer(tag) for tag in models.tags if tag not in likely and not _is_misspelt(tag)]
    sections = [
        Section("Likely tags", first, hint=_explain(first)),
        Section("All other tags", others, hint=_explain(others), is_folded=True),
    ]
    if find_parent(compound, place) is not None:
        form = Form(
            SanskritEdit("ungroup", key, {}), f"removing the bracket of {words}", "Remove it"
        )
        hint = "Its parts join the bracket around it, as in a dvandva of three."
        sections.append(Section("Or do without this bracket", (), form, hint))
    siblings = [
        Link(_join(document, other), f"bracket:{number}:{n}", n == place)
        for n, other in enumerate(compound.spans)
    ]
    return Panel(words, sections, siblings)


def _offer_analyses(document: Document, key: str, models: Models) -> Panel:
    token, current = look_up(document.analyses, key)
    found = {other[:3]: other for other in models.list_analyses(document, token, LISTED)}
    found.setdefault(current[:3], current._replace(score=None))
    label = f"analysing {document.tokens[token]}"

    def offer(analysis: Analysis) -> Choice:
        fields = {"lemma": analysis.lemma, "upos": analysis.upos, "feats": analysis.feats}
        return Choice(
            SanskritEdit("analysis", key, fields),
            f"{label} as {analysis.lemma}, {describe(analysis)}",
            analysis.lemma,
            note=describe(analysis, long=True),
            score=analysis.score,
            is_current=analysis[:3] == current[:3],
        )

    kinds = [(upos, term.long) for upos, term in PARTS_OF_SPEECH.items()]
    fields = [
        Field("lemma", "Lemma", current.lemma),
        Field("upos", "Word class", current.upos, kinds),
    ]
    for name, terms in FEATURES.items():
        value = current.get_feature(name)
        # Where the corpus has two values for one term, the word's own is offered, or the first.
        values = {term.long: other for other, term in reversed(terms.items())}
        options = [(v, term.long) for v, term in terms.items() if v in (value, values[term.long])]
        fields.append(
            Field(name, name.replace("VerbForm", "Verb form"), value, [("", "none"), *options])
        )
    form = Form(SanskritEdit("analysis", key, {}), label, "Use", fields)
    sections = [
        Section("Analyses", list(map(offer, found.values()))),
        Section("Or give your own", (), form, is_folded=True),
    ]
    compounds = [c for c in document.compounds or () if c.start <= token < c.end]
    tokens = [n for compound in compounds for n in range(compound.start, compound.end)]
    siblings = [Link(document.tokens[n], f"token:{n}", n == token) for n in tokens]
    return Panel(document.tokens[token], sections, siblings)


_PANELS = {
    "word": _offer_cuts,
    "tree": _offer_trees,
    "bracket": _offer_tags,
    "token": _offer_analyses,
}
