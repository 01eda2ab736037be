"""The identifiers of a mention. Corpora and taggers write several in one string."""

import re

_SEPARATOR = re.compile(r"\s*[,;|+]\s*")
_TAXON = re.compile(r"\(tax:\d+\)", re.IGNORECASE)
# The marks within tmVar's description of a variant, or within an InChI, separate nothing.
_IS_ONE = re.compile(r"\|(?:SUB|DEL|INS|DUP|INDEL|FS|Allele)\||^InChI=")
_NO_IDENTIFIER = ("", "-", "-1", "None", "CUI-less")


def list_identifiers(identifier: str | None) -> list[str]:
    """Returns each identifier of `D001943|D010051`; none for a placeholder such as `-1`.

    # Parameters

    identifier : that of a `Span`.
    """
    text = _TAXON.sub("", identifier or "").strip()
    parts = [text] if _IS_ONE.search(text) else _SEPARATOR.split(text)
    return [part for part in dict.fromkeys(parts) if part not in _NO_IDENTIFIER]
