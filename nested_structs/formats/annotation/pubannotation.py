"""PubAnnotation's JSON, which TextAE also saves. Each denotation is a mention."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.json_stream import any_record, first_item, has_keys, note_unread
from nested_structs.formats.offsets import Units, parse_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

# A discontinuous mention is a list of spans, or else a chain of fragments.
_FRAGMENT, _CHAINED = "_FRAGMENT", "_lexicallyChainedTo"
_READ_KEYS = ("denotations", "tracks", "attributes", "relations")


def _fits(record: dict[str, Any]) -> bool:
    return isinstance(record.get("text"), str) and (
        has_keys(first_item(record, "denotations"), "span")
        or record.get("denotations") == []
        or has_keys(first_item(record, "tracks"), "project")
        or has_keys(first_item(record, "tracks"), "denotations")
    )


def _parse(record: Any, location: Location, units: Units) -> Document:
    text = field(expect(record, dict, "a record"), "text", str)
    document = text_document(text, location, doc_id=fields.identifier(record, "doc_id", "sourceid"))
    document.extra = fields.others(record, _READ_KEYS)
    mentions = _read_track(record, document)
    for track in _get_objects(record, "tracks"):
        project = optional(track, "project", str)
        mentions += [replace(mention, source=project) for mention in _read_track(track, document)]
    quoted = [(mention, None) for mention in mentions]
    return set_character_mentions(
        document, units.in_characters(text, quoted, document.notices, location)
    )


def _read_track(track: dict[str, Any], document: Document) -> list[Mention]:
    """Returns one project's mentions, with their attributes. Its relations pass through."""
    denotations = _get_objects(track, "denotations")
    mentions = list(map(_read_denotation, denotations))
    named = {
        str(denotation["id"]): mention
        for denotation, mention in zip(denotations, mentions, strict=True)
        if "id" in denotation
    }
    unread: dict[str, list[Any]] = defaultdict(list)
    for attribute in _get_objects(track, "attributes"):
        mention, key = named.get(str(attribute.get("subj"))), field(attribute, "pred", str)
        if mention is None or key in mention.extra or key in fields.RESERVED_SPAN_KEYS:
            unread["attributes"].append(attribute)
        else:
            mention.extra[key] = attribute.get("obj")
    chains = defaultdict(list)
    for relation in _get_objects(track, "relations"):
        if relation.get("pred") == _CHAINED:
            ends = str(relation.get("subj")), str(relation.get("obj"))
            chains[ends[0]].append(ends[1])
            chains[ends[1]].append(ends[0])
        else:
            unread["relations"].append(relation)
    for key, items in unread.items():
        document.extra.setdefault(key, []).extend(items)
        note_unread(document, f"{key} ({len(items)}), which pass through")
    _join_fragments(named, chains)
    return [mention for mention in mentions if mention.type != _FRAGMENT]


def _read_denotation(denotation: dict[str, Any]) -> Mention:
    spans = denotation.get("span")
    pieces = [
        (field(span, "begin", int), field(span, "end", int))
        for span in (spans if isinstance(spans, list) else [spans])
    ]
    extra = fields.span_others(denotation, ("span", "obj"))
    return Mention(pieces, field(denotation, "obj", str), fields.score(denotation), extra)


def _join_fragments(named: dict[str, Mention], chains: dict[str, list[str]]) -> None:
    """Gives each mention the pieces of the fragments that are chained to it."""
    if unknown := chains.keys() - named.keys():
        raise InputError(f"{_CHAINED} names {min(unknown)!r}, which is no denotation's id")
    loose = {name for name, mention in named.items() if mention.type == _FRAGMENT}
    for name, mention in named.items():
        if mention.type == _FRAGMENT:
            continue
        pieces, reached, waiting = list(mention.pieces), {name}, [name]
        while waiting:
            for other in chains[waiting.pop()]:
                if other not in reached and named[other].type == _FRAGMENT:
                    pieces += named[other].pieces
                    reached.add(other)
                    waiting.append(other)
        mention.pieces = sorted(pieces)
        loose -= reached
    if loose:
        raise InputError(f"the fragment {min(loose)!r} is chained to no mention")


def _get_objects(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = optional(record, key, list) or ()
    return [expect(item, dict, f'each item of "{key}"') for item in items]


register_format(
    Format(
        name="pubannotation",
        description="PubAnnotation's JSON",
        detect=partial(any_record, fits=_fits),
        read=partial(parse_json, parse=_parse),
    )
)
