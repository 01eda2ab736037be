import io
import lzma
import re
import tarfile
from collections import Counter

import pytest

from nested_structs.corpora.recipes.dcs_conllu import Chapter
from nested_structs.corpora.recipes.dcs_nominals import count_uses
from nested_structs.text.sanskrit.declension import Cell, derive, paradigm
from nested_structs.text.sanskrit.nominals import TABLE


@pytest.mark.parametrize(
    ("gender", "stems"),
    [
        ("m", "gaja varRa cakra ratna maRi fzi vAyu Satru hastin pakzin candramas"),
        ("n", "Pala SarIra arGya vAri maDu aSru manas rajas"),
        ("f", "senA parIkzA racanA mati rAtri Denu devI gOrI camU"),
    ],
)
def test_borrowed_endings_give_what_the_grammar_derives(gender, stems):
    for stem in stems.split():
        usual = dict(reversed(derive(stem, gender)))
        assert {cell: paradigm(stem, gender).form(cell) for cell in usual} == usual


def test_the_neuter_accusative_is_the_nominative():
    assert paradigm("vAri", "n").cells("vArIRi") == [Cell("n", 1, "p"), Cell("n", 2, "p")]


@pytest.mark.parametrize(
    ("stem", "gender"),
    [("SrI", "f"), ("BU", "f"), ("mahat", "m"), ("kartf", "m"), ("vidvas", "m"), ("yogin", "f")],
)
def test_a_stem_that_its_spelling_does_not_settle_has_no_rule(stem, gender):
    assert paradigm(stem, gender).form(Cell(gender, 1, "s")) is None


def test_the_table_is_small():
    assert TABLE.stat().st_size < 1e6


def first_chapters(shared, size):
    """The archive is cut into pieces, and its start can be read by itself."""
    piece = min((shared / "corpora/dcs").glob("dcs-conllu.tar.xz.?"))
    content = lzma.LZMADecompressor().decompress(piece.read_bytes(), size + 10**6)
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for member in archive:
            if member.offset_data + member.size > size:
                return
            if member.name.endswith(".conllu"):
                yield Chapter(member.name, archive.extractfile(member).read().decode())


def test_the_common_classes_have_the_forms_that_the_dcs_prints(shared):
    right, seen = Counter(), Counter()
    for use, count in count_uses(first_chapters(shared, 15 * 10**6)).items():
        form, stem, pos, _ = use.segment
        if pos == "NOUN" and use.is_printed and use.cell:
            by_rule = paradigm(stem, use.cell.gender)
            if by_rule.form(use.cell):
                kind = re.search("(an|in|as|.)$", stem)[0]
                seen[kind] += count
                right[kind] += count * (use.cell in by_rule.cells(form))
    shares = {kind: right[kind] / count for kind, count in seen.items() if count >= 100}
    assert {"a", "A", "i", "I", "u", "an", "in", "as"} <= set(shares)
    assert min(shares.values()) > 0.95, shares
