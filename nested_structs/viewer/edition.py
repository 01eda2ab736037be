"""A reader's edition of a Sanskrit work: each verse, its words, their analyses, and their trees."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from nested_structs.structures import Analysis, Document
from nested_structs.structures.grammar import describe
from nested_structs.structures.printed_words import PrintedWord, find_printed_words, list_compounds
from nested_structs.structures.sanskrit_words import foreign_tokens
from nested_structs.structures.verses import HEADING, PROSE, UNIT, VERSE, WORK, find_verse
from nested_structs.viewer.drawing import Region, create_drawings
from nested_structs.viewer.marks import Mark
from nested_structs.viewer.markup import Palette, escape
from nested_structs.viewer.page import hash_script, read_asset, read_style
from nested_structs.viewer.trees import draw_legend, draw_trees

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src {script_hash}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body class="ns-page">
<div class="nested-structs ed">
<header>
<h1>{title}</h1>
<p>{summary}</p>
{contents}{legend}</header>
<div class="ed-controls">
<label><input type="checkbox" id="ed-words" checked> Words</label>
<label><input type="checkbox" id="ed-analyses" checked> Analyses</label>
<label><input type="checkbox" id="ed-trees"> All trees</label>
<input type="search" id="ed-search" aria-label="Find" placeholder="Find a word, lemma or verse">
<output id="ed-found"></output>
</div>
<main>
{passages}</main>
</div>
<script>{script}</script>
</body>
</html>
"""
_UNTITLED = "A reader's edition"
_DOUBTFUL_SCORE = 0.5
_MOST_HEADINGS_IN_OPEN_CONTENTS = 12
_SENTENCE_END = re.compile(r"[.?!।॥|/\n]")
_MOST_WORDS_TOGETHER = 40
"""A passage of more printed words is shown a sentence or a line at a time."""
_CLOSING = re.compile(r"[^\n]*\n|.*?(?=[(\[“‘\"']*\Z)", re.DOTALL)


class _Part(NamedTuple):
    """A sentence or a line of a record."""

    record: "_Record"
    name: str | None
    """The reference of its verse."""
    size: int
    printed: str
    words: str
    """Like `printed`, this is HTML."""


def is_edition(documents: Sequence[Document]) -> bool:
    """Returns whether records are the analysed verses of a work."""
    is_analysed = any(d.segmented is not None or d.compounds is not None for d in documents)
    return is_analysed and any(UNIT in d.extra or VERSE in d.extra for d in documents)


def render_edition(documents: Iterable[Document]) -> str:
    """Returns a page that needs no other file.

    # Parameters

    documents : the records of a work, in order, with as much as a model has added to them.
    """
    palette = Palette()
    records = [_Record(d, palette) for d in documents if d.tokens or (d.text or "").strip()]
    passages, headings, anchors = [], [], set()
    # A record may have many verses, and a verse many records.
    parts = (part for record in records for part in record.draw_parts())
    groups = groupby(parts, lambda part: part.name or id(part.record))
    for number, group in enumerate((list(group) for _, group in groups), 1):
        name, record = group[0].name, group[0].record
        anchor = re.sub(r"\s", "_", name or f"n{number}")
        anchor = f"{anchor}-{number}" if anchor in anchors or anchor.startswith("ed-") else anchor
        anchors.add(anchor)
        passages.append(_draw_passage(group, escape(anchor), escape(name or number)))
        if record.document.extra.get(UNIT) == HEADING:
            headings.append(f'<li><a href="#{escape(anchor)}">{escape(record.text)}</a></li>')
    works = dict.fromkeys(str(r.document.extra[WORK]) for r in records if WORK in r.document.extra)
    marks = [mark for r in records for region in r.regions.values() for mark in region.shown.marks]
    script = read_asset("edition.js")
    return _PAGE.format(
        title=escape(next(iter(works)) if len(works) == 1 else _UNTITLED),
        summary=_summarise(records, len(passages), marks),
        contents=_draw_contents(headings),
        legend=draw_legend(marks, palette).replace('class="ns-legend" open', 'class="ns-legend"'),
        passages="".join(passages),
        style=read_style() + read_asset("edition.css"),
        script=script,
        script_hash=hash_script(script),
    )


def _summarise(records: list["_Record"], passages: int, marks: list[Mark]) -> str:
    compounds = sum(len(record.compounds) for record in records)
    sentences = [f"Passages: {passages:,}. Compounds: {compounds:,}."]
    if marks:
        sentences.append("Choose a compound to see its tree and its paraphrase.")
    analyses = (analysis for record in records for analysis in record.document.analyses or ())
    if any(mark.span.score for mark in marks) or any(analysis.score for analysis in analyses):
        sentences.append(
            "The cuts, analyses and trees are a model's, and some are wrong. "
            '<span class="ed-doubt">A dashed line</span> marks what it doubts, and (?) an analysis '
            "that it has inferred from the ending."
        )
    return " ".join(sentences)


def _draw_contents(headings: list[str]) -> str:
    if len(headings) < 2:
        return ""
    state = "open" if len(headings) <= _MOST_HEADINGS_IN_OPEN_CONTENTS else ""
    items = f'<ol lang="sa">{"".join(headings)}</ol>'
    return f'<details class="ed-contents" {state}><summary>Contents</summary>{items}</details>\n'


def _draw_passage(parts: list[_Part], anchor: str, name: str) -> str:
    unit = parts[0].record.document.extra.get(UNIT)
    tag = "h2" if unit == HEADING else "p"
    is_short = unit != PROSE and sum(part.size for part in parts) <= _MOST_WORDS_TOGETHER
    body = ""
    for block in [parts] if is_short else [[part] for part in parts]:
        lines = filter(None, map(str.strip, "".join(part.printed for part in block).split("\n")))
        printed = "".join(f"<span>{line}</span>" for line in lines)
        body += f'<{tag} class="ed-printed" lang="sa">{printed}</{tag}>'
        body += "".join(part.words for part in block)
    kind = " ed-prose" if unit == PROSE else ""
    return (
        f'<section class="ed-passage{kind}" id="{anchor}">'
        f'<a class="ed-name" href="#{anchor}">{name}</a><div>{body}</div></section>\n'
    )


class _Record:
    """Draws one record as its printed text, and as rows of words."""

    def __init__(self, document: Document, palette: Palette) -> None:
        self.document, self._palette = document, palette
        self.text = document.get_text()
        self.compounds = {compound.start: compound for compound in list_compounds(document)}
        # The row of words has the analyses, so the trees need not repeat them.
        [drawing] = create_drawings([replace(document, analyses=None)])
        self.regions = {r.shown.start: r for r in drawing.regions if r.shown.marks}
        self._foreign = foreign_tokens(document)

    def draw_parts(self) -> Iterator[_Part]:
        """Yields each sentence or line."""
        document = self.document
        is_analysed = document.segmented is not None or document.compounds is not None
        if not (document.tokens and (is_analysed or document.analyses)):
            yield _Part(self, find_verse(document), 0, f"{escape(self.text)}\n", "")
            return
        for words, closing in _split_sentences(find_printed_words(document)):
            printed = "".join(escape(w.before) + self._draw_printed(w) for w in words)
            name = find_verse(document, words[0].start)
            yield _Part(self, name, len(words), printed + escape(closing), self._draw_words(words))

    def _draw_printed(self, word: PrintedWord) -> str:
        if self._foreign.issuperset(range(word.start, word.end)):
            return f'<i lang="und" title="Not Sanskrit">{escape(word.text)}</i>'
        return escape(word.text)

    def _draw_words(self, words: list[PrintedWord]) -> str:
        row, token = [], words[0].start
        while token < words[-1].end:
            end = self.compounds[token].end if token in self.compounds else token + 1
            if token not in self._foreign:
                row.append(self._draw_word(token, end))
            token = end
        return f'<div class="ed-words">{"".join(row)}</div>' if row else ""

    def _draw_word(self, start: int, end: int) -> str:
        members = "".join(self._draw_token(n, n + 1 < end) for n in range(start, end))
        if start not in self.regions:
            return f'<div class="ed-word">{members}</div>'
        region = self.regions[start]
        outer = region.shown.marks[0]
        doubt = " ed-doubt" if _is_doubtful(outer.span.score) else ""
        tag = f'<span class="ed-tag{doubt}">{escape(outer.meaning.name or outer.span.type)}</span>'
        return (
            f'<details class="ed-compound" style="--hue:{self._palette.hue(outer.span.type)}">'
            f'<summary><span class="ed-word">{members}</span>{tag}</summary>'
            f"{_draw_tree(region, self._palette)}</details>"
        )

    def _draw_token(self, number: int, is_member: bool) -> str:
        form = f'<b lang="sa">{escape(self.document.tokens[number])}{"-" * is_member}</b>'
        if not self.document.analyses:
            return f'<span class="ed-token">{form}</span>'
        analysis = self.document.analyses[number]
        doubt = ' class="ed-doubt"' if _is_doubtful(analysis.score) else ""
        grammar = "" if is_member else f"<small{doubt}>{escape(describe(analysis))}</small>"
        return (
            f'<span class="ed-token" title="{escape(_explain(analysis))}">{form}'
            f'<i lang="sa">{escape(analysis.lemma)}</i>{grammar}</span>'
        )


def _split_sentences(words: list[PrintedWord]) -> Iterator[tuple[list[PrintedWord], str]]:
    """Yields the words of each sentence or line, and the punctuation that closes it."""
    *words, last = words
    part: list[PrintedWord] = []
    for word in words:
        if part and _SENTENCE_END.search(word.before):
            closing = _CLOSING.match(word.before)
            size = closing.end() if closing else 0
            yield part, word.before[:size]
            part, word = [], word._replace(before=word.before[size:])
        part.append(word)
    yield part, f"{last.before}\n"


def _is_doubtful(score: float | None) -> bool:
    return score is not None and score < _DOUBTFUL_SCORE


def _explain(analysis: Analysis) -> str:
    words = f"{analysis.lemma}: {describe(analysis, long=True)}"
    return words if analysis.score is None else f"{words}\nscore {analysis.score:.2f}"


def _draw_tree(region: Region, palette: Palette) -> str:
    rows = []
    for mark in region.shown.marks:
        meaning, label = mark.meaning, mark.span.type
        vigraha = f" = {escape(meaning.vigraha)}" if meaning.vigraha else ""
        score = "" if mark.span.score is None else f" ({mark.span.score:.2f})"
        rows.append(
            f'<li><span class="ns-tag" style="--hue:{palette.hue(label)}">{escape(label)}</span>'
            f'<span><span lang="sa">{escape(mark.text)}{vigraha}</span><small>'
            f"<i>{escape(meaning.name)}</i> {escape(meaning.gloss)}{score}</small></span></li>"
        )
    tree = f'<span class="ns-compound" lang="sa">{draw_trees(region.shown, palette)}</span>'
    return f'<div class="ed-tree">{tree}<ul>{"".join(rows)}</ul></div>'
