"""NeCTIS and NeCTIS-OOD: Sanskrit sentences in SLP1, with their context and fine labels."""

import logging
from dataclasses import replace
from pathlib import Path

from nested_structs.corpora.download import Host, make_github_url
from nested_structs.corpora.recipe import Corpus, Request, Splits, read_file
from nested_structs.errors import InputError, Location
from nested_structs.structures import Document
from nested_structs.structures.brackets import write_brackets
from nested_structs.structures.compounds import join_with_hyphens
from nested_structs.text.sanskrit.joining import join, print_members

logger = logging.getLogger(__name__)

FOLDER = "Datasets/With Context CSV files"
HOST = Host(
    make_github_url("yaswanth-iitkgp/DepNeCTI", "df619550191526197f89039f709cf0b6318a3a72", FOLDER),
    "If you have a copy of the authors' files, give its folder with --from.",
)
FILES = {"train": "train.csv", "dev": "dev.csv", "test": "test.csv", "ood": "outofDomain.csv"}
CHECKSUMS = {
    "train": "184e344af440cf43dd9387fd315b57c536e9bef6",  # A git blob id.
    "dev": "5c70563f51bab0bb9b2b4630dd439d50ca057fd4d52c8341e6405b61aad15946",
    "test": "ca47f7e3327912dd697fe4206ba988b6c66f8f1ab2ff517cfa7e991f7f423209",
    "ood": "f06fa4e31882485dd934a6f06f50e1bc4850bd2366cb624c666ecb8bfe62cf3c",
}


def prepare(request: Request) -> Splits:
    if request.source is None:
        paths = {s: HOST.fetch(FILES[s], CHECKSUMS[s], request.scratch) for s in FILES}
    else:
        paths = _find_files(request.source)
    splits = {split: _read(path) for split, path in paths.items()}
    if request.raw_text:
        return {split: map(_add_printed_text, sentences) for split, sentences in splits.items()}
    return splits


def _read(path: Path) -> list[Document]:
    return [
        replace(sentence, script="slp1", extra={"parse": write_brackets(sentence)})
        for sentence in read_file(path, "necti-csv" if path.suffix == ".csv" else "brackets")
    ]


def _add_printed_text(sentence: Document) -> Document:
    """Returns the sentence with a text that the rules of sandhi have made of its words."""
    marked = join_with_hyphens(sentence.tokens, sentence)
    text, offsets = join(print_members(marked))
    return replace(sentence, text=text, segmented=marked, offsets=offsets)


def _find_files(source: Path) -> dict[str, Path]:
    folders = (source, source / FOLDER, source / Path(FOLDER).name)
    paths = {}
    for split, name in FILES.items():
        files = [folder / file for folder in folders for file in (f"{split}.txt", name)]
        if path := next((file for file in files if file.is_file()), None):
            paths[split] = path
    if not paths:
        raise InputError(
            f"holds neither the authors' {', '.join(FILES.values())}, nor bracket text in "
            f"{', '.join(f'{split}.txt' for split in FILES)}",
            Location(str(source)),
        )
    for split in (split for split in FILES if split not in paths):
        logger.warning(
            f"{split}.jsonl is not written: {source} has no {FILES[split]} or {split}.txt"
        )
    return paths


CORPUS = Corpus(
    prepare,
    title="the NeCTIS corpus",
    help="Sanskrit compounds; downloaded, or --from a folder of CSV or .txt files",
    has_raw_text=True,
)
