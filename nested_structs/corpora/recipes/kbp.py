"""KBP 2017 from a user's releases and split lists: the papers' 866/20/167 lists are not public."""

import logging
from pathlib import Path

from nested_structs.corpora.recipe import Corpus, Request, Splits, choose_listed
from nested_structs.corpora.sentences import sentences
from nested_structs.errors import InputError, Location
from nested_structs.files import open_text
from nested_structs.formats import Source
from nested_structs.formats.entities import kbp
from nested_structs.formats.entities.ldc_markup import Quotation

logger = logging.getLogger(__name__)

RELEASES = "LDC2019T02, LDC2019T12 and LDC2019T19"


def prepare(request: Request) -> Splits:
    assert request.source is not None
    if request.lists is None:
        raise InputError(
            "the 866/20/167 split of KBP 2017 has no public list: give --splits a folder with "
            "train.txt, dev.txt and test.txt, each with the name of a document on each line"
        )
    mentions = _read_tables(request.source)
    sources = kbp.find_sources([request.source])
    names = choose_listed(request.lists, {name: name for name in sources}, request.source)
    if bare := [name for split in names.values() for name in split if name not in mentions]:
        logger.warning(f"{len(bare):,} listed document(s) are in no table, such as {bare[0]}")
    return {
        split: [
            sentence
            for name in names[split]
            for sentence in sentences(kbp.read_source(name, sources[name], mentions.get(name, [])))
        ]
        for split in names
    }


def _read_tables(folder: Path) -> dict[str, list[Quotation]]:
    """Each document's mentions, from every table of mentions under `folder`."""
    mentions: dict[str, list[Quotation]] = {}
    for path in sorted([*folder.rglob("[!.]*.tab"), *folder.rglob("[!.]*.tsv")]):
        with open_text(path) as file:
            if kbp.is_table(source := Source(file, path)):
                for name, quotations in kbp.read_table(source).items():
                    mentions.setdefault(name, []).extend(quotations)
    if not mentions:
        message = "holds no .tab or .tsv table of entity mentions; give the unpacked releases"
        raise InputError(message, Location(str(folder)))
    return mentions


CORPUS = Corpus(
    prepare,
    title="KBP 2017",
    help=f"--from a folder with {RELEASES}, and --splits",
    ldc=RELEASES,
    lists="required",
    pos="default",
)
