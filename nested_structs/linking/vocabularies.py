"""Reads the user's vocabularies, and keeps the indexes of large ones in a cache."""

import hashlib
import logging
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from platformdirs import user_cache_path

from nested_structs.errors import InputError, Location
from nested_structs.files import PathName, atomic_write, is_stream, open_text
from nested_structs.formats.source import Source
from nested_structs.formats.tables.rows import read_rows
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag
from nested_structs.linking.concept import EXACT, RELATED, Concept
from nested_structs.linking.index import FORMAT_VERSION, Index, build_index
from nested_structs.linking.keys import AROUND_GENES

logger = logging.getLogger(__name__)

CACHE_VARIABLE = "NESTED_STRUCTS_CACHE"
MAX_NAMES = 5_000_000
MAX_IDENTIFIER = 200
THRESHOLD = 0.7
"""The least score of a near match."""

_LEAST_CACHED_BYTES = 100_000
_OBO_HEAD = re.compile(r"^\s*(?:format-version:|\[Term\]\s*$)", re.MULTILINE)
_OBO_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_OBO_TRAILER = re.compile(r'\s+(?:!\s.*|\{[^{}=]+="[^{}]*\}(?:\s+!.*)?)$')
_OBO_ESCAPES = {"n": " ", "t": " ", "W": " "}
_GENE_INFO_HEAD = re.compile(r'\s*(?:"?#?tax_id"?\t"?GeneID|#Format: tax_id|\d+\t\d+(?:\t.*){12})')
_GENE_INFO_COLUMNS = 14
_MESH_RECORDS = {
    "DescriptorRecord": ("DescriptorUI", "DescriptorName/String"),
    "SupplementalRecord": ("SupplementalRecordUI", "SupplementalRecordName/String"),
}


def load_vocabulary(paths: Sequence[PathName]) -> Index:
    """Returns one index of the concepts of all the files.

    # Parameters

    paths : each is OBO, MeSH's XML, NCBI's `gene_info`, or a table of `identifier` and `name`.
    """
    readers = [_choose_reader(path) for path in paths]
    cached = _find_cache_file(paths)
    if cached and zipfile.is_zipfile(cached):
        return Index(cached.read_bytes())
    if cached:
        logger.info("Indexing %s, once, in %s", " and ".join(map(str, paths)), cached.parent)
    concepts = _read_all(readers, paths)
    if _read_gene_info in readers:  # Genes whose names are nearly alike are different genes.
        index = build_index(concepts, optional=AROUND_GENES)
    else:
        index = build_index(concepts, THRESHOLD)
    if cached:
        try:
            with atomic_write(cached, binary=True) as file:
                file.write(index.data)
        except (InputError, OSError) as error:
            logger.warning(
                "The index is not kept: %s. %s names another folder.", error, CACHE_VARIABLE
            )
    return index


def _find_cache_file(paths: Sequence[PathName]) -> Path | None:
    """Names the index by the content of its files; `None` if they are small."""
    if sum(Path(path).stat().st_size for path in paths) < _LEAST_CACHED_BYTES:
        return None
    total = hashlib.sha256(repr((FORMAT_VERSION, THRESHOLD, AROUND_GENES)).encode())
    for path in paths:
        with Path(path).open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    folder = os.environ.get(CACHE_VARIABLE) or user_cache_path("nested_structs")
    return Path(folder, "vocabularies", f"{total.hexdigest()[:32]}.npz")


Reader = Callable[[PathName], Iterator[Concept]]


def _choose_reader(path: PathName) -> Reader:
    place = Location(str(path))
    if path == "-" or is_stream(path):
        raise InputError("a vocabulary must be a file, not a pipe", place)
    with open_text(path) as file:
        source = Source(file, Path(path))
    if source.suffix == ".zip":
        raise InputError("is a zip file; unpack it, and name the vocabulary that it holds", place)
    if root := root_tag(source):
        if root.removesuffix("Set") not in _MESH_RECORDS:
            raise InputError(
                f"is XML of <{root}>, and of XML only MeSH's descriptors and supplementary records "
                "are read; for an ontology, give its .obo file",
                place,
            )
        return _read_mesh
    if _OBO_HEAD.search(source.head):
        return _read_obo
    return _read_gene_info if _GENE_INFO_HEAD.match(source.head) else _read_table


def _read_all(readers: Sequence[Reader], paths: Sequence[PathName]) -> Iterator[Concept]:
    names = 0
    for read, path in zip(readers, paths, strict=True):
        before = names
        for concept in read(path):
            names += max(1, len(concept.synonyms))
            if names > MAX_NAMES:
                raise InputError(
                    f"the vocabulary has more than the limit of {MAX_NAMES:,} names; "
                    "give the part that you need, such as the gene_info of one species",
                    Location(str(path)),
                )
            if len(concept.identifier) > MAX_IDENTIFIER:
                message = f"the identifier {concept.identifier[:40]!r}... is longer than the limit"
                raise InputError(f"{message} of {MAX_IDENTIFIER} characters", Location(str(path)))
            yield concept
        if names == before:
            raise InputError("holds no concept", Location(str(path)))


def _read_table(path: PathName) -> Iterator[Concept]:
    for (identifier, name), location in read_rows(path, ["identifier", "name"]):
        if not identifier or not name or not identifier.isprintable():
            raise InputError("each row needs an identifier, on one line, and a name", location)
        yield Concept(identifier, name, (name,))


def _read_obo(path: PathName) -> Iterator[Concept]:
    for tags, location in _read_obo_terms(path):
        values = {
            tag: _unescape(_OBO_TRAILER.sub("", value))
            for tag, value, _ in tags
            if tag in ("id", "name", "is_obsolete")
        }
        if not values.get("id"):
            raise InputError("this [Term] has no id", location)
        if values.get("is_obsolete") == "true" or not values.get("name"):
            continue
        synonyms: dict[int, list[str]] = {EXACT: [], RELATED: []}
        for tag, value, place in tags:
            if tag.endswith("synonym"):
                if not (synonym := _OBO_SYNONYM.match(value)):
                    raise InputError(
                        'a synonym must stand in quotes: synonym: "name" EXACT []', place
                    )
                scope = tag.removesuffix("synonym").rstrip("_").upper() or synonym[2]
                if scope != "BROAD":  # It names more than this concept.
                    synonyms[EXACT if scope == "EXACT" else RELATED].append(_unescape(synonym[1]))
        yield Concept(values["id"], values["name"], synonyms[EXACT])
        if synonyms[RELATED]:
            yield Concept(values["id"], values["name"], synonyms[RELATED], weight=RELATED)


def _read_obo_terms(path: PathName) -> Iterator[tuple[list[tuple[str, str, Location]], Location]]:
    """Yields the tags and values of each `[Term]`, and its place."""
    tags: list[tuple[str, str, Location]] = []
    start = None
    with open_text(path) as file:
        for line, location in file.lines():
            line = line.strip()
            if line.startswith("["):
                if start:
                    yield tags, start
                tags, start = [], location if line.startswith("[Term]") else None
            elif start:
                tag, _, value = line.partition(":")
                tags.append((tag.rstrip(), value.lstrip(), location))
    if start:
        yield tags, start


def _unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _OBO_ESCAPES.get(escape[1], escape[1]), value)


def _read_mesh(path: PathName) -> Iterator[Concept]:
    with open_text(path) as file:
        source = Source(file, Path(path))
        for record in read_elements(source, *_MESH_RECORDS):
            key, name = (record.findtext(tag, "").strip() for tag in _MESH_RECORDS[record.tag])
            if not key.isalnum() or not name:
                message = f"this {record.tag} lacks its identifier or its name"
                raise InputError(message, location_of(record, source))
            for concept in record.findall("ConceptList/Concept") or [record]:
                terms = [term.text or "" for term in concept.iterfind("TermList/Term/String")]
                weight = RELATED if concept.get("PreferredConceptYN") == "N" else EXACT
                yield Concept(f"MESH:{key}", name, terms, weight=weight)


def _read_gene_info(path: PathName) -> Iterator[Concept]:
    with open_text(path) as file:
        for line, location in file.lines():
            cells = [cell.strip('" ') for cell in line.split("\t")]
            if not any(cells) or cells[0].startswith(("#", "tax_id")):
                continue
            if (
                len(cells) < _GENE_INFO_COLUMNS
                or not (cells[0] + cells[1]).isdecimal()
                or "" in cells[:3]
            ):
                raise InputError(
                    f"a line of gene_info has at least {_GENE_INFO_COLUMNS} columns with tabs "
                    "between them, and begins with two numbers and a symbol",
                    location,
                )
            taxon, key, symbol, locus, aliases, _, _, _, title, _, official, full, _, others, *_ = (
                cells
            )
            if symbol != "NEWENTRY":  # It stands for any gene that the file lacks.
                names = [locus, title, official, full, *aliases.split("|")]
                gene = Concept(f"NCBIGene:{key}", symbol, names, int(taxon))
                yield gene
                yield gene._replace(synonyms=others.split("|"), weight=RELATED)
