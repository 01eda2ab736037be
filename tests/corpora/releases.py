"""Made-up releases in the LDC's layouts. The texts are ours, and their mentions model-labelled.

In a text, `{PER the {GPE Lydian} envoy}` marks two mentions.
"""

import re
from xml.sax.saxutils import escape

NEWS = """<DOC>
<DOCID> NEWS_ENG_20030101.0001 </DOCID>
<DOCTYPE SOURCE="newswire"> NEWS STORY </DOCTYPE>
<DATETIME> 2003-01-01 </DATETIME>
<BODY>
<HEADLINE>
Ruritania buys boats
</HEADLINE>
<TEXT>
{ORG Hale &amp; Finch} sold {VEH two boats} to {PER the {GPE Ruritanian}
envoy}. The pro{GPE Ruritania} press cheered.

{PER The man who said "It floats. It sails." to {PER us}} left. He studies a gene.
</TEXT>
</BODY>
</DOC>
"""
NEWS_SENTENCES = [
    (
        "Hale & Finch sold two boats to the Ruritanian\nenvoy.",
        [
            ("ORG", "Hale & Finch"),
            ("VEH", "two boats"),
            ("PER", "the Ruritanian\nenvoy"),
            ("GPE", "Ruritanian"),
        ],
    ),
    ("The proRuritania press cheered.", [("GPE", "Ruritania")]),
    (
        'The man who said "It floats. It sails." to us left.',
        [("PER", 'The man who said "It floats. It sails." to us'), ("PER", "us")],
    ),
    ("He studies a gene.", []),
]
POST = """<DOC>
<DOCID> rec.boats_20041101.0002 </DOCID>
<BODY>
<TEXT>
<POST>
<POSTER> {PER Ann Moss} </POSTER>
<QUOTE PREVIOUSPOST="
Who sold
them?
"/>
{PER I} saw {FAC the {GPE Strelsau} docks}
</POST>
</TEXT>
</BODY>
</DOC>
"""
TALK = """<DOC>
<DOCID> TALK_20030102.1600.00-3 </DOCID>
<BODY>
<TEXT>
<TURN>
<SPEAKER> {PER HOST} </SPEAKER>
{PER we} are in {GPE Zenda}
</TURN>
</TEXT>
</BODY>
</DOC>
"""
FORUM = """<?xml version="1.0" encoding="utf-8"?>
<doc id="ENG_DF_000001">
<headline>
Boats for {GPE Ruritania}
</headline>
<post author="{PER ann_moss}" datetime="2016-01-01T00:00:00" id="p1">
<quote orig_author="bob">
Nobody marks Zenda in a quote.
</quote>
{ORG Hale &amp; Finch} met the {GPE Strelsau} {PER mayor}. {ORG The Bank of {GPE Zenda}} paid.
</post>
</doc>
"""


def unmarked(marked, count_tags):
    """A text without its marks, and each mention's type, first and last offsets, and characters."""
    text, counted, opened, mentions, in_tag = "", "", [], [], False
    for piece in re.findall(r"\{\w+ |.", marked, re.DOTALL):
        if piece[0] == "{":
            opened.append((piece[1:-1], len(counted)))
        elif piece == "}":
            label, first = opened.pop()
            mentions.append((label, first, len(counted) - 1, counted[first:]))
        else:
            text += piece
            in_tag = in_tag or piece == "<"
            counted += piece * (count_tags or not in_tag)
            in_tag = in_tag and piece != ">"
    return text, mentions


def write_ace(folder, name, marked):
    """Writes a document whose first mention is repeated, among all the other kinds of `charseq`."""
    text, mentions = unmarked(marked, count_tags=False)
    decoy = '<extent><charseq START="2" END="5">????</charseq></extent>'
    lines = [
        '<?xml version="1.0"?>',
        '<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">',
        f'<source_file URI="{name}.sgm" SOURCE="newswire" TYPE="text" ENCODING="UTF-8">',
        f'<document DOCID="{name}">',
    ]
    for index, (label, first, last, string) in enumerate([*mentions, mentions[0]]):
        string = escape(" ".join(string.replace("&amp;", "&").split()))
        lines += [
            f'<entity ID="{name}-E{index}" TYPE="{label}" SUBTYPE="Other" CLASS="SPC">',
            f'<entity_mention ID="{name}-E{index}-1" TYPE="NAM" LDCTYPE="NAM">',
            f'<extent><charseq START="{first}" END="{last}">{string}</charseq></extent>',
            f'<head><charseq START="{last}" END="{last}">{string[-1]}</charseq></head>',
            "</entity_mention>",
            '<entity_attributes><name NAME="x"><charseq START="2" END="5">????</charseq></name>',
            "</entity_attributes></entity>",
        ]
    for kind in ("value", "timex2", "relation", "event"):
        lines.append(f'<{kind} TYPE="X"><{kind}_mention>{decoy}</{kind}_mention></{kind}>')
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.sgm").write_text(text)
    (folder / f"{name}.apf.xml").write_text("\n".join([*lines, "</document></source_file>\n"]))
    return folder / f"{name}.apf.xml"


def write_lists(folder, **lists):
    folder.mkdir(parents=True, exist_ok=True)
    for split, names in lists.items():
        (folder / f"{split}.txt").write_text("".join(f"{name}\n" for name in names))
    return folder


def ace05(folder):
    """A release and its split lists. Only the last pass has the right types."""
    release = folder / "ace_2005_td_v7"
    documents = {
        "train": ("nw", "NEWS_ENG_20030101.0001", NEWS),
        "dev": ("un", "rec.boats_20041101.0002", POST),
        "test": ("bc", "TALK_20030102.1600.00-3", TALK),
    }
    for genre, name, marked in documents.values():
        english = release / "data" / "English" / genre
        write_ace(english / "timex2norm", name, marked)
        (english / "timex2norm" / f"{name}.tab").write_text("not a table\n")
        for earlier in ("fp1", "fp2", "adj"):
            write_ace(english / earlier, name, marked.replace("{PER", "{DRAFT"))
    write_ace(release / "data/Chinese/nw/adj", "XIN20030101.0001", TALK)
    write_ace(release / "data/Arabic/nw/timex2norm", "NEWS_ENG_20030101.0001", TALK)
    lists = {split: [f"{genre}/adj/{name}"] for split, (genre, name, _) in documents.items()}
    return release, write_lists(folder / "lists", **lists)


def ace04(folder):
    release = folder / "ace_multilang_tr"
    lists = {
        "train": ["nwire/NYT20001109.1946.0315"],
        "dev": ["chinese_treebank/chtb_001.eng"],
        "test": ["bnews/ABC20001010.1830.0037"],
    }
    for (line,), marked in zip(lists.values(), (NEWS, POST, TALK), strict=True):
        genre, name = line.split("/")
        write_ace(release / "data" / "English" / genre, name, marked)
    write_ace(release / "data/English/fisher_transcripts", "fsh_00001", TALK)
    return release, write_lists(folder / "lists", **lists)


def write_kbp(sources, table, documents):
    """Writes each document's source, and one table of all their mentions."""
    rows = []
    sources.mkdir(parents=True, exist_ok=True)
    for name, marked in documents.items():
        text, mentions = unmarked(marked, count_tags=True)
        (sources / f"{name}.xml").write_text(text)
        rows += [
            f"LDC\tM{len(rows) + index}\t{string}\t{name}:{first}-{last}\tNIL1\t{label}\tNAM\t1.0\n"
            for index, (label, first, last, string) in enumerate(mentions)
        ]
    table.parent.mkdir(parents=True, exist_ok=True)
    table.write_text("".join(rows))
    return table


def kbp17(folder):
    """Two years' releases. In the later one, sources and mentions are in different packages."""
    release = folder / "kbp"
    news = '<DOC id="x">\n<TEXT>\n<P>\n{PER Rudolf} left {GPE Zenda}.\n</P>\n</TEXT>\n</DOC>\n'
    write_kbp(
        release / "edl_2015/data/source_docs",
        release / "edl_2015/data/gold_standard_entity_mentions.tab",
        {"ENG_DF_000001": FORUM, "SPA_NW_000001": news},
    )
    write_kbp(
        release / "source_corpora/data/2017/eng/nw",
        release / "edl_2017/data/2017/eval/gold_standard_entity_mentions.tab",
        {"NYT_ENG_20170101.0001": news, "ENG_NW_000002": news},
    )
    (release / "edl_2017/data/file_md5s.tab").write_text("0123\tREADME.txt\n")
    lists = {"train": ["ENG_DF_000001"], "dev": ["NYT_ENG_20170101.0001"]}
    return release, write_lists(folder / "lists", **lists, test=["ENG_NW_000002.xml"])


def pipeline(folder):
    """A spaCy pipeline that tags capitalised words NNP, and others NN."""
    import spacy

    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"IS_TITLE": False}]], {"TAG": "NN"})
    ruler.add([[{"IS_TITLE": True}]], {"TAG": "NNP"})
    nlp.to_disk(folder / "pipeline")
    return folder / "pipeline"
