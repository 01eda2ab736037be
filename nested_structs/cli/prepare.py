"""`nested-structs prepare`: a benchmark's train, dev and test files, where the configs look."""

import argparse
import logging
import tempfile
from pathlib import Path
from typing import Any

from nested_structs.corpora.catalogue import COORDINATIONS_SUFFIX, CORPORA, RAW_TEXT_SUFFIX
from nested_structs.corpora.recipe import Corpus, Request
from nested_structs.errors import InputError, Location
from nested_structs.text.pos import DEFAULT_PIPELINE, Tagger, load_tagger

logger = logging.getLogger(__name__)

_WITHOUT_POS = "To train without them, add `features+: { pos: null }` to the config."


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "prepare",
        description="Write a benchmark's train.jsonl, dev.jsonl and test.jsonl.",
        epilog="\n".join(["corpora:", *(f"  {name:9}{c.help}" for name, c in CORPORA.items())]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("corpus", metavar="CORPUS", type=str.lower, choices=list(CORPORA))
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
        help="genia: the archive's own text under our tokenizer; necti: its words joined by "
        "sandhi (written to data/CORPUS_raw)",
    )
    parser.add_argument(
        "--coordinations",
        action="store_true",
        help='genia: keep both mentions of "B and T cells", one of them discontinuous '
        "(written to data/genia_coordinations, or data/genia_raw_coordinations)",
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
    from nested_structs.corpora.preparation import write_notices, write_splits

    corpus = CORPORA[args.corpus]
    _check(corpus, args)
    tagger = load_tagger(args.pos_model) if args.pos_model else None
    name = args.corpus + RAW_TEXT_SUFFIX * args.raw_text + COORDINATIONS_SUFFIX * args.coordinations
    folder = args.out or Path("data", name)
    with tempfile.TemporaryDirectory() as scratch:
        options = args.source, args.splits, args.raw_text, args.coordinations
        splits = corpus.prepare(Request(Path(scratch), *options))
        if not (tagger or args.no_pos or args.raw_text):
            tagger = _load_default_tagger(corpus)
        written = write_splits(splits, folder, tagger)
    for path, contents in written.items():
        print(f"{path}: {contents}")
    write_notices(written, folder / "notices.txt")


def _check(corpus: Corpus, args: argparse.Namespace) -> None:
    for path in (args.source, args.splits):
        if path is not None and not path.exists():
            raise InputError("there is no such file or folder", Location(str(path)))
    if corpus.ldc and args.source is None:
        raise InputError(f"the LDC licenses {args.corpus}: give {corpus.help}")
    if not corpus.from_file and args.source is not None and not args.source.is_dir():
        raise InputError("is not a folder; unpack it first", Location(str(args.source)))
    if args.raw_text and not corpus.has_raw_text:
        names = [name for name, other in CORPORA.items() if other.has_raw_text]
        raise InputError(f"--raw-text is only for {', '.join(names)}")
    if args.coordinations and not corpus.has_coordinations:
        raise InputError("--coordinations is only for genia")
    if args.splits and corpus.lists == "none":
        raise InputError(f"{args.corpus} is not split by lists of documents; leave out --splits")
    if args.pos_model and corpus.pos == "none":
        raise InputError(f"{args.corpus} has no POS tags; leave out --pos-model")


def _load_default_tagger(corpus: Corpus) -> Tagger | None:
    """Loads the tagger of the paper's configs, if there is one; or else gives advice."""
    if corpus.pos == "default":
        try:
            return load_tagger(DEFAULT_PIPELINE)
        except InputError as error:
            logger.warning(
                f"No POS tags are written: {error}\n"
                f"The paper's configs use them: install it, and prepare again. {_WITHOUT_POS}"
            )
    elif corpus.pos == "advised":
        logger.info(
            "No POS tags are written: the archive has none. The paper's config uses them: add "
            f"--pos-model with a spaCy pipeline, such as {DEFAULT_PIPELINE}. {_WITHOUT_POS}"
        )
    return None
