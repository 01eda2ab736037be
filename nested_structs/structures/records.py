"""A `Document` as a JSON record, and back. docs/reference/record.md gives the contract."""

from itertools import pairwise
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.structures import fields, label_records
from nested_structs.structures.analyses import analysis_record, are_analyses, read_analyses
from nested_structs.structures.brackets import parse_hyphenated
from nested_structs.structures.document import Document
from nested_structs.structures.fields import PREFIX, are_pairs, expect, is_list_of, optional, take
from nested_structs.structures.mentions import text_document
from nested_structs.structures.sanskrit_records import sanskrit_document
from nested_structs.text.tokens import align


class FailedRecordError(InputError):
    """An error record, which `--keep-going` wrote in the place of a record that failed."""


def to_record(document: Document) -> dict[str, Any]:
    """The JSON object of a document, which `from_record` reads back."""
    is_cut = (
        document.given_tokens or document.entities is not None or document.compounds is not None
    )
    needs_offsets = document.segmented is not None or (is_cut and _hides(document))
    analyses = document.analyses
    ours = {
        "doc_id": document.doc_id,
        "text": document.text,
        "segmented": document.segmented,
        "script": document.script,
        "tokens": document.tokens if is_cut else None,
        "given_tokens": False if is_cut and not document.given_tokens else None,
        "mention_cuts": document.mention_cuts or None,
        "offsets": _lists(document.offsets) if needs_offsets else None,
        "sentences": _lists(document.sentences) if is_cut else None,
        "pos": document.pos,
        "analyses": None if analyses is None else list(map(analysis_record, analyses)),
        "complete_for": document.complete_for,
        **document.details,
    }
    labels = label_records.to_keys(document)
    users = document.extra
    if users and users.keys() & (ours.keys() | labels.keys()):
        ours, labels = _prefix_clashes(ours, users), _prefix_clashes(labels, users)
    return {key: value for key, value in ours.items() if value is not None} | users | labels


def _prefix_clashes(ours: dict[str, Any], users: dict[str, Any]) -> dict[str, Any]:
    """Prefixes each of our keys that the user's record has too."""
    # A `doc_id` among the user's keys is ours as they wrote it: a number, for instance.
    clashes = users.keys() - {"doc_id"}
    return {PREFIX + key if key in clashes else key: value for key, value in ours.items()}


def _hides(document: Document) -> bool:
    """Whether a search of the text for the tokens would go astray, as into a tag between them."""
    text = document.text
    return text is not None and "<" in text and align(document.tokens, text) != document.offsets


def _lists(pairs: list[tuple[int, int]] | None) -> list[list[int]] | None:
    return None if pairs is None else list(map(list, pairs))


def from_record(record: Any, location: Location | None = None, task: str | None = None) -> Document:
    """The document of a JSON object. A fault in it raises an `InputError` placed at `location`.

    Given a model's `task`, the keys of the other tasks are the user's.
    """
    try:
        return _document(expect(record, dict, "a record"), location, task)
    except InputError as error:
        raise type(error)(error.message, error.location or location) from None


def _document(record: dict[str, Any], location: Location | None, task: str | None) -> Document:
    rest = dict(record)  # What is not taken out of it is the user's.
    has_sentence = isinstance(record.get("sentence"), str) or "tokens" not in record
    is_named_so = has_sentence and "sentence" in record and "text" not in record
    text_key = "sentence" if is_named_so else "text"
    text, tokens = optional(record, text_key, str), optional(record, "tokens", list)
    if tokens is not None:
        fields.strings(tokens, '"tokens"')
    for key in (text_key, "tokens", "pos"):
        rest.pop(key, None)

    has_entities, is_sanskrit = _tasks(record, task)
    entities = rest.pop("entities", None) if has_entities else None
    broken = rest.pop("discontinuous", None) if has_entities else None
    is_labelled = entities is not None or bool(broken)
    is_raw = take(rest, "given_tokens", lambda value: value is False) is False and text is not None

    document = sanskrit_document(rest, text, tokens, location, is_labelled) if is_sanskrit else None
    if document is None and tokens is not None and (is_labelled or not is_raw):
        offsets = None if text is None else _offsets(rest, tokens, text)
        document = Document(tokens, text, offsets, given_tokens=not is_raw, location=location)
    elif document is None:
        if text is None:
            raise _explain_no_words(record, text_key)
        document = text_document(text, location)

    if len(record) > 1:
        _take_descriptions(document, rest, tokens)
        document.pos = fields.pos(record, len(document.tokens)) if "pos" in record else None
        if is_sanskrit or tokens is not None:
            _take_analyses(document, rest, tokens)
    if is_labelled:
        size = len(document.tokens)
        label_records.set_entities(document, entities, broken, tokens is not None)
        if document.compounds and len(document.tokens) != size:
            raise InputError(
                "an entity starts or ends inside a token, so the compounds would shift"
            )
    document.extra = rest
    return document


def _offsets(rest: dict[str, Any], tokens: list[str], text: str) -> list[tuple[int, int]]:
    def fit(value: Any) -> bool:
        if "<" not in text or not are_pairs(value):
            return False
        edges = [0, *(edge for pair in value for edge in pair), len(text)]
        return edges == sorted(edges) and [text[start:end] for start, end in value] == tokens

    given = take(rest, "offsets", fit)
    return align(tokens, text) if given is None else [(start, end) for start, end in given]


def _tasks(record: dict[str, Any], task: str | None) -> tuple[bool, bool]:
    """Whether the keys of entities are ours, and whether those of Sanskrit are."""
    if task is not None:
        return task == "entities", task != "entities"
    entities, compounds = record.get("entities"), record.get("compounds")
    if entities is None or compounds is None:
        is_segmented = isinstance(record.get("segmented"), str) and "offsets" in record
        return not is_segmented, is_segmented or entities is None
    # Beside one task's labels, a list such as ["aspirin"] under the other's name is the user's.
    has_entities, has_compounds = (is_list_of(each, dict) for each in (entities, compounds))
    return has_entities or not has_compounds, has_compounds


def _take_descriptions(document: Document, rest: dict[str, Any], tokens: list[str] | None) -> None:
    document.doc_id = fields.identifier(rest, "doc_id")
    if rest.get("doc_id") == document.doc_id:
        rest.pop("doc_id", None)
    document.script = take(rest, "script", lambda value: isinstance(value, str | None))
    document.complete_for = take(rest, "complete_for", lambda value: is_list_of(value, str))
    if tokens is None:
        return
    sentences = take(rest, "sentences", lambda value: _cover(value, len(tokens)))
    cuts = take(rest, "mention_cuts", lambda value: is_list_of(value, int))
    if tokens == document.tokens:
        document.sentences = sentences and [(start, end) for start, end in sentences]
        document.mention_cuts = cuts or []


def _take_analyses(document: Document, rest: dict[str, Any], tokens: list[str] | None) -> None:
    analyses = take(rest, "analyses", are_analyses)
    if analyses is None:
        return
    if tokens is None and not document.given_tokens:  # They are those of the text's Sanskrit words.
        words = parse_hyphenated(document.text or "")
        document.tokens, document.offsets, document.given_tokens = words.tokens, words.offsets, True
    # Where someone has corrected the segments, the old tokens' analyses no longer hold.
    if tokens in (None, document.tokens):
        document.analyses = read_analyses(analyses, len(document.tokens))


def _cover(ranges: Any, size: int) -> bool:
    if not are_pairs(ranges):
        return False
    edges = [0, *(end for _, end in ranges)]
    tiles = [[start, end] for start, end in pairwise(edges) if start < end]
    return edges[-1] == size and tiles == ranges


def _explain_no_words(record: dict[str, Any], text_key: str) -> InputError:
    if text_key in record:
        return InputError(f'"{text_key}" must be a string, not null')
    if "error" in record:
        return FailedRecordError(f"this record stands for one that failed: {record['error']}")
    keys = fields.show(list(record))
    return InputError(f'a record needs "text" or "tokens", but its keys are {keys}')
