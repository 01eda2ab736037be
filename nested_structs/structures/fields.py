"""Takes checked values out of JSON records, and tells our keys from the user's.

A key is ours only where its value is of our kind. Any other is the user's and keeps its name, and
ours is then written with `PREFIX` before it.
"""

import json
import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

from nested_structs.errors import InputError

T = TypeVar("T")

RESERVED_KEYS = frozenset(
    ["text", "tokens", "pos", "doc_id", "script", "entities", "discontinuous", "compounds"]
)
RESERVED_SPAN_KEYS = frozenset(["start", "end", "type", "score", "text", "start_char", "end_char"])
REVIEW_REASON = "review_reason"
"""The key under which `review` says why it lists a record. It passes through like the user's."""

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
# C1 controls, line separators, overrides of the text's direction, and lone surrogates.
_UNSAFE = re.compile("[\x80-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


def to_json(value: Any, indent: int | None = None) -> str:
    """Returns JSON that keeps letters readable, and escapes what could steer a terminal."""
    if indent is None:
        written = _ENCODER.encode(value)
    else:
        written = json.dumps(value, ensure_ascii=False, indent=indent)
    if written.isascii():
        return written
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)


def show(value: Any) -> str:
    """A value as JSON, short enough for a message."""
    written = json.dumps(value, ensure_ascii=False, default=repr)
    return written if len(written) <= 60 else f"{written[:57]}..."


def expect(value: Any, kind: type[T], what: str) -> T:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"{what} must be {_NAMES[kind]}, not {show(value)}")
    return value


def field(record: Any, key: str, kind: type[T]) -> T:
    """`record[key]`, which must be there and be a `kind`."""
    value = record.get(key) if isinstance(record, dict) else None
    if type(value) is kind:
        return value
    if kind is int and type(value) is float and value.is_integer():  # As pandas writes them.
        return cast(T, int(value))
    if not isinstance(record, dict) or key not in record:
        raise InputError(f'expected an object with "{key}", not {show(record)}')
    return expect(value, kind, f'"{key}"')


def optional(record: dict[str, Any], key: str, kind: type[T]) -> T | None:
    """As `field`, but `None` where the key is absent or null."""
    return None if record.get(key) is None else field(record, key, kind)


def strings(value: Any, what: str) -> list[str]:
    try:
        "".join(expect(value, list, what))  # The quickest test that every item is a string.
    except TypeError:
        for item in value:
            expect(item, str, f"each item of {what}")
    return value


def pos(record: dict[str, Any], tokens: int) -> list[str] | None:
    if record.get("pos") is None:
        return None
    tags = strings(record["pos"], '"pos"')
    if len(tags) != tokens:
        raise InputError(f'"pos" has {len(tags)} tags for {tokens} tokens')
    return tags


def score(record: dict[str, Any]) -> float | None:
    value = record.get("score")
    if value is not None and (isinstance(value, bool) or not isinstance(value, (int, float))):
        raise InputError(f'"score" must be a number, not {show(value)}')
    return value


def triple(value: Any) -> tuple[int, int, str]:
    """The start, end and type of a mention written as a list."""
    if not isinstance(value, list) or [type(item) for item in value[:3]] != [int, int, str]:
        raise InputError(f"a mention must be [start, end, type], not {show(value)}")
    return value[0], value[1], value[2]


def identifier(record: dict[str, Any], *keys: str) -> str | None:
    """The first of `keys` that the record has, as a string."""
    return next((str(record[key]) for key in keys if record.get(key) is not None), None)


def others(record: dict[str, Any], used: Collection[str] = ()) -> dict[str, Any]:
    """The keys of a record that pass through: those not `used`, and without a meaning of ours."""
    return {key: record[key] for key in record if key not in RESERVED_KEYS and key not in used}


def span_others(mention: dict[str, Any], used: Collection[str] = ()) -> dict[str, Any]:
    """As `others`, for a mention."""
    if mention.keys() <= RESERVED_SPAN_KEYS:
        return {}
    return {k: mention[k] for k in mention if k not in RESERVED_SPAN_KEYS and k not in used}


PREFIX = "nested_structs_"


def take(rest: dict[str, Any], key: str, is_ours: Callable[[Any], Any]) -> Any:
    """Removes and returns our value for `key`, if the record has one."""
    for name in (PREFIX + key, key) if rest else ():
        if name in rest and is_ours(rest[name]):
            return rest.pop(name)
    return None


def is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def are_pairs(value: Any) -> bool:
    return isinstance(value, list) and all(is_list_of(p, int) and len(p) == 2 for p in value)
