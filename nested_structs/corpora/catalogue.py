"""The folders in which the shipped configs look for data, and the commands that fill them."""

import shlex
from os import PathLike
from pathlib import PurePath

# For each folder under data/: the corpus, and the arguments of `nested-structs prepare`.
_FOLDERS = {
    "genia": ("the GENIA corpus", "genia"),
    "genia_raw": ("the GENIA corpus as raw text", "genia --raw-text"),
    "necti": ("the NeCTIS corpus", "necti"),
    "litbank": ("the LitBank corpus", "litbank"),
    "ace04": ("ACE 2004, which the LDC licenses as LDC2005T09", "ace04 --from RELEASE_FOLDER"),
    "ace05": ("ACE 2005, which the LDC licenses as LDC2006T06", "ace05 --from RELEASE_FOLDER"),
    "kbp17": (
        "KBP 2017, which the LDC licenses as LDC2019T02, LDC2019T12 and LDC2019T19",
        "kbp17 --from RELEASE_FOLDER --splits LISTS_FOLDER",
    ),
}


def how_to_prepare(path: str | PathLike[str]) -> str | None:
    """Says how to make a missing file such as `data/ace05/train.jsonl`.

    Returns `None` where the file is not one that `nested-structs prepare` writes.
    """
    file = PurePath(path)
    if file.suffix != ".jsonl" or file.parent.name not in _FOLDERS:
        return None
    corpus, arguments = _FOLDERS[file.parent.name]
    if file.parent != PurePath("data", file.parent.name):
        arguments += f" --out {shlex.quote(str(file.parent))}"
    return f"This needs {corpus}. To prepare it, run: nested-structs prepare {arguments}"
