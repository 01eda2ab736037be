"""LitBank's entities: 100 works of English fiction, in the authors' 80/10/10 split."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from nested_structs.corpora.download import Host, make_github_url
from nested_structs.corpora.recipe import (
    Corpus,
    Request,
    Splits,
    choose_listed,
    find_list_file,
    read_file,
    read_lists,
    to_document_name,
)
from nested_structs.corpora.sentences import sentences
from nested_structs.errors import InputError, Location
from nested_structs.structures import Document

BOOKS = Host(
    make_github_url("dbamman/litbank", "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8", "entities/tsv"),
    "If you have a copy of LitBank, give it with --from.",
)
# Of each split's books, joined in the order of its list.
BOOK_CHECKSUMS = {
    "train": "45dbf797644d45b427529d46bbbced6233be0e6833f29f4872bf8224b83f3b3d",
    "dev": "64510db03b8b91711bb259184fa3a8986adc7d46497ece7f4f24e1df8fff785e",
    "test": "72f719b10cfaa190482a991bb352773d7f54d58687207d6e892c74b5694c9775",
}
LISTS = Host(
    make_github_url(
        "dbamman/NAACL2019-literary-entities",
        "165c26fc9224523f04f0351a5d1fd49acc90c479",
        "data/litbank",
    ),
    "If you have train.ids, dev.ids and test.ids, give their folder with --splits.",
)
LIST_CHECKSUMS = {
    "train": "9988ec9a342babfba11af4fba799f49bff23e2c83b6fed5cb113394b06d883fc",
    "dev": "d7bf2ed3ca46c63a34af2915df3dd29665867fc4838b3c32bc30e55d01e40405",
    "test": "141500c581b134598bc23e6cb1cddfe2068629b7dc576283a33f292416c096d0",
}


def prepare(request: Request) -> Splits:
    if request.source is None:
        folder, lists = request.scratch, request.scratch
        for split, names in read_lists(_fetch_lists(lists)).items():
            BOOKS.fetch_all([f"{name}.tsv" for name in names], BOOK_CHECKSUMS[split], folder)
        books = _find_books(folder)
    else:
        folder, books = request.source, _find_books(request.source)
        lists = request.lists or _find_nearby_lists(folder) or _fetch_lists(request.scratch)
    return {
        split: [sentence for path in paths for sentence in _read(path)]
        for split, paths in choose_listed(request.lists or lists, books, folder).items()
    }


def _fetch_lists(folder: Path) -> Path:
    for split, checksum in LIST_CHECKSUMS.items():
        LISTS.fetch(f"{split}.ids", checksum, folder)
    return folder


def _find_nearby_lists(folder: Path) -> Path | None:
    places = (folder, folder / "splits", folder.resolve().parent / "splits")
    return next((place for place in places if find_list_file(place, "train")), None)


def _find_books(folder: Path) -> dict[str, Path]:
    """Returns the TSV files, or else the brat ones. Other layers have files of the same names."""
    layer = folder / "entities" if (folder / "entities").is_dir() else folder
    paths = sorted(layer.rglob("*.tsv")) or sorted(layer.rglob("*.ann"))
    if not paths:
        message = "holds no .tsv or .ann file; give LitBank's folder"
        raise InputError(message, Location(str(folder)))
    return {to_document_name(path.name): path for path in paths}


def _read(path: Path) -> Iterator[Document]:
    if path.suffix == ".tsv":
        for sentence in read_file(path, "conll"):
            yield replace(sentence, doc_id=path.stem)
    else:
        for book in read_file(path, "brat"):
            yield from sentences(replace(book, given_tokens=True), _find_line_ranges(book))


def _find_line_ranges(book: Document) -> Iterator[tuple[int, int]]:
    """Returns the token ranges of a text with a sentence a line. No mention is split."""
    assert book.text is not None and book.offsets is not None
    inside = {token for span in book.mentions for token in range(span.start + 1, span.end)}
    gaps = (book.text[before[1] : after[0]] for before, after in pairwise(book.offsets))
    starts = [token for token, gap in enumerate(gaps, 1) if "\n" in gap and token not in inside]
    return pairwise([0, *starts, len(book.tokens)])


CORPUS = Corpus(
    prepare,
    title="the LitBank corpus",
    help="English fiction; downloaded, or --from LitBank's folder",
    lists="optional",
    pos="optional",
)
