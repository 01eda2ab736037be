"""Corrects one cut, tree, bracket or analysis. The rest of its compound follows, and no more."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from nested_structs.errors import InputError
from nested_structs.serving.correcting.cuts import convert_typed, recut
from nested_structs.serving.correcting.models import Models, paraphrase
from nested_structs.structures import Analysis, Compound, Document, Span
from nested_structs.structures.analyses import order_feats
from nested_structs.structures.brackets import parse_brackets, write_brackets
from nested_structs.structures.checking import PERSON
from nested_structs.structures.compounds import check_compound, in_opening_order, shifted
from nested_structs.structures.grammar import FEATURES

T = TypeVar("T")
Fields = Mapping[str, str]
Corrected = tuple[Document, str]


@dataclass(frozen=True)
class SanskritEdit:
    """A correction to the answer `key`, which is as in `viewer.drawing`, or `tree:N`.

    Its `fields`, by `kind`:

    cut : `cut`, the segments of `word:N`.
    tree : `tree`, in bracket notation, which may leave brackets and tags open.
    group : `first` and `last`, the members of `tree:N`, from 0, that are to have a bracket.
    tag : `tag`, for `bracket:N:M`.
    ungroup : none. The bracket's parts become those of the bracket around it.
    analysis : `lemma` and `upos` for `token:N`, and either `feats` or each feature by its name.
    """

    kind: Literal["cut", "tree", "group", "tag", "ungroup", "analysis"]
    key: str
    fields: dict[str, str]


def correct_sanskrit(document: Document, edit: SanskritEdit, models: Models) -> Corrected:
    """Returns a corrected copy of a record, and the key of the answer that has changed."""
    corrected, key = _CORRECTIONS[edit.kind](document, edit.key, edit.fields, models)
    if corrected.compounds is not None:
        corrected.details = corrected.details | {"parse": write_brackets(corrected)}
    return corrected, key


def look_up(items: Sequence[T] | None, key: str, part: int = 1) -> tuple[int, T]:
    """Returns the number at a part of a key such as `bracket:2:0`, and the item of that number."""
    number = _read_number([*key.split(":"), "", ""][part])
    if items is None or number >= len(items):
        raise InputError("the record has no such answer")
    return number, items[number]


def _read_number(digits: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", digits):
        raise InputError("the record has no such answer")
    return int(digits)


def _cut(document: Document, key: str, fields: Fields, models: Models) -> Corrected:
    number, _ = look_up(document.details.get("words"), key)
    return recut(document, number, fields.get("cut", ""), models), key


def _sign(span: Span) -> Span:
    return replace(span, score=None, source=PERSON)


def _set_tree(document: Document, number: int, spans: Sequence[Span]) -> Document:
    compounds = list(document.compounds or ())
    tree = replace(compounds[number], spans=in_opening_order(spans), score=None)
    check_compound(tree)
    compounds[number] = paraphrase(document, tree)
    return replace(document, compounds=compounds)


def _check_tag(tag: str, models: Models) -> None:
    if tag not in models.tags:
        raise InputError(f"there is no tag {tag[:20]!r}; the tags are {', '.join(models.tags)}")


def _type_tree(document: Document, key: str, fields: Fields, models: Models) -> Corrected:
    """Sets a tree. Unless it is whole, the parser fills in the brackets and tags that it lacks."""
    number, compound = look_up(document.compounds, key)
    spans = _read_tree(fields.get("tree", ""), document, compound)
    tagged = [span for span in spans if span.type]
    for tag in {span.type for span in tagged} - {span.type for span in compound.spans}:
        _check_tag(tag, models)
    if spans and tagged == spans and spans[0].size == compound.end - compound.start:
        return _set_tree(document, number, list(map(_sign, spans))), key
    found = models.parse(document, compound, spans).spans
    return _set_tree(document, number, [_sign(s) if s in tagged else s for s in found]), key


def _read_tree(notation: str, document: Document, compound: Compound) -> list[Span]:
    members = document.tokens[compound.start : compound.end]

    def convert(member: re.Match[str]) -> str:
        is_own = member[0] in members
        return member[0] if is_own else convert_typed(member[0], document, compound.start)

    # Tags are Roman letters in any script, so only the members are converted.
    notation = re.sub(r"(?:^|(?<=[<-]))[^<>-]+", convert, "".join(notation.split()))
    typed = parse_brackets(notation, partial=True, script=document.script)
    if typed.tokens != members or typed.compounds is None or len(typed.compounds) != 1:
        raise InputError(f"the tree must be of {'-'.join(members)}")
    return list(shifted(typed.compounds[0], compound.start).spans)


def _group(document: Document, key: str, fields: Fields, models: Models) -> Corrected:
    """Adds a bracket. Those that cross it go, the others stay, and the parser fills in the rest."""
    number, compound = look_up(document.compounds, key)
    first, last = sorted(_read_number(fields.get(name, "")) for name in ("first", "last"))
    new = Span(compound.start + first, compound.start + last + 1, "")
    if new.size < 2 or new.end > compound.end:
        raise InputError("a bracket holds two or more members of its compound")
    around = [span for span in compound.spans if span.strictly_contains(new)]
    apart = [
        s for s in compound.spans if new.contains(s) or s.end <= new.start or new.end <= s.start
    ]
    places = {span.pieces: replace(span, type="") for span in (new, *around, *apart)}
    found = models.parse(document, compound, list(places.values())).spans
    # A tag of the model's may no longer suit a bracket whose parts have changed.
    kept = [*(span for span in around if span.source == PERSON), *apart]
    fresh = [
        span
        for span in found
        if not any(s.contains(span) for s in apart) and span.pieces not in {s.pieces for s in kept}
    ]
    spans = [_sign(span) if span.pieces == new.pieces else span for span in (*kept, *fresh)]
    opened = [span.pieces for span in in_opening_order(spans)]
    return _set_tree(document, number, spans), f"bracket:{number}:{opened.index(new.pieces)}"


def _tag(document: Document, key: str, fields: Fields, models: Models) -> Corrected:
    number, compound = look_up(document.compounds, key)
    place, span = look_up(compound.spans, key, 2)
    if (tag := fields.get("tag", "")) != span.type:
        _check_tag(tag, models)
    spans = list(compound.spans)
    spans[place] = _sign(replace(span, type=tag))
    return _set_tree(document, number, spans), key


def find_parent(compound: Compound, place: int) -> int | None:
    """Returns the place of the bracket that stands for one, if that is removed."""
    spans = compound.spans
    if place == 0:  # Only the outer bracket of a chain can go.
        return 0 if spans[1:] and spans[1].pieces == spans[0].pieces else None
    return max(n for n in range(place) if spans[n].contains(spans[place]))


def _ungroup(document: Document, key: str, fields: Fields, models: Models) -> Corrected:
    number, compound = look_up(document.compounds, key)
    place, _ = look_up(compound.spans, key, 2)
    if (parent := find_parent(compound, place)) is None:
        raise InputError("a compound needs its outermost bracket")
    spans = [*compound.spans[:place], *compound.spans[place + 1 :]]
    spans[parent] = _sign(spans[parent])
    return _set_tree(document, number, spans), f"bracket:{number}:{parent}"


def _analyse(document: Document, key: str, fields: Fields, models: Models) -> Corrected:
    """Sets an analysis. Its compound is parsed again, unless a person has seen to the tree."""
    token, old = look_up(document.analyses, key)
    lemma = convert_typed(fields.get("lemma", "").strip(), document, token)
    if not lemma:
        raise InputError("an analysis needs a lemma")
    named = "|".join(f"{name}={fields[name]}" for name in FEATURES if fields.get(name))
    extra = {name: value for name, value in (old.extra or {}).items() if name != "k_best"}
    new = Analysis(lemma, fields.get("upos", ""), fields.get("feats", order_feats(named)))
    analyses = list(document.analyses or ())
    analyses[token] = new._replace(extra=extra | {"source": PERSON})
    corrected = replace(document, analyses=analyses)

    def follow(compound: Compound) -> Compound:
        if not (compound.start <= token < compound.end and compound.spans):
            return compound
        is_models = all(span.score is not None for span in compound.spans)
        if is_models and models.parser and new[:3] != old[:3]:
            compound = replace(models.parse(corrected, compound), extra=compound.extra)
        return paraphrase(corrected, compound)

    corrected.compounds = document.compounds and list(map(follow, document.compounds))
    return corrected, key


_CORRECTIONS: dict[str, Callable[[Document, str, Fields, Models], Corrected]] = {
    "cut": _cut,
    "tree": _type_tree,
    "group": _group,
    "tag": _tag,
    "ungroup": _ungroup,
    "analysis": _analyse,
}
