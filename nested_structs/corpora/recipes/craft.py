"""CRAFT: 97 full articles in the official 60/7/30 split, with the concepts of eight ontologies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nested_structs.corpora.download import Host, make_github_url
from nested_structs.corpora.recipe import SPLITS, Corpus, Request, Splits, read_file
from nested_structs.errors import InputError, Location
from nested_structs.files import read_text
from nested_structs.structures import Document
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

HOST = Host(
    make_github_url("UCDenver-ccp/CRAFT", "2abe82b8bb8089448b84937d5f61d8c218011322", ""),
    "If you have a copy of CRAFT's repository, give it with --from.",
)
ONTOLOGIES = ("CHEBI", "CL", "GO_BP", "GO_CC", "NCBITaxon", "PR", "SO", "UBERON")
LISTS = {split: f"articles/ids/craft-ids-{split}.txt" for split in SPLITS}
# Of the three lists, joined; and of each split's files, in the order of `list_files`.
LISTS_CHECKSUM = "fff3a20cedd26987fa891c731d20b18c08116e1d070d136a9357b8d88a4ce45d"
CHECKSUMS = {
    "train": "436f9210b6ada329b07872bca07eb14ebb46d22ae7c30781189a5f461e3d7bc1",
    "dev": "52c01e7a75999a4acef7496b1a490ca698e8cd188f548c7cca784584ac045e20",
    "test": "400e15ccecd361e0328f84b60d9619629bca0dc5c9b9cd6c134cf2937f9a66a5",
}


def prepare(request: Request) -> Splits:
    folder = _find_root(request.source) if request.source else _download(request.scratch)
    articles = {split: read_list(folder, split) for split in SPLITS}
    wanted = (name for pmids in articles.values() for name in list_files(pmids))
    if missing := [name for name in wanted if not (folder / name).is_file()]:
        message = f"lacks {len(missing):,} of CRAFT's files, such as {missing[0]}"
        raise InputError(message, Location(str(folder)))
    return {split: _read_articles(folder, pmids) for split, pmids in articles.items()}


def list_files(pmids: Sequence[str]) -> list[str]:
    """Returns the texts and the annotations of some articles, as paths in the repository."""
    texts = [f"articles/txt/{pmid}.txt" for pmid in pmids]
    return texts + [name_annotations(pmid, name) for pmid in pmids for name in ONTOLOGIES]


def name_annotations(pmid: str, ontology: str) -> str:
    """Returns the path in the repository of an article's Knowtator file for one ontology."""
    return f"concept-annotation/{ontology}/{ontology}/knowtator/{pmid}.txt.knowtator.xml"


def read_list(folder: Path, split: str) -> list[str]:
    """Returns the PubMed identifiers of a split's articles."""
    return read_text(folder / LISTS[split]).split()


def _download(folder: Path) -> Path:
    HOST.fetch_all(list(LISTS.values()), LISTS_CHECKSUM, folder)
    for split, checksum in CHECKSUMS.items():
        HOST.fetch_all(list_files(read_list(folder, split)), checksum, folder)
    return folder


def _find_root(source: Path) -> Path:
    """Returns CRAFT's folder, given itself or the one into which it was unpacked."""
    for folder in (source, *sorted(source.iterdir())):
        if all((folder / name).is_file() for name in LISTS.values()):
            return folder
    message = f"holds no {LISTS['train']}; give the folder of CRAFT 4 or later"
    raise InputError(message, Location(str(source)))


def _read_articles(folder: Path, pmids: Sequence[str]) -> Iterator[Document]:
    """Yields a record for each article. A mention's type is its ontology."""
    for pmid in pmids:
        mentions, notices = [], []
        for ontology in ONTOLOGIES:
            [layer] = read_file(folder / name_annotations(pmid, ontology), "knowtator")
            notices += layer.notices
            for span in layer.mentions:
                mention = Mention.from_span(span, layer.character_pieces(span))
                mentions.append(replace(mention, type=ontology, extra={}))
        mentions.sort(key=lambda mention: (mention.pieces[0][0], -mention.pieces[-1][1]))
        article = set_character_mentions(text_document(layer.get_text(), doc_id=pmid), mentions)
        yield replace(article, notices=notices)  # Its own are the layers', found again.


CORPUS = Corpus(
    prepare,
    title="the CRAFT corpus",
    help="full biomedical articles; downloaded, or --from CRAFT's folder",
)
