"""brat standoff: a `.txt` file, and an `.ann` file that counts its characters.

The BioNLP shared tasks have their entities in an `.a1` file of the same form.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, groupby
from pathlib import Path

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_folder, read_text
from nested_structs.formats.annotation import brat_links
from nested_structs.formats.annotation.brat_links import Configuration, Links, links_of
from nested_structs.formats.offsets import Quoted, Units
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

# What a text may have been like when it was annotated, if it has been saved in another way since.
_EARLIER_FORMS: dict[str, Callable[[str], str]] = {
    "LF line ends": lambda text: re.sub(r"\r\n?", "\n", text),
    "CRLF line ends": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "a byte order mark": lambda text: "\ufeff" + text,
}


def _detect(source: Source) -> bool:
    if _is_named(source, ".ann") or _is_named(source, ".a1"):
        return _is_named(source, ".ann")
    return bool(re.match(r"T\d+\t\S+ \d+ \d+[\t;]", source.head))


def _is_named(source: Source, suffix: str) -> bool:
    return source.name.removesuffix(".gz").endswith(suffix)


def _read(source: Source) -> Iterator[Document | InputError]:
    try:
        yield _document(source)
    except InputError as error:
        yield error


def _document(source: Source) -> Document:
    text_path = _text_path(source)
    quoted: list[Quoted] = []
    names, links = [], []
    for line, location in source.lines():
        if quoted and _continues(line, *quoted[-1]):
            quoted[-1] = (quoted[-1][0], f"{quoted[-1][1]}\n{line}")
        elif brat_links.LINK.match(line):
            links.append((line, location))
        elif line.strip():
            quoted.append(_mention(line, location))
            names.append(line.split()[0])
    text, mentions, notices = _annotated_text(text_path, quoted)
    extra = {}
    if links:
        message = f"{len(links)} relations, events, attributes or notes are only passed through"
        notices.append(Notice("ignored", message, links[0][1]))
        named = dict(zip(names, mentions, strict=True))
        extra[brat_links.KEY] = Links([line for line, _ in links], named).as_json()
    events = text_path.with_name(f"{source.stem}.a2")
    if _is_named(source, ".a1") and events.exists():
        notices.append(Notice("ignored", "an .a2 file is not read", Location(str(events))))
    document = text_document(text, Location(source.name), _tokens(text), notices=notices)
    document.doc_id, document.extra = f"{source.folder}{source.stem}", extra
    document.given_tokens = False
    return set_character_mentions(document, mentions)


def _continues(line: str, mention: Mention, quotation: str | None) -> bool:
    """Whether a line is more of a quotation, which its writer left a line break in."""
    missing = sum(end - start + 1 for start, end in mention.pieces) - len(quotation or "") - 2
    return quotation is not None and len(line.strip()) <= missing and "\t" not in line


def _text_path(source: Source) -> Path:
    if source.path is None:
        raise InputError("brat needs two files: give their folder or a name", Location(source.name))
    for suffix in (".txt", ".txt.gz"):
        path = source.path.with_name(f"{source.stem}{suffix}")
        if path.is_file() and path != source.path:
            return path
    suffix = ".a1" if _is_named(source, ".a1") else ".ann"
    message = f"brat needs both {source.stem}.txt and {source.stem}{suffix}, in one folder"
    raise InputError(message, Location(source.name))


def _mention(line: str, location: Location) -> Quoted:
    match = _MENTION.fullmatch(line)
    if not match:
        raise InputError(
            f"expected a line like 'T1 DNA 4 13 IL-2 gene', not {line[:60]!r}", location
        )
    pieces = [(int(start), int(end)) for start, end in map(str.split, match[2].split(";"))]
    return Mention(pieces, match[1], location=location), match[3]


def _annotated_text(path: Path, quoted: list[Quoted]) -> tuple[str, list[Mention], list[Notice]]:
    """The text as it is; or, only if that makes every quotation right, as it once was."""
    text, location = read_text(path), Location(str(path))
    notices: list[Notice] = []
    try:
        return text, Units().in_characters(text, quoted, notices, location), notices
    except InputError:
        for form, restore in _EARLIER_FORMS.items():
            message = f"the text is read with {form}, as its annotations count them"
            earlier, notices = restore(text), [Notice("mended", message, location)]
            with suppress(InputError):
                return earlier, Units().in_characters(earlier, quoted, notices, location), notices
        raise


def _tokens(text: str) -> Offsets:
    """Cut at white space alone where it sets the punctuation apart, as in `Well , Mr. Brown .`"""
    if len(_LOOSE_MARK.findall(text)) > len(_ATTACHED_MARK.findall(text)):
        return [word.span() for word in re.finditer(r"[^\s\ufeff]+", text)]
    return tokenize(text)


def _write(documents: Iterable[Document], target: Target) -> None:
    """A pair of files a document, whose lines are successive records with one `doc_id`."""
    names: set[str] = set()
    numbers = count(1)
    configuration = Configuration()

    def file_of(record: Document) -> tuple[str | int, object]:
        """A record with links has a file of its own, as their identifiers would clash."""
        return record.doc_id or next(numbers), links_of(record) and object()

    with atomic_folder(target.require_path("a folder")) as folder:
        for (key, _), group in groupby(documents, file_of):
            wanted = (
                f"{key:07}" if isinstance(key, int) else re.sub(r"(?<=.)\.txt(\.gz)?$", "", key)
            )
            name = _free_name(_safe_name(wanted), names)
            if isinstance(key, str) and name != wanted:
                target.lose("doc_ids that are repeated or no file name (changed)")
            records = [target.with_text(record) for record in group]
            text, mentions = _joined(records, target)
            lines = _annotations(text, mentions, links_of(records[0]), target)
            configuration.add(lines)
            text = "\ufeff" * text.startswith("\ufeff") + text  # The first is taken for a mark.
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for suffix, content in ((".txt", text), (".ann", "".join(f"{x}\n" for x in lines))):
                (folder / f"{name}{suffix}").write_text(content, "utf-8", "replace", newline="")
        (folder / "annotation.conf").write_text(configuration.text(), "utf-8", "replace")


def _safe_name(wanted: str) -> str:
    """A relative path that stays inside its folder. Where slashes would not, they become `_`."""
    parts = wanted.split("/")
    if len(parts) > _MAX_FOLDERS or not parts[-1] or any(map(_UNSAFE_FOLDER.fullmatch, parts[:-1])):
        parts = [wanted]
    parts = [_UNSAFE_IN_A_NAME.sub("_", part) for part in parts]
    return "/".join(part.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") for part in parts)


def _free_name(stem: str, taken: set[str]) -> str:
    name = stem
    if name.lower() in taken:
        name = next(free for n in count(len(taken)) if (free := f"{stem}-{n}").lower() not in taken)
    taken.add(name.lower())
    return name


def _joined(records: list[Document], target: Target) -> tuple[str, list[Mention]]:
    text = "\n".join(record.text or "" for record in records)
    found: list[Mention] = []
    offsets: Offsets = []
    shift = 0
    for record in records:
        target.lose_unlabelled(record)
        target.lose("records' other keys", len(record.extra) > (links_of(record) is not None))
        mentions = [(((span.start, span.end),), span.type) for span in record.entities or ()]
        for pieces, label in [*mentions, *((m.pieces, m.type) for m in record.discontinuous)]:
            characters = [record.characters(start, end) for start, end in pieces]
            placed = [(start + shift, end + shift) for start, end in characters]
            found.append(Mention(placed, target.word(label)))
        offsets += [(start + shift, end + shift) for start, end in record.offsets or ()]
        shift += len(record.text or "") + 1
    target.lose("breaks between records of one doc_id (now line breaks)", len(records) - 1)
    if any(record.given_tokens for record in records):
        target.lose("documents' token boundaries", offsets != _tokens(text))
    return text, found


def _annotations(
    text: str, mentions: list[Mention], links: Links | None, target: Target
) -> list[str]:
    """An `.ann` file's lines. A mention that the links know keeps its identifier."""

    def identity(mention: Mention) -> tuple[str, frozenset[int]]:
        places = (n for a, b in mention.pieces for n in range(max(a, 0), min(b, len(text))))
        return mention.type, frozenset(n for n in places if not text[n].isspace())

    links = links or Links([], {})
    present = {identity(mention): mention for mention in mentions} if links.mentions else {}
    earlier = {name: identity(mention) for name, mention in links.mentions.items()}
    named = {name: present[key] for name, key in earlier.items() if key in present}
    known = set(earlier.values())
    new = [mention for mention in mentions if not known or identity(mention) not in known]
    free = (name for number in count(1) if (name := f"T{number}") not in earlier)
    kept = links.without(earlier.keys() - named.keys())
    target.lose("relations, events or notes whose mention is gone", len(links.lines) - len(kept))
    named |= zip(free, new, strict=False)
    return [f"{name}\t{m.type} {_fragments(text, m.pieces)}" for name, m in named.items()] + kept


def _fragments(text: str, pieces: Iterable[tuple[int, int]]) -> str:
    """A mention's offsets and quotation. brat wants a fragment for each line that it touches."""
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
        holds=("entities", "discontinuous", "text", "doc_id", "extra"),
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
