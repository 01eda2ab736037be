"""GENIA 3.02: its sentences in file order, split as in the nested NER literature."""

import shutil
import tarfile
import zlib
from dataclasses import replace
from functools import partial
from gzip import BadGzipFile
from itertools import groupby
from pathlib import Path

from nested_structs.corpora.download import Host
from nested_structs.corpora.recipe import Corpus, Request, Splits, read_file
from nested_structs.corpora.sentences import join_sentences
from nested_structs.errors import InputError, Location
from nested_structs.formats import Format
from nested_structs.formats.entities.genia import read_genia
from nested_structs.structures import Document

HOST = Host(
    "https://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term",
    "If you have a copy of the archive, give it with --from.",
)
ARCHIVE = "GENIAcorpus3.02.tgz"
CHECKSUM = "85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c"
XML = "GENIAcorpus3.02.xml"
SENTENCES = {"train": 15_023, "dev": 1_669, "test": 1_854}


def prepare(request: Request) -> Splits:
    xml = _find_xml(request.source or HOST.fetch(ARCHIVE, CHECKSUM, request.scratch), request)
    name = XML if xml.parent == request.scratch else None
    read = partial(read_genia, raw_text=request.raw_text, coordinations=request.coordinations)
    sentences = list(read_file(xml, Format(name="genia", read=read), name))
    if len(sentences) != sum(SENTENCES.values()):
        raise InputError(
            f"GENIA 3.02 has {sum(SENTENCES.values()):,} sentences, and this has "
            f"{len(sentences):,}; to read a part of it, use `nested-structs convert`",
            Location(str(request.source or xml)),
        )
    splits = {}
    for name, size in SENTENCES.items():
        splits[name] = [_make_record(sentence, request.raw_text) for sentence in sentences[:size]]
        del sentences[:size]
    for name in ("dev", "test") if request.raw_text else ():
        articles = groupby(splits[name], key=lambda sentence: sentence.doc_id)
        splits[f"{name}_abstracts"] = [join_sentences(list(article)) for _, article in articles]
    return splits


def _make_record(sentence: Document, raw_text: bool) -> Document:
    if raw_text:
        return replace(sentence, sentences=[(0, len(sentence.tokens))])
    return replace(sentence, text=None, offsets=None)


def _find_xml(path: Path, request: Request) -> Path:
    """Returns the corpus file, given itself, its archive, or a folder that holds one of them."""
    if path.is_dir():
        found = [*sorted(path.rglob(XML)), *sorted(path.rglob(ARCHIVE))]
        if not found:
            raise InputError(f"holds neither {ARCHIVE} nor {XML}", Location(str(path)))
        path = found[0]
    try:
        return _unpack(path, request.scratch / XML) if tarfile.is_tarfile(path) else path
    except (tarfile.TarError, EOFError, zlib.error, BadGzipFile) as error:
        message = f"the archive is truncated or damaged ({error}); fetch it again"
        raise InputError(message, Location(str(path))) from None


def _unpack(path: Path, target: Path) -> Path:
    with tarfile.open(path) as archive:
        for member in archive:
            if Path(member.name).name == XML and (content := archive.extractfile(member)):
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
                return target
    raise InputError(f"the archive does not hold {XML}", Location(str(path)))


CORPUS = Corpus(
    prepare,
    title="the GENIA corpus",
    help=f"biomedical abstracts; downloaded, or --from {ARCHIVE}",
    pos="advised",
    has_raw_text=True,
    has_coordinations=True,
    from_file=True,
)
