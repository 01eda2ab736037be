"""brat's lines that are no mentions: relations, events, attributes, normalizations and notes.

A record carries them under the key `brat`, with the mentions to which their identifiers refer.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from nested_structs.structures import Document
from nested_structs.structures.mentions import Mention

KEY = "brat"
LINK = re.compile(r"(?:[REAMN#]\d\S*|[*#])\s[^\r\n]*")


class Links(NamedTuple):
    lines: list[str]
    mentions: dict[str, Mention]
    """By identifier, counted in characters."""

    def as_json(self) -> dict[str, Any]:
        mentions = {name: [m.type, *map(list, m.pieces)] for name, m in self.mentions.items()}
        return {"lines": self.lines, "mentions": mentions}

    def without(self, identifiers: Collection[str]) -> list[str]:
        """The lines that do not depend on these mentions, directly or through other lines."""
        lines, gone = self.lines, set(identifiers)
        while dropped := {line for line in lines if not gone.isdisjoint(_targets(line))}:
            lines = [line for line in lines if line not in dropped]
            gone = {line.split()[0] for line in dropped}
        return lines


def links_of(document: Document) -> Links | None:
    """Its links; `None` if it has none, or if the key is one of the user's own."""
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


def _words(line: str) -> list[str]:
    """What follows the identifier, less any free text: a type and its arguments."""
    return "".join(line.split(maxsplit=1)[1:]).partition("\t")[0].split()


def _targets(line: str) -> list[str]:
    words = _words(line)
    return [word.rpartition(":")[2] for word in words] if line[0] in "RE*" else words[1:2]


class Configuration:
    """Gathers the types of a collection for its `annotation.conf`."""

    def __init__(self) -> None:
        self._entities: set[str] = set()
        self._relations: dict[str, str] = {}
        self._roles: defaultdict[str, set[str]] = defaultdict(set)
        self._values: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, lines: Iterable[str]) -> None:
        for line in filter(_words, lines):
            name, *arguments = _words(line)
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
            name: "Arg:<ENTITY>|<EVENT>" + f", Value:{'|'.join(sorted(values))}" * bool(values)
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
