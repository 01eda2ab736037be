"""The corpora that `nested-structs prepare` knows. A new one is a recipe, and a line here."""

import shlex
from os import PathLike
from pathlib import PurePath

from nested_structs.corpora.recipes import ace, biomed, craft, dcs, genia, kbp, litbank, necti

CORPORA = {
    "genia": genia.CORPUS,
    "biomed": biomed.CORPUS,
    "craft": craft.CORPUS,
    "necti": necti.CORPUS,
    "dcs": dcs.CORPUS,
    "litbank": litbank.CORPUS,
    "ace04": ace.ACE_2004,
    "ace05": ace.ACE_2005,
    "kbp17": kbp.CORPUS,
}
RAW_TEXT_SUFFIX, COORDINATIONS_SUFFIX = "_raw", "_coordinations"


def how_to_prepare(path: str | PathLike[str]) -> str | None:
    """Says how to make a missing file such as `data/ace05/train.jsonl`.

    Returns `None` where the file is not one that `nested-structs prepare` writes.
    """
    file = PurePath(path)
    folder = file.parent.name.removesuffix(COORDINATIONS_SUFFIX)
    name = folder.removesuffix(RAW_TEXT_SUFFIX)
    corpus, raw_text, coordinations = CORPORA.get(name), name != folder, folder != file.parent.name
    if file.suffix != ".jsonl" or corpus is None:
        return None
    if (raw_text and not corpus.has_raw_text) or (coordinations and not corpus.has_coordinations):
        return None
    title, command = corpus.title, f"nested-structs prepare {name}"
    if raw_text:
        title += " as raw text"
        command += " --raw-text"
    if coordinations:
        command += " --coordinations"
    if corpus.ldc:
        title += f", which the LDC licenses as {corpus.ldc}"
        command += " --from RELEASE_FOLDER"
    if corpus.lists == "required":
        command += " --splits LISTS_FOLDER"
    if file.parent != PurePath("data", file.parent.name):
        command += f" --out {shlex.quote(str(file.parent))}"
    return f"This needs {title}. To prepare it, run: {command}"
