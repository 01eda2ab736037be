import os
import textwrap

import pytest

from nested_structs.formats import paragraphs, read_records

FIRST = (
    "Adults with chronic obstructive pulmonary disease were given a long-acting muscarinic "
    "antagonist for two years. Tumour necrosis factor fell in most of them, and so did C-reactive "
    "protein. Those with type 2 diabetes mellitus gained less than the others."
)
SECOND = "We conclude that the drug is safe, although acute kidney injury was seen in two of them."


@pytest.fixture
def read(tmp_path):
    def read(content, task="entities", **options):
        (tmp_path / "in.txt").write_text(content, "utf-8", newline="")
        records = read_records(tmp_path / "in.txt", plain_text=True, task=task, **options)
        return [record.text for record in records]

    return read


@pytest.mark.parametrize("width", [30, 45, 60, 72, 80, 120])
@pytest.mark.parametrize(("indent", "newline"), [("", "\n"), ("    ", "\r\n")])
def test_wrapped_prose_is_a_record_a_paragraph(read, caplog, width, indent, newline):
    blocks = ["Results", textwrap.fill(FIRST, width), textwrap.fill(SECOND, width)]
    content = textwrap.indent("\n\n".join(blocks), indent).replace("\n", newline)
    assert read(content) == ["Results", FIRST, SECOND]
    assert "hard-wrapped" in caplog.text and "--format text" in caplog.text


def test_a_narrow_column_that_was_wrapped_by_hand(read):
    lines = ["Children with acute lymphoblastic", "leukaemia were given folinic", "acid in phase 2"]
    lines.append("trials.")
    assert read("\n".join(lines)) == [" ".join(lines)]


def test_a_heading_and_a_list_among_wrapped_prose_keep_their_lines(read):
    items = ["Drugs", "aspirin", "folinic acid", "- a long-acting muscarinic antagonist, inhaled"]
    items.append("- a short-acting beta agonist")
    content = "\n".join(["Methods", textwrap.fill(FIRST, 60), "", *items])
    assert read(content) == ["Methods", FIRST, *items]


@pytest.mark.parametrize(
    "content",
    [
        FIRST.replace(". ", ".\n") + "\np53 rose in the lung.\nmRNA fell in the liver.",
        "small cell lung cancer\ntype 2 diabetes mellitus\ncancer of the pancreas",
        "Small cell lung cancer\ntype 2 diabetes mellitus\nchronic kidney disease.",
        "Aspirin in the prevention of stroke\nmRNA vaccines for the very old\nGout and the kidney",
        "The river runs beneath the hill\nAnd turns the wheel beside the mill.",
        "the cells were grown in the dark .\nthe gene was turned on at once .",
        "dharmakṣetre kurukṣetre samavetā yuyutsavaḥ\nmāmakāḥ pāṇḍavāś caiva kim akurvata ॥",
        "We gave the following to the patients:\n- aspirin for the pain\n- insulin in the evening.",
    ],
)
def test_lists_verse_and_sentences_stay_a_record_a_line(read, caplog, content):
    assert read(content) == content.splitlines()
    assert not caplog.text


@pytest.mark.parametrize("options", [{"format": "text"}, {"task": "sandhi"}])
def test_lines_can_be_asked_for(read, options):
    lines = textwrap.wrap(FIRST, 60, break_on_hyphens=False)
    assert read("\n".join(lines), **options) == lines


def test_a_hyphen_before_a_conjunction_keeps_its_space(read):
    text = read("We saw both the alpha-\nand the beta-chains of non-\nhuman cells.")
    assert text == ["We saw both the alpha- and the beta-chains of non-human cells."]


def test_an_endless_paragraph_is_split_between_sentences(read, monkeypatch):
    monkeypatch.setattr(paragraphs, "_LONG_PARAGRAPH_LINES", 3)
    lines = ["The cells were grown in the dark for", "two days, and then they were counted."]
    assert read("\n".join(lines * 4)) == [" ".join(lines * 2)] * 2


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_pipe_that_awaits_answers_is_read_by_lines(monkeypatch, is_closed):
    monkeypatch.setattr("nested_structs.files._PAUSE_SECONDS", 0.01)
    reader, writer = os.pipe()
    with os.fdopen(reader) as stream, os.fdopen(writer, "wb", 0) as pipe:
        monkeypatch.setattr("sys.stdin", stream)
        pipe.write(textwrap.fill(FIRST, 60).encode() + b"\n")
        if is_closed:
            pipe.close()
        first = next(read_records("-", plain_text=True))
        assert first.text == (FIRST if is_closed else textwrap.wrap(FIRST, 60)[0])


@pytest.mark.parametrize(
    "lines",
    [
        ["Both of these drugs are agonists of glucagon-like peptide-1", "(GLP-1) receptors."],
        ["The risk was lower with the drug than without it (hazard ratio,", "0.64; P = 0.01)."],
        ["We enrolled adults who had a body mass index that was", "> 30 and who had gout."],
        ["The change in the score was small (mean difference [drug", "- placebo], 0.3) in all."],
    ],
)
def test_a_sentence_may_go_on_with_a_mark_or_a_number(read, lines):
    opening = textwrap.wrap(SECOND, 58)
    assert read("\n".join([*opening, "", *lines])) == [SECOND, " ".join(lines)]


def test_a_short_line_that_ends_within_a_word_goes_on(read):
    content = "Adults with non-\nsmall cell lung cancer were given either of the two drugs for as\n"
    (text,) = read(f"{content}long as they lived.")
    assert "non-small cell lung cancer" in text
