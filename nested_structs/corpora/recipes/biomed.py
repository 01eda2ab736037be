"""Ten corpora of PubMed text as one, with six types. Most of them mark only some of the six."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nested_structs.corpora.download import Host, on_github
from nested_structs.corpora.recipe import Corpus, Request, Splits, read_file
from nested_structs.corpora.recipes import biomed_names
from nested_structs.corpora.sentences import sentences
from nested_structs.errors import InputError, Location
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

HOST = Host(
    on_github("ncbi/AIONER", "b8fa941dc8f49e1c99756832da0c61e9c58dcef8", "data/pubtator"),
    "If you have AIONER's PubTator files, give their folder with --from.",
)
CHECKSUM = "4710b2753e10416c8933da1386fd93dbc530b9cc0242d22ea40640b0b4ae58f5"
TYPES = ("CellLine", "Chemical", "Disease", "Gene", "Species", "Variant")


class Part(NamedTuple):
    """A file, and our type for each of its labels that we keep. It is complete for those types."""

    name: str
    types: Mapping[str, str]
    is_sparse: bool = False
    """Whether it is full text, most of whose sentences have no mention."""


def _same(*types: str) -> dict[str, str]:
    return {each: each for each in types}


_GENES = dict.fromkeys(["Gene", "FamilyName"], "Gene")
_DISEASES = ["SpecificDisease", "DiseaseClass", "Modifier", "CompositeMention"]
_VARIANTS = ["DNAMutation", "ProteinMutation", "OtherMutation", "DNAAllele", "ProteinAllele"]

BIORED = Part("BioRED_TrainDev", _same(*TYPES))
BIORED_TEST = BIORED._replace(name="BioRED_Test")
BC5CDR = Part("BC5CDR_TrainDev", _same("Chemical", "Disease"))
BC5CDR_TEST = BC5CDR._replace(name="BC5CDR_Test")
# Where two corpora mark one abstract for one type, the earlier is followed.
TRAINING = (
    BIORED,
    BC5CDR,
    Part("NCBIdisease_TrainDev", dict.fromkeys(_DISEASES, "Disease")),
    Part("NLMgene_Train", _GENES),
    Part("GNormPlus_Train", _GENES),
    Part("NLMchem_Test", _same("Chemical")),
    Part("tmVar3_Train", dict.fromkeys([*_VARIANTS, "SNP", "AcidChange"], "Variant")),
    Part("SPECIES_Train", _same("Species")),
    Part("Linnaeus_Train", _same("Species"), is_sparse=True),
    Part("BioID_Train_revision", _same("CellLine"), is_sparse=True),
)
PARTS = (*TRAINING, BIORED_TEST, BC5CDR_TEST)
EMPTY_SENTENCE_STEP = 15
"""Of a sparse corpus's sentences without a mention, one in so many is kept."""
CAPITALS_STEP = 30
"""One training record in so many is also given in capitals, whose case no rule wholly restores."""


def prepare(request: Request) -> Splits:
    paths = _paths(request)
    read = {part.name: list(_read(part, paths[part.name])) for part in PARTS}
    tests = {"biored_test": read[BIORED_TEST.name], "bc5cdr_test": read[BC5CDR_TEST.name]}
    devs = {"biored_dev": read[BIORED.name][::5], "bc5cdr_dev": read[BC5CDR.name][::10]}
    test = _distinct(chain(*tests.values()), set())
    dev = _distinct(chain(*devs.values()), {each.doc_id for each in test})
    held_out = {each.doc_id for each in dev + test}

    train: dict[tuple[str | None, str | None], Document] = {}
    for part in TRAINING:
        documents = [each for each in read[part.name] if each.doc_id not in held_out]
        for document in _thinned(documents) if part.is_sparse else documents:
            key = document.doc_id, document.text
            train[key] = _merged(train[key], document) if key in train else document
    shouted = map(_in_capitals, list(train.values())[::CAPITALS_STEP])
    splits = {"train": chain(train.values(), shouted), "dev": dev, "test": test}
    return {**splits, **_unremarked({**devs, **tests}), **biomed_names.splits()}


def _paths(request: Request) -> dict[str, Path]:
    names = [f"{part.name}.PubTator" for part in PARTS]
    if request.source is None:
        return {path.stem: path for path in HOST.fetch_all(names, CHECKSUM, request.scratch)}
    found = {path.name: path for path in sorted(request.source.rglob("*.PubTator"))}
    if missing := [name for name in names if name not in found]:
        message = f"lacks {', '.join(missing)}; give the folder data/pubtator of AIONER"
        raise InputError(message, Location(str(request.source)))
    return {found[name].stem: found[name] for name in names}


def _read(part: Part, path: Path) -> Iterator[Document]:
    for document in read_file(path, "pubtator"):
        mentions = [
            Mention([document.characters(span.start, span.end)], part.types[span.type])
            for span in document.entities or ()
            if span.type in part.types
        ]
        yield _record(document, mentions, part.types.values())


def _record(source: Document, mentions: list[Mention], types: Iterable[str]) -> Document:
    """The source's text and notices, with other mentions."""
    document = text_document(source.text or "", source.location, doc_id=source.doc_id)
    set_character_mentions(document, mentions)
    return replace(document, complete_for=sorted(set(types)), notices=source.notices)


def _distinct(documents: Iterable[Document], excluded: set[str | None]) -> list[Document]:
    """The first record of each abstract that is not excluded."""
    firsts: dict[str | None, Document] = {}
    for document in documents:
        if document.doc_id not in excluded:
            firsts.setdefault(document.doc_id, document)
    return list(firsts.values())


def _unremarked(splits: Mapping[str, list[Document]]) -> Splits:
    """Copies without the notices, which dev and test already give."""
    return {name: [replace(each, notices=[]) for each in split] for name, split in splits.items()}


def _thinned(documents: Iterable[Document]) -> Iterator[Document]:
    parts = ((whole, sentence) for whole in documents for sentence in sentences(whole))
    for number, (whole, sentence) in enumerate(parts):
        if sentence.entities or number % EMPTY_SENTENCE_STEP == 0:
            yield replace(sentence, given_tokens=False, complete_for=whole.complete_for)


def _in_capitals(document: Document) -> Document:
    """Only ASCII letters change, so that the offsets hold."""
    text = (document.text or "").encode().upper().decode()
    tokens = [text[start:end] for start, end in document.offsets or ()]
    return replace(document, text=text, tokens=tokens, notices=[])


def _merged(first: Document, second: Document) -> Document:
    """One text's mentions from two corpora. The second adds new types, in new places."""
    known = first.complete_for or []
    places = {first.characters(span.start, span.end): span for span in first.entities or ()}
    added: dict[tuple[int, int], Span] = {
        second.characters(span.start, span.end): span
        for span in second.entities or ()
        if span.type not in known
    }
    mentions = [Mention([place], span.type) for place, span in sorted((added | places).items())]
    return _record(first, mentions, [*known, *(second.complete_for or ())])


CORPUS = Corpus(
    prepare,
    title="the biomedical corpora",
    help="BioRED, BC5CDR and eight more; downloaded, or --from AIONER's PubTator files",
)
