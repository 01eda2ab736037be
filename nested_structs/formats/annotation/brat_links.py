"""brat's lines that are no mentions: relations, events, attributes, normalizations and notes.

A record carries them under the key `brat`, with the mentions to which their ids refer. A mention's
normalization and attributes are its span's keys too, and where the two differ the span's count.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from nested_structs.structures import Document
from nested_structs.structures.fields import RESERVED_SPAN_KEYS
from nested_structs.structures.mentions import Mention

KEY = "brat"
LINK = re.compile(r"(?:[REAMN#]\d\S*|[*#])\s[^\r\n]*")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) +(T\S*)(?: +(\S+))?\s*")
_NORMALIZATION = re.compile(
    r"N\S*\s+\S+ +(?:Annotation:)?(T\S*) +(?:Referent:)?(\S+)(?:\s(.*))?", re.DOTALL
)
_NAME, _VALUE, _CURIE = re.compile(r"[\w-]+"), re.compile(r"[^\s,|]+"), re.compile(r"\S+:\S+")
_NO_ATTRIBUTES = RESERVED_SPAN_KEYS | {"id"}


class Links(NamedTuple):
    lines: list[str]
    mentions: dict[str, Mention]
    """By id, counted in characters."""

    def as_json(self) -> dict[str, Any]:
        mentions = {name: [m.type, *map(list, m.pieces)] for name, m in self.mentions.items()}
        return {"lines": self.lines, "mentions": mentions}

    def drop_dependants(self, ids: Collection[str]) -> list[str]:
        """Returns the lines that do not depend on these ids, directly or through other lines."""
        dependants = defaultdict(list)
        for line in self.lines:
            for target in _list_targets(line):
                dependants[target].append(line)
        dropped, waiting = set(), list(ids)
        while waiting:
            for line in dependants.pop(waiting.pop(), ()):
                dropped.add(line)
                waiting.append(line.split()[0])
        return [line for line in self.lines if line not in dropped]

    def find_keys(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Yields each line that gives a mention keys that it lacks, that mention's id, and them."""
        taken: defaultdict[str, set[str]] = defaultdict(set)
        for line in self.lines:
            name, keys = _read_keys(line)
            if name in self.mentions and keys and taken[name].isdisjoint(keys):
                taken[name].update(keys)
                yield line, name, keys


def _read_keys(line: str) -> tuple[str, dict[str, Any]]:
    """Returns the id that a normalization or attribute describes, and what it says."""
    if match := _NORMALIZATION.fullmatch(line):
        concept = (match[3] or "").strip()
        return match[1], {"identifier": match[2]} | ({"concept": concept} if concept else {})
    if (match := _ATTRIBUTE.fullmatch(line)) and match[1] not in _NO_ATTRIBUTES:
        return match[2], {match[1]: match[3] or True}
    return "", {}


def write_keys(name: str, keys: dict[str, Any], ids: Iterator[int]) -> tuple[list[str], bool]:
    """Returns the lines that give the mention `name` its keys, and whether they hold them all."""
    lines, keys = [], dict(keys)
    if isinstance(keys.get("identifier"), str) and _CURIE.fullmatch(keys["identifier"]):
        concept = keys.get("concept")
        fits = isinstance(concept, str) and concept.isprintable() and concept == concept.strip()
        concept = keys.pop("concept") if fits and concept else ""
        lines.append(f"N{next(ids)}\tReference {name} {keys.pop('identifier')}\t{concept}")
    is_complete = True
    for key, value in keys.items():
        is_word = isinstance(value, str) and value.isprintable() and _VALUE.fullmatch(value)
        if key in _NO_ATTRIBUTES or not _NAME.fullmatch(key) or not (is_word or value is True):
            is_complete = False
        else:
            lines.append(f"A{next(ids)}\t{key} {name}" + (f" {value}" if is_word else ""))
    return lines, is_complete


def get_links(document: Document) -> Links | None:
    """Returns its links; `None` if it has none, or if the key is one of the user's own."""
    try:
        lines, mentions = (document.extra[KEY][key] for key in Links._fields)
        named = {
            name: Mention([(int(start), int(end)) for start, end in pieces], str(label))
            for name, (label, *pieces) in mentions.items()
        }
        is_sound = all(map(LINK.fullmatch, lines)) and all(re.fullmatch(r"T\S*", n) for n in named)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        return None
    return Links(list(lines), named) if is_sound else None


def _list_words(line: str) -> list[str]:
    """Returns what follows the id, less any free text: a type and its arguments."""
    return "".join(line.split(maxsplit=1)[1:]).partition("\t")[0].split()


def _list_targets(line: str) -> list[str]:
    words = _list_words(line)
    return [word.rpartition(":")[2] for word in words] if line[0] in "RE*" else words[1:2]


class Configuration:
    """Gathers the types of a collection for its `annotation.conf`."""

    def __init__(self) -> None:
        self._entities: set[str] = set()
        self._relations: dict[str, str] = {}
        self._roles: defaultdict[str, set[str]] = defaultdict(set)
        self._values: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, lines: Iterable[str]) -> None:
        for line in filter(_list_words, lines):
            name, *arguments = _list_words(line)
            roles = [argument.partition(":")[0] for argument in arguments]
            if line[0] == "T":
                self._entities.add(name)
            elif line[0] == "R":
                self._relations.setdefault(name, ", ".join(f"{role}:<ANY>" for role in roles))
            elif line[0] == "*":
                self._relations[name] = "Arg1:<ANY>, Arg2:<ANY>, <REL-TYPE>:symmetric-transitive"
            elif line[0] == "E":  # A role that is repeated is numbered, as in Theme2.
                self._roles[name.partition(":")[0]].update(r.rstrip("0123456789") for r in roles)
            elif line[0] in "AM":
                self._values[name].update(arguments[1:])

    def text(self) -> str:
        events = {
            name: ", ".join(f"{role}*:<ANY>" for role in sorted(roles))
            for name, roles in self._roles.items()
        }
        attributes = {
            name: "Arg:<ENTITY>|<EVENT>" + (f", Value:{'|'.join(sorted(values))}" if values else "")
            for name, values in self._values.items()
        }
        nesting = {"<OVERLAP>": "Arg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"}
        sections = {
            "entities": dict.fromkeys(self._entities - events.keys(), ""),
            "relations": self._relations | nesting,
            "events": events,
            "attributes": attributes,
        }
        return "\n".join(
            f"[{title}]\n"
            + "".join(f"{name}\t{rows[name]}".strip() + "\n" for name in sorted(rows))
            for title, rows in sections.items()
        )
