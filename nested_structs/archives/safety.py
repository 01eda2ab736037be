"""Refuses an archive that asks to run code, or to read anything outside itself."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nested_structs.archives import layout
from nested_structs.compat.sandbox import SPACY_PIPELINE
from nested_structs.errors import InputError

TRUST_VARIABLE = "NESTED_STRUCTS_TRUST_ARCHIVES"
MAX_BYTES = 8 << 30
MAX_FILES = 10_000

_CODE_KEYS = re.compile(r"trust_remote_code|auto_map|quantization_config|\w+_implementation\w*")
_BUILT_IN_ATTENTION = ("eager", "sdpa")
_FILE_KEYS = re.compile(r"(\w+_)?(archive|dir|directory|files?|folder|paths?|url)")
_URL_OR_PATH = re.compile(r"\w+://|(~|\.{0,2}|[A-Za-z]:)[/\\]+[\w.]|.*[/\\]\.\.[/\\]")
# Their values are only ever text, even if one looks like a path.
_TEXT_KEYS = re.compile(r"inside_words|regexes|(\w+_)?(delimiter|labels|namespace|tokens?|types)")
# Built after loading, by `allennlp evaluate`.
_LATER_SECTIONS = ("data_loader", "validation_data_loader", "evaluation")
# transformers overwrites these with the folder's own files, or only prints them.
_UNREAD_KEYS = ("_name_or_path", "name_or_path", "id2label", "label2id", "added_tokens_decoder")


def is_trusted(trust: bool) -> bool:
    """Returns whether the caller trusts an archive, or the environment trusts all."""
    return trust or os.environ.get(TRUST_VARIABLE) == "1"


class UntrustedArchive(InputError):
    """The archive needs more than safe loading allows."""

    @classmethod
    def because(cls, cause: str) -> "UntrustedArchive":
        return cls(
            f"{cause}.\nLoad it only if you trust its author, with --trust-archive "
            f"(in Python: trust=True, or set {TRUST_VARIABLE}=1)."
        )


def check_size(size: int, files: int) -> None:
    """Raises `UntrustedArchive` for an archive that unpacks to more than the limits."""
    if size > MAX_BYTES or files > MAX_FILES:
        raise UntrustedArchive.because(
            f"it unpacks to more than the limit of {MAX_BYTES >> 30} GiB or {MAX_FILES:,} files"
        )


def names_a_file(key: str, text: str) -> bool:
    """Returns whether a setting is a path or a URL."""
    looks_so = _URL_OR_PATH.match(text) and not _TEXT_KEYS.fullmatch(key)
    return bool(looks_so or _FILE_KEYS.fullmatch(key))


def check_config(config: layout.Config, transformers: Mapping[str, Path]) -> None:
    """Raises `UntrustedArchive` for the first setting that safe loading does not allow."""
    for path, key, value in layout.settings(layout.built_sections(config)):
        if key in layout.TRANSFORMER_KEYS and isinstance(value, str):
            if value not in transformers:
                raise UntrustedArchive.because(f"`{path}` names the outside transformer {value}")
        else:
            _check_setting(path, key, value)
    for path, _, value in layout.settings({key: config.get(key) for key in _LATER_SECTIONS}):
        for text in _list_strings(value):
            if "." in text:
                raise UntrustedArchive.because(f"`{path}` names the unregistered type {text}")
    for folder in transformers.values():
        _check_transformer(folder)


def _check_transformer(folder: Path) -> None:
    for name in ("config.json", "tokenizer_config.json", "special_tokens_map.json"):
        if (folder / name).exists():
            content = layout.read_json(folder / name)
            read = {key: value for key, value in content.items() if key not in _UNREAD_KEYS}
            for path, key, value in layout.settings(read, f"the transformer's {name}: "):
                _check_setting(path, key, value)


def _check_setting(path: str, key: str, value: Any) -> None:
    if _CODE_KEYS.fullmatch(key) and value and value not in _BUILT_IN_ATTENTION:
        raise UntrustedArchive.because(f"`{path}` asks to run code that is not in nested_structs")
    for text in _list_strings(value):
        if key == "type" and "." in text:
            raise UntrustedArchive.because(f"`{path}` names the unregistered type {text}")
        if key == "pos_model" and not SPACY_PIPELINE.fullmatch(text):
            raise UntrustedArchive.because(f"`{path}` names {text}, not a standard spaCy pipeline")
        if names_a_file(key, text):
            raise UntrustedArchive.because(f"`{path}` names the URL or outside path {text}")


def _list_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _list_strings(item)
