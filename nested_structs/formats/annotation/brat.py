"""brat standoff: a `.txt` file, and an `.ann` file that counts its characters.

The BioNLP shared tasks have their entities in an `.a1` file of the same form.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from pathlib import Path

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_folder
from nested_structs.formats.annotation import brat_links
from nested_structs.formats.annotation.brat_links import Configuration, Links, get_links
from nested_structs.formats.offsets import Quoted, read_annotated_text
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import (
    Mention,
    set_character_mentions,
    text_document,
)
from nested_structs.text.tokens import Offsets, tokenize

_MENTION = re.compile(r"T\S*\s+(\S+) +(\d{1,9} +\d{1,9}(?:; *\d{1,9} +\d{1,9})*)(?:\s(.*))?")
_LOOSE_MARK = re.compile(r"\s[,.;](?!\S)")
_ATTACHED_MARK = re.compile(r"\S[,.;](?!\S)")
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_UNSAFE_IN_A_NAME = re.compile(r'^\.|^__MACOSX|[/\\:*?"<>|\x00-\x1f\ud800-\udfff]')
_UNSAFE_FOLDER = re.compile(r"|\..*|.*\.(txt|ann|conf)", re.IGNORECASE | re.DOTALL)
_MAX_FOLDERS, _MAX_NAME_BYTES = 12, 240


def _detect(source: Source) -> bool:
    if _is_named(source, ".ann") or _is_named(source, ".a1"):
        return _is_named(source, ".ann")
    return bool(re.match(r"T\d+\t\S+ \d+ \d+[\t;]", source.head))


def _is_named(source: Source, suffix: str) -> bool:
    return source.name.removesuffix(".gz").endswith(suffix)


def _read(source: Source) -> Iterator[Document | InputError]:
    try:
        yield _read_pair(source)
    except InputError as error:
        yield error


def _read_pair(source: Source) -> Document:
    text_path = _find_text(source)
    quoted: list[Quoted] = []
    names, links = [], []
    for line, location in source.lines():
        if quoted and _continues(line, *quoted[-1]):
            quoted[-1] = (quoted[-1][0], f"{quoted[-1][1]}\n{line}")
        elif brat_links.LINK.match(line):
            links.append((line, location))
        elif line.strip():
            quoted.append(_read_mention(line, location))
            names.append(line.split()[0])
    text, mentions, notices = read_annotated_text(text_path, quoted)
    extra = {}
    if links:
        found = Links([line for line, _ in links], dict(zip(names, mentions, strict=True)))
        extra[brat_links.KEY] = found.as_json()
        unread = dict(links)
        for line, name, keys in found.find_keys():
            found.mentions[name].extra.update(keys)
            del unread[line]
        if unread:
            message = f"{len(unread)} relations, events or notes are only passed through"
            notices.append(Notice("ignored", message, next(iter(unread.values()))))
    events = text_path.with_name(f"{source.stem}.a2")
    if _is_named(source, ".a1") and events.exists():
        notices.append(Notice("ignored", "an .a2 file is not read", Location(str(events))))
    document = text_document(text, Location(source.name), _tokenise(text), notices=notices)
    document.doc_id, document.extra = f"{source.folder}{source.stem}", extra
    document.given_tokens = False
    return set_character_mentions(document, mentions)


def _continues(line: str, mention: Mention, quotation: str | None) -> bool:
    """Whether a line is more of a quotation, which its writer left a line break in."""
    missing = sum(end - start + 1 for start, end in mention.pieces) - len(quotation or "") - 2
    return quotation is not None and len(line.strip()) <= missing and "\t" not in line


def _find_text(source: Source) -> Path:
    if source.path is None:
        raise InputError("brat needs two files: give their folder or a name", Location(source.name))
    for suffix in (".txt", ".txt.gz"):
        path = source.path.with_name(f"{source.stem}{suffix}")
        if path.is_file() and path != source.path:
            return path
    suffix = ".a1" if _is_named(source, ".a1") else ".ann"
    message = f"brat needs both {source.stem}.txt and {source.stem}{suffix}, in one folder"
    raise InputError(message, Location(source.name))


def _read_mention(line: str, location: Location) -> Quoted:
    match = _MENTION.fullmatch(line)
    if not match:
        raise InputError(
            f"expected a line like 'T1 DNA 4 13 IL-2 gene', not {line[:60]!r}", location
        )
    pieces = [(int(start), int(end)) for start, end in map(str.split, match[2].split(";"))]
    return Mention(pieces, match[1], location=location), match[3]


def _tokenise(text: str) -> Offsets:
    """Splits at white space alone where that sets punctuation apart: `Well , Mr. Brown .`"""
    if len(_LOOSE_MARK.findall(text)) > len(_ATTACHED_MARK.findall(text)):
        return [word.span() for word in re.finditer(r"[^\s\ufeff]+", text)]
    return tokenize(text)


def _write(documents: Iterable[Document], target: Target) -> None:
    """Writes a pair of files for each run of records with one `doc_id`, a record a line."""
    names: set[str] = set()
    numbers = count(1)
    configuration = Configuration()

    def choose_file(record: Document) -> tuple[str | int, object]:
        """A record with links has a file of its own, as their ids would clash."""
        return record.doc_id or next(numbers), get_links(record) and object()

    with atomic_folder(target.require_path("a folder")) as folder:
        for (key, _), group in groupby(documents, choose_file):
            wanted = (
                f"{key:07}" if isinstance(key, int) else re.sub(r"(?<=.)\.txt(\.gz)?$", "", key)
            )
            name = _claim_name(_make_safe_name(wanted), names)
            if isinstance(key, str) and name != wanted:
                target.lose("doc_ids that are repeated or no file name (changed)")
            records = [target.with_text(record) for record in group]
            text, mentions = _join_records(records, target)
            lines = _write_annotations(text, mentions, get_links(records[0]), target)
            configuration.add(lines)
            if text.startswith("\ufeff"):
                text = "\ufeff" + text  # The first is taken for a byte order mark.
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for suffix, content in ((".txt", text), (".ann", "".join(f"{x}\n" for x in lines))):
                (folder / f"{name}{suffix}").write_text(content, "utf-8", "replace", newline="")
        (folder / "annotation.conf").write_text(configuration.text(), "utf-8", "replace")


def _make_safe_name(wanted: str) -> str:
    """Returns a relative path that stays inside its folder, if need be with `_` for slashes."""
    parts = wanted.split("/")
    if len(parts) > _MAX_FOLDERS or not parts[-1] or any(map(_UNSAFE_FOLDER.fullmatch, parts[:-1])):
        parts = [wanted]
    parts = [_UNSAFE_IN_A_NAME.sub("_", part) for part in parts]
    return "/".join(part.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") for part in parts)


def _claim_name(stem: str, taken: set[str]) -> str:
    name = stem
    if name.lower() in taken:
        name = next(free for n in count(len(taken)) if (free := f"{stem}-{n}").lower() not in taken)
    taken.add(name.lower())
    return name


def _join_records(records: list[Document], target: Target) -> tuple[str, list[Mention]]:
    text = "\n".join(record.text or "" for record in records)
    found: list[Mention] = []
    offsets: Offsets = []
    shift = 0
    for record in records:
        target.lose_unlabelled(record)
        target.lose("records' other keys", len(record.extra) > (get_links(record) is not None))
        for span in record.mentions:
            placed = [(start + shift, end + shift) for start, end in record.character_pieces(span)]
            found.append(Mention(placed, target.word(span.type), extra=span.attributes))
        offsets += [(start + shift, end + shift) for start, end in record.offsets or ()]
        shift += len(record.text or "") + 1
    target.lose("breaks between records of one doc_id (now line breaks)", len(records) - 1)
    if any(record.given_tokens for record in records):
        target.lose("documents' token boundaries", offsets != _tokenise(text))
    return text, found


def _write_annotations(
    text: str, mentions: list[Mention], links: Links | None, target: Target
) -> list[str]:
    """Returns an `.ann` file's lines."""
    links = links or Links([], {})
    named = _name_mentions(text, mentions, links)
    kept = links.drop_dependants(links.mentions.keys() - named.keys())
    target.lose("relations, events or notes whose mention is gone", len(links.lines) - len(kept))

    unwritten = {name: dict(mention.extra) for name, mention in named.items() if mention.extra}
    outdated = set()
    for line, name, keys in links.find_keys():
        own = unwritten.get(name, {})
        if all(own.get(key, value) == value for key, value in keys.items()):
            unwritten[name] = {key: value for key, value in own.items() if key not in keys}
        else:
            outdated.add(line)

    lines = [f"{name}\t{m.type} {_write_fragments(text, m.pieces)}" for name, m in named.items()]
    taken = {line.split()[0][1:] for line in links.lines}
    ids = (number for number in count(1) if str(number) not in taken)
    for name, keys in unwritten.items():
        written, is_complete = brat_links.write_keys(name, keys, ids)
        target.lose("spans' other keys", not is_complete)
        lines += written
    return lines + [line for line in kept if line not in outdated]


def _name_mentions(text: str, mentions: list[Mention], links: Links) -> dict[str, Mention]:
    """Gives each mention an id. One that the links know keeps its own."""

    def identify(mention: Mention) -> tuple[str, frozenset[int]]:
        places = (n for a, b in mention.pieces for n in range(max(a, 0), min(b, len(text))))
        return mention.type, frozenset(n for n in places if not text[n].isspace())

    free = (name for number in count(1) if (name := f"T{number}") not in links.mentions)
    if not links.mentions:
        return dict(zip(free, mentions, strict=False))
    waiting = defaultdict(list)
    for mention in reversed(mentions):
        waiting[identify(mention)].append(mention)
    named = {}
    for name, earlier in links.mentions.items():
        if (same := waiting.get(identify(earlier))) is not None:
            # A repeat was read as one mention, but other lines may refer to either id.
            named[name] = same.pop() if same else Mention(earlier.pieces, earlier.type)
    left = {id(mention) for same in waiting.values() for mention in same}
    return named | dict(zip(free, (m for m in mentions if id(m) in left), strict=False))


def _write_fragments(text: str, pieces: Iterable[tuple[int, int]]) -> str:
    """Returns a mention's offsets and quotation, with a fragment for each line as brat wants."""
    fragments = [line for start, end in pieces for line in _LINE.finditer(text, start, end)]
    offsets = ";".join(f"{line.start()} {line.end()}" for line in fragments)
    return f"{offsets}\t{' '.join(line[0] for line in fragments)}"


register_format(
    Format(
        name="brat",
        description="brat standoff: pairs of .txt and .ann files",
        detect=_detect,
        read=_read,
        write=_write,
        holds=("entities", "discontinuous", "text", "doc_id", "extra", "span_extra"),
        pair=(".ann", ".txt", ".a1", ".a2"),
    )
)
register_format(
    Format(
        name="bionlp",
        description="the BioNLP shared tasks' .txt and .a1 files",
        detect=lambda source: _is_named(source, ".a1"),
        read=_read,
        pair=(".a1", ".txt", ".a2"),
    )
)
