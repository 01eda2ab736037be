"""Ten corpora of PubMed text as one, with six types. Most of them mark only some of the six."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nested_structs.corpora.download import Host, make_github_url
from nested_structs.corpora.recipe import Corpus, Request, Splits, read_file
from nested_structs.corpora.recipes import biomed_augmentation, biomed_vocabularies
from nested_structs.corpora.sentences import sentences
from nested_structs.errors import InputError, Location
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

logger = logging.getLogger(__name__)

HOST = Host(
    make_github_url("ncbi/AIONER", "b8fa941dc8f49e1c99756832da0c61e9c58dcef8", "data/pubtator"),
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


def _keep_types(*types: str) -> dict[str, str]:
    return {name: name for name in types}


_GENES = dict.fromkeys(["Gene", "FamilyName"], "Gene")
_DISEASES = ["SpecificDisease", "DiseaseClass", "Modifier", "CompositeMention"]
_VARIANTS = ["DNAMutation", "ProteinMutation", "OtherMutation", "DNAAllele", "ProteinAllele"]

BIORED = Part("BioRED_TrainDev", _keep_types(*TYPES))
BIORED_TEST = BIORED._replace(name="BioRED_Test")
BC5CDR = Part("BC5CDR_TrainDev", _keep_types("Chemical", "Disease"))
BC5CDR_TEST = BC5CDR._replace(name="BC5CDR_Test")
SPECIES = Part("SPECIES_Train", _keep_types("Species"))
# Where two corpora mark one abstract for one type, the earlier is followed.
TRAINING = (
    BIORED,
    BC5CDR,
    Part("NCBIdisease_TrainDev", dict.fromkeys(_DISEASES, "Disease")),
    Part("NLMgene_Train", _GENES),
    Part("GNormPlus_Train", _GENES),
    Part("NLMchem_Test", _keep_types("Chemical")),
    Part("tmVar3_Train", dict.fromkeys([*_VARIANTS, "SNP", "AcidChange"], "Variant")),
    SPECIES,
    Part("Linnaeus_Train", _keep_types("Species"), is_sparse=True),
    Part("BioID_Train_revision", _keep_types("CellLine"), is_sparse=True),
)
PARTS = (*TRAINING, BIORED_TEST, BC5CDR_TEST)
EMPTY_SENTENCE_STEP = 15
"""Of a sparse corpus's sentences with no mention or proper name, one in so many is kept."""
CAPITALS_STEP = 30
"""One training record in so many is also given in capitals, whose case no rule wholly restores."""


def prepare(request: Request) -> Splits:
    paths = _find_paths(request)
    read = {part.name: list(_read(part, paths[part.name])) for part in PARTS}
    tests = {"biored_test": read[BIORED_TEST.name], "bc5cdr_test": read[BC5CDR_TEST.name]}
    devs = {"biored_dev": read[BIORED.name][::5], "bc5cdr_dev": read[BC5CDR.name][::10]}
    test = _deduplicate(chain(*tests.values()), set())
    dev = _deduplicate(chain(*devs.values()), {record.doc_id for record in test})
    species_dev = read[SPECIES.name][::10]
    held_out = {record.doc_id for record in dev + test + species_dev}

    train: dict[tuple[str | None, str | None], Document] = {}
    for part in TRAINING:
        documents = [record for record in read[part.name] if record.doc_id not in held_out]
        for document in _thin_out(documents) if part.is_sparse else documents:
            key = document.doc_id, document.text
            train[key] = _merge(train[key], document) if key in train else document
    in_capitals = map(_to_upper_case, list(train.values())[::CAPITALS_STEP])
    splits = {"train": [*train.values(), *in_capitals], "dev": dev, "test": test}
    splits |= {"species_dev": species_dev, **_drop_notices(devs | tests)}
    if biomed_vocabularies.are_installed():
        return {**splits, **biomed_augmentation.make_splits(splits["train"])}
    logger.warning(
        "No names.jsonl or augmented.jsonl is written, and lhbn_biomed needs them. Prepare again "
        f"after: {biomed_vocabularies.INSTALL}"
    )
    return splits


def _find_paths(request: Request) -> dict[str, Path]:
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
            _make_mention(document, replace(span, type=part.types[span.type]))
            for span in document.mentions
            if span.type in part.types
        ]
        yield _make_record(document, mentions, part.types.values())


def _make_mention(document: Document, span: Span) -> Mention:
    return Mention.from_span(span, document.character_pieces(span))


def _make_record(source: Document, mentions: list[Mention], types: Iterable[str]) -> Document:
    """Returns the source's text and notices, with other mentions."""
    document = text_document(source.text or "", source.location, doc_id=source.doc_id)
    set_character_mentions(document, mentions)
    return replace(document, complete_for=sorted(set(types)), notices=source.notices)


def _deduplicate(documents: Iterable[Document], excluded: set[str | None]) -> list[Document]:
    """Returns the first record of each abstract that is not excluded."""
    firsts: dict[str | None, Document] = {}
    for document in documents:
        if document.doc_id not in excluded:
            firsts.setdefault(document.doc_id, document)
    return list(firsts.values())


def _drop_notices(splits: Mapping[str, list[Document]]) -> dict[str, list[Document]]:
    """Returns copies without the notices, which dev and test already give."""
    return {
        name: [replace(record, notices=[]) for record in split] for name, split in splits.items()
    }


def _thin_out(documents: Iterable[Document]) -> Iterator[Document]:
    """Yields the sentences that have a mention or a proper name, and a few of the others."""
    parts = ((whole, sentence) for whole in documents for sentence in sentences(whole))
    for number, (whole, sentence) in enumerate(parts):
        has_proper_name = re.search(r"[a-z,] [A-Z][a-z]{3,}\b", sentence.text or "")
        if sentence.mentions or has_proper_name or number % EMPTY_SENTENCE_STEP == 0:
            yield replace(sentence, given_tokens=False, complete_for=whole.complete_for)


def _to_upper_case(document: Document) -> Document:
    """Returns a copy in capitals. Only ASCII letters change, so that the offsets hold."""
    text = (document.text or "").encode().upper().decode()
    tokens = [text[start:end] for start, end in document.offsets or ()]
    return replace(document, text=text, tokens=tokens, notices=[])


def _merge(first: Document, second: Document) -> Document:
    """Merges one text's mentions from two corpora. The second adds new types, in new places."""
    known = first.complete_for or []
    mentions = [_make_mention(first, span) for span in first.mentions]
    taken = {tuple(mention.pieces) for mention in mentions}
    added = (_make_mention(second, span) for span in second.mentions if span.type not in known)
    mentions += [mention for mention in added if tuple(mention.pieces) not in taken]
    mentions.sort(key=lambda mention: tuple(mention.pieces))
    return _make_record(first, mentions, [*known, *(second.complete_for or ())])


CORPUS = Corpus(
    prepare,
    title="the biomedical corpora",
    help="BioRED, BC5CDR and eight more; downloaded, or --from AIONER's PubTator files",
)
