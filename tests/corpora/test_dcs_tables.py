"""The lexicon and the table of nominals, from a made-up corpus."""

import random

import numpy as np
import pytest

from nested_structs.corpora.recipes import dcs_lexicon, dcs_nominals
from nested_structs.corpora.recipes.dcs_conllu import Chapter, Segment
from nested_structs.corpora.recipes.dcs_held_out import HeldOut


def chapter(*lines, work="Kathā"):
    """A line is words such as `form/lemma/NOUN/Nom,Masc,Sing`, with `printed=` before any."""
    rows = [f"## text: {work}", "## chapter: 1"]
    for line in lines:
        rows.append("# text = ...")
        for number, word in enumerate(line.split(), 1):
            printed, _, word = word.rpartition("=")
            form, lemma, pos, values = [*word.split("/"), word, "ADV", ""][:4]
            named = zip(("Case", "Gender", "Number"), values.split(","), strict=False)
            features = "|".join(f"{name}={value}" for name, value in named if value)
            columns = [str(number), printed or form, lemma, pos, "_", features, "_", "_", "_"]
            rows.append("\t".join([*columns, f"Unsandhied={form}"]))
    return Chapter(work, "\n".join(rows))


def test_the_lexicon_learns_from_no_test_text():
    quoted, near = "atha tataḥ pañca vanam api ca", "tataḥ pañca vanam api iva"
    chapters = [chapter(quoted, near), chapter("ha vai", work="Viṣṇupurāṇa")]
    held_out = HeldOut([["iti", "tatas", "paMca", "vanaM", "api", "ca"]])
    [line] = dcs_lexicon.select_lines(chapters, held_out)
    assert [segment.form for segment in line] == ["tataH", "paYca", "vanam", "api", "iva"]


@pytest.mark.parametrize(
    ("segment", "stem"),
    [
        (Segment("rAjYA", "rAjan", "NOUN", "Case=Ins"), "rAja"),
        (Segment("gatena", "gam", "VERB", "Case=Ins|VerbForm=Part"), "gata"),
        (Segment("vadantam", "vad", "VERB", "Case=Acc|Tense=Pres|VerbForm=Part"), "vadat"),
        (Segment("gatvA", "gam", "VERB", "VerbForm=Conv"), "gatvA"),
    ],
)
def test_a_segments_stem(segment, stem):
    assert dcs_lexicon.find_stem(segment) == stem


def test_stems_in_the_same_company_have_like_rows():
    choose = random.Random(0).choices
    topics = [[f"{a}{b}la" for b in "aiueo"] for a in "kgcjtdpbmyrvsh"]
    lines = [
        [Segment(f"{stem}H", stem, "NOUN", "Case=Nom|Gender=Masc") for stem in choose(topic, k=6)]
        for topic in topics * 30
    ]
    stems, rows = dcs_lexicon.build_lexicon(lines)
    assert rows.shape == (70, 104)
    assert rows[:, 1].min() == 1  # All are nouns.
    likeness = rows[:, -64:] @ rows[:, -64:].T
    same = np.array([[a[0] == b[0] for b in stems] for a in stems])
    assert likeness[same].mean() > likeness[~same].mean() + 1


def test_the_table_has_own_genders_and_only_printed_exceptions():
    alone = "netram/netra/NOUN/Nom,Neut,Sing"
    in_bahuvrihi = "tri/tri/NUM/Cpd netraḥ/netra/NOUN/Nom,Masc,Sing"
    irregular = "vāk=vāc/vāc/NOUN/Nom,Fem,Sing vācā=vāca/vāc/NOUN/Ins,Fem,Sing"
    adjective = "sundarīm/sundara/ADJ/Acc,Fem,Sing"
    uses = dcs_nominals.count_uses([chapter(alone, *[in_bahuvrihi, irregular, adjective] * 3)])
    rows = dcs_nominals.format_table(uses).removeprefix(dcs_nominals.CREDIT).splitlines()
    assert [row.split("\t") for row in rows] == [
        ["vAk", "vAc", "f", "", "", "f1s:vAk"],
        ["netra", "", "n"],
        ["suMdara", "sundara", "a", "sundarI"],
        ["tri", "", "a", "", "p"],
    ]
