"""Reads corpora in any known format into `Document`s, and writes them.

The modules here are the engine, with our own JSON Lines and plain text. Each folder has a module
for each format of one family, and what those share. To add a format, write a module that ends with

    register_format(Format(name="mine", description="...", detect=_detect, read=_read))

and import it below. `registry.Format` says what each part does, `source.Source` what a reader is
given, and `target.Target` what a writer is given. `structures.mentions` turns token or character
offsets into checked spans, with notices. A format that lives in another package is registered in
the same way: see docs/reference/formats.md.
"""

# ruff: noqa: F401
from nested_structs.formats import jsonl
from nested_structs.formats.annotation import (
    brat,
    doccano,
    knowtator,
    label_studio,
    prodigy,
    pubannotation,
)
from nested_structs.formats.articles import bioc_json, bioc_xml, jats, medline, pubmed, pubtator
from nested_structs.formats.compounds import brackets, conllu, necti_csv, six_column
from nested_structs.formats.editions import gretil, itrans, tei
from nested_structs.formats.entities import (
    ace,
    conll,
    docbin,
    dygie,
    genia,
    kbp,
    luroth,
    mrc,
    oneie,
    spacy_json,
    spert,
    w2ner,
)
from nested_structs.formats.reading import read_documents, read_records
from nested_structs.formats.registry import Format, known_formats, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables import delimited, excel, parquet, segmented
from nested_structs.formats.target import Target
from nested_structs.formats.writing import write_documents

__all__ = [
    "Format",
    "Source",
    "Target",
    "known_formats",
    "read_documents",
    "read_records",
    "register_format",
    "write_documents",
]
