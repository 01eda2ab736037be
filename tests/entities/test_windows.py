import json
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nested_structs
from nested_structs.entities.windows import Window, balance_brackets, join_windows
from nested_structs.formats import read_documents
from nested_structs.scoring.report import score
from nested_structs.structures import Discontinuous, Span
from nested_structs.structures.records import from_record

RETOKENIZE = {"dataset_reader.retokenize": True}


def sentence(words, tokens=None):
    return Window(words, tokens or range(len(words)), 0, (0, len(words)), True)


@pytest.fixture(scope="module")
def biomed():
    return nested_structs.load("builtin:biomed", overrides=RETOKENIZE)


@given(st.integers(1, 40), st.integers(1, 20))
def test_each_short_span_is_found_in_exactly_one_window(size, max_words):
    whole = sentence([f"w{number}" for number in range(size)])
    windows = list(whole.split(max_words))
    assert all(len(window.words) <= max_words for window in windows)
    found = [
        [Span(*edges, "A") for edges in combinations(range(len(window.words) + 1), 2)]
        for window in windows
    ]
    pairs = zip(windows, found, strict=True)
    mentions = [mention for window, spans in pairs for mention in window.to_mentions(spans)]
    longest = 2 * (max_words // 4) + 1
    short = [Span(a, b, "A") for a, b in combinations(range(size + 1), 2) if b - a <= longest]
    assert sorted(span for span in mentions if span.end - span.start <= longest) == short
    if max_words >= 4:
        [joined], [spans] = join_windows(windows, found)
        assert (list(joined.words), sorted(spans)) == (whole.words, sorted(mentions))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("< poly ( ADP - ribose > ) rose", "poly ( ADP - ribose )"),
        ("a [ < 3H ] thymidine >", "[ 3H ] thymidine"),
        ("< ( aspirin > , daily )", "aspirin"),
        ("( see < aspirin ) >", "aspirin"),
        ("< Ca ( 2 + ) > )", "Ca ( 2 + )"),
        ("< gout ( as > we all know by now )", ""),
    ],
)
def test_balancing_brackets(marked, expected):
    parts = marked.split()
    words = [word for word in parts if word not in "<>"]
    start, end = balance_brackets(words, parts.index("<"), parts.index(">") - 1)
    assert " ".join(words[start:end]) == expected


@given(st.lists(st.sampled_from("()[]a"), min_size=1, max_size=12), st.data())
def test_no_lone_bracket_is_left(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    start, end = balance_brackets(words, start, data.draw(st.integers(start + 1, len(words))))
    brackets = "".join(words[start:end]).replace("a", "")
    for _ in words:
        brackets = brackets.replace("()", "").replace("[]", "")
    assert brackets == ""


def test_a_mention_takes_in_a_tokens_punctuation_but_not_its_other_words():
    window = sentence(["p53", ",", "LPS", "-", "treated"], [0, 0, 1, 1, 1])
    spans = [Span(0, 1, "A", 0.9), Span(0, 2, "A", 0.4), Span(2, 3, "A", 0.9)]
    assert [(s.start, s.end, s.score) for s in window.to_mentions(spans)] == [(0, 1, 0.9)]


def test_no_name_is_cut_at_the_seam_of_a_long_sentence(biomed):
    name = "acute myeloid leukemia"
    texts = [f"{'or ' * before}{name}{' or' * 100}" for before in (190, 222, 223, 254, 255)]
    assert [[span.text for span in result.spans] for result in biomed(texts)] == 5 * [[name]]


def test_given_tokens_give_the_names_of_their_text(biomed):
    tokens = ["IL-6", "rose", "in", "non-small", "cell", "lung", "cancer", "."]
    result = biomed({"tokens": tokens})
    assert result.tokens == tokens
    assert [(span.start, span.end) for span in result.spans] == [(0, 1), (3, 7)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("We gave naproxen¹² for pain.", "naproxen"),
        ("Levels of IFN-<i>γ</i> rose.", "IFN-<i>γ</i>"),
        ("They assayed poly(ADP-ribose) in the liver.", "poly(ADP-ribose)"),
    ],
)
def test_a_printed_name_has_its_right_edges(biomed, text, name):
    assert name in [text[span.start_char : span.end_char] for span in biomed(text).spans]


@pytest.mark.parametrize("agreement", [{}, None])
def test_evaluate_equals_predict_on_windows_of_given_tokens(
    agreement, allennlp_command, fixtures, tmp_path
):
    data, metrics = fixtures / "lhbn/sentences.jsonl", tmp_path / "metrics.json"
    overrides = {**RETOKENIZE, "dataset_reader.max_words": 8, "model.agreement": agreement}
    options = ["-o", json.dumps(overrides), "--batch-size", 3, "--output-file", metrics]
    allennlp_command("evaluate", "builtin:genia", data, *options)
    gold = list(read_documents(data))
    pipeline = nested_structs.load("builtin:genia", overrides=overrides)
    results = pipeline({"tokens": document.tokens} for document in gold)
    found = score(gold, [from_record(result.to_json()) for result in results], samples=0)
    evaluated = json.loads(metrics.read_text())
    assert found["f1"] > 0.5
    for key in ("precision", "recall"):
        assert evaluated[key] == pytest.approx(found[key])


@pytest.mark.parametrize(
    ("pieces", "tokens"),
    [
        (((0, 1), (7, 8)), ((0, 1), (5, 6))),
        (((0, 1), (2, 5)), ((0, 1), (2, 3))),
        (((0, 1), (2, 3)), None),  # It would split `IL-2`.
        (((0, 1), (5, 7)), None),  # Its bracket has no partner.
        (((5, 6), (8, 9)), None),  # It has no letter.
    ],
)
def test_each_piece_of_a_mention_must_be_whole_tokens(pieces, tokens):
    words = ["a", "or", "IL", "-", "2", "(", "b", "c", ")"]
    window = Window(words, [0, 1, 2, 2, 2, 3, 4, 5, 6], 0, (0, 9), True)
    mentions = window.to_mentions([Discontinuous(pieces, "A", 0.5)])
    assert [mention.pieces for mention in mentions] == ([tokens] if tokens else [])
