"""ACE 2004 and 2005 from a user's release, in the splits of Lu and Roth (2015)."""

import filecmp
from functools import partial
from pathlib import Path

from nested_structs.corpora.download import Host, make_github_url
from nested_structs.corpora.recipe import (
    Corpus,
    Request,
    Splits,
    choose_listed,
    read_file,
    to_document_name,
)
from nested_structs.corpora.sentences import sentences
from nested_structs.errors import InputError, Location
from nested_structs.formats.entities.ace import ANNOTATIONS, PASSES

LISTS = {
    release: Host(
        make_github_url(
            "yhcc/CNN_Nested_NER",
            "d1c9fae196e2d7692f3d5afd86694dd933b08d71",
            f"preprocess/splits/{release}",
        ),
        "If you have train.txt, dev.txt and test.txt, give their folder with --splits.",
    )
    for release in ("ace2004", "ace2005")
}
CHECKSUMS = {
    "ace2004": {
        "train.txt": "bee10a9a5b1faaaa414ca05ff45e77e34d481a36ba878886aef1c4edb464655d",
        "dev.txt": "0b29eb31da4ae70efcceeb0d6a94f78c314f5a2aad475c84435728db236f1fa6",
        "test.txt": "4216e2ee3ef4f1f8c65923358a8cdc48ab3bd68b9500b3bb334bb63018adf394",
    },
    "ace2005": {
        "train.txt": "fbc84e4aed1c5f961879ecce2af4a694197297b480569932f50a514ab8b53afb",
        "dev.txt": "ab0dcbed8b47ae1169e053df42cfefb9fa937fe63b485e66e80a2c0a98c3b4a9",
        "test.txt": "94c5b87efc488a0d8260115387d898bf9b468daa69476d6dd8c8e96de5c59ec6",
    },
}
_OTHER_LANGUAGES = {"arabic", "chinese"}


def prepare(release: str, request: Request) -> Splits:
    assert request.source is not None
    documents = _find_documents(request.source)
    if request.lists is None:
        for name, checksum in CHECKSUMS[release].items():
            LISTS[release].fetch(name, checksum, request.scratch)
    chosen = choose_listed(request.lists or request.scratch, documents, request.source)
    return {
        split: [
            sentence
            for path in paths
            for text in read_file(path, "ace")
            for sentence in sentences(text)
        ]
        for split, paths in chosen.items()
    }


def _find_documents(release: Path) -> dict[str, Path]:
    """Returns the last annotation pass of each English document."""
    documents: dict[str, Path] = {}
    for path in sorted(
        release.rglob(f"[!.]*{ANNOTATIONS}"), key=lambda path: (_rank_pass(path), path)
    ):
        if _OTHER_LANGUAGES.isdisjoint(part.lower() for part in path.relative_to(release).parts):
            chosen = documents.setdefault(to_document_name(path.name), path)
            if (
                chosen != path
                and _rank_pass(chosen) == _rank_pass(path)
                and not filecmp.cmp(chosen, path)
            ):
                message = f"is another version of {chosen}; give a folder that holds only one"
                raise InputError(message, Location(str(path)))
    if not documents:
        message = f"holds no English {ANNOTATIONS} file; give the folder of the unpacked release"
        raise InputError(message, Location(str(release)))
    return documents


def _rank_pass(path: Path) -> int:
    return PASSES.index(path.parent.name) if path.parent.name in PASSES else len(PASSES)


def _describe_corpus(year: int, ldc: str) -> Corpus:
    return Corpus(
        partial(prepare, f"ace{year}"),
        title=f"ACE {year}",
        help=f"--from your release of {ldc}",
        ldc=ldc,
        lists="optional",
        pos="default",
    )


ACE_2004 = _describe_corpus(2004, "LDC2005T09")
ACE_2005 = _describe_corpus(2005, "LDC2006T06")
