"""`nested-structs prepare`: a benchmark's train, dev and test files, where the configs look."""

import argparse
import logging
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.structures import Document
from nested_structs.text.pos import DEFAULT_PIPELINE, Tagger, load_tagger

logger = logging.getLogger(__name__)

_CORPORA = {
    "genia": "biomedical abstracts; downloaded, or --from GENIAcorpus3.02.tgz",
    "necti": "Sanskrit compounds; downloaded, or --from a folder of CSV or .txt files",
    "litbank": "English fiction; downloaded, or --from LitBank's folder",
    "ace04": "--from your release of LDC2005T09",
    "ace05": "--from your release of LDC2006T06",
    "kbp17": "--from a folder with LDC2019T02, LDC2019T12 and LDC2019T19, and --splits",
}
_LICENSED = ("ace04", "ace05", "kbp17")
_WITHOUT_POS = "To train without them, add `features+: { pos: null }` to the config."


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "prepare",
        help="make a benchmark's train, dev and test files",
        description="Write a benchmark's train.jsonl, dev.jsonl and test.jsonl.",
        epilog="\n".join(["corpora:", *(f"  {name:9}{what}" for name, what in _CORPORA.items())]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("corpus", metavar="CORPUS", type=str.lower, choices=list(_CORPORA))
    parser.add_argument("--from", dest="source", metavar="PATH", type=Path, help="a local copy")
    parser.add_argument("--out", metavar="DIR", type=Path, help="default: data/CORPUS")
    parser.add_argument(
        "--splits",
        metavar="DIR",
        type=Path,
        help="a folder with train.txt, dev.txt and test.txt, which list documents "
        "(default: the usual lists, downloaded)",
    )
    parser.add_argument(
        "--raw-text",
        action="store_true",
        help="genia: the archive's own text under our tokenizer, in data/genia_raw",
    )
    tags = parser.add_mutually_exclusive_group()
    tags.add_argument(
        "--pos-model",
        metavar="NAME",
        help="the spaCy pipeline, by name or folder, that adds POS tags "
        f"(default: {DEFAULT_PIPELINE} for the LDC's corpora, and none for the others)",
    )
    tags.add_argument("--no-pos", action="store_true", help="add no POS tags")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from nested_structs.corpora.preparation import add_pos, run_recipe, write_notices, write_split

    _check(args)
    tagger = load_tagger(args.pos_model) if args.pos_model else None
    splits = run_recipe(args.corpus, args.source, args.splits, args.raw_text)
    if not (tagger or args.no_pos):
        tagger = _default_tagger(args)
    if tagger:
        add_pos(splits, tagger)
    folder = args.out or Path("data", args.corpus + "_raw" * args.raw_text)
    for name, documents in splits.items():
        path = folder / f"{name}.jsonl"
        write_split(documents, path)
        print(f"{path}: {_size(documents)}")
    write_notices(splits, folder / "notices.txt")


def _check(args: argparse.Namespace) -> None:
    for path in (args.source, args.splits):
        if path is not None and not path.exists():
            raise InputError("there is no such file or folder", Location(str(path)))
    if args.corpus in _LICENSED and args.source is None:
        raise InputError(f"the LDC licenses {args.corpus}: give {_CORPORA[args.corpus]}")
    if args.corpus != "genia" and args.source is not None and not args.source.is_dir():
        raise InputError("is not a folder; unpack it first", Location(str(args.source)))
    if args.raw_text and args.corpus != "genia":
        raise InputError("--raw-text is only for genia")
    if args.splits and args.corpus in ("genia", "necti"):
        raise InputError(f"{args.corpus} is not split by lists of documents; leave out --splits")
    if args.pos_model and args.corpus == "necti":
        raise InputError("necti has no POS tags; leave out --pos-model")


def _default_tagger(args: argparse.Namespace) -> Tagger | None:
    """The tagger of the paper's configs, if there is one; or else advice."""
    if args.corpus in _LICENSED:
        try:
            return load_tagger(DEFAULT_PIPELINE)
        except InputError as error:
            logger.warning(
                f"No POS tags are written: {error}\n"
                f"The paper's configs use them: install it, and prepare again. {_WITHOUT_POS}"
            )
    elif args.corpus == "genia" and not args.raw_text:
        logger.info(
            "No POS tags are written: the archive has none. The paper's config uses them: add "
            f"--pos-model with a spaCy pipeline, such as {DEFAULT_PIPELINE}. {_WITHOUT_POS}"
        )
    return None


def _size(documents: list[Document]) -> str:
    if compounds := sum(len(document.compounds or ()) for document in documents):
        return f"{_count(len(documents), 'record')}, {_count(compounds, 'compound')}"
    mentions = sum(len(each.entities or ()) + len(each.discontinuous) for each in documents)
    return f"{_count(len(documents), 'record')}, {_count(mentions, 'mention')}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
