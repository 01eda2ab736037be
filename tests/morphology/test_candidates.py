import pytest
from allennlp.data import Vocabulary

from nested_structs.morphology.candidates import Proposer
from nested_structs.morphology.lexicon import Lexicon
from nested_structs.morphology.sentences import Reading, Sentence, Word

NOMINATIVE, GENITIVE = (f"NOUN|Case={case}|Gender=Masc|Number=Sing" for case in ("Nom", "Gen"))
NEUTER, MEMBER = "NOUN|Case=Nom|Gender=Neut|Number=Sing", "NOUN|Case=Cpd"
LINES = [
    [("devaH", "deva", NOMINATIVE), ("devasya", "deva", GENITIVE)],
    [("gajaH", "gaja", NOMINATIVE), ("gajasya", "gaja", GENITIVE)],
    [("kumBaH", "kumBa", NOMINATIVE), ("muKam", "muKa", NEUTER)],
    [("rAja-", "rAjan", MEMBER), ("muKaH", "muKa", NOMINATIVE)],
    *[[("su", "su", "ADV|")]] * 60,
]


def make_word(form):
    return Word(form.removesuffix("-"), form.endswith("-"))


def make_sentences(lines):
    return [
        Sentence([make_word(form) for form, *_ in line], [Reading(*rest) for _, *rest in line])
        for line in lines
    ]


def count(*corpora):
    lexicon = Lexicon()
    for lines in corpora:
        lexicon.add(make_sentences(lines))
    return lexicon


@pytest.mark.parametrize(
    ("form", "reading", "is_seen"),
    [
        ("devasya", ("deva", GENITIVE), True),
        ("kuMBas", ("kumBa", NOMINATIVE), True),
        ("devo", ("deva", NOMINATIVE), True),
        ("rAjan-", ("rAjan", MEMBER), True),
        ("su-", ("su", "ADV|"), True),
        ("kuMBasya", ("kumBa", GENITIVE), False),
        ("SaNKasya", ("SaNKa", GENITIVE), False),
        ("iti", ("iti", "X|"), False),
    ],
)
def test_a_words_likeliest_reading(form, reading, is_seen):
    found = Proposer(count(LINES), Vocabulary()).propose(make_word(form))
    assert (found.readings[0], found.are_seen[0]) == (reading, is_seen)


def test_in_training_a_word_is_not_shown_its_own_use():
    word, gold = make_word("kumBaH"), Reading("kumBa", NOMINATIVE)
    without = Proposer(count(LINES), Vocabulary()).propose_without(word, gold, False)
    assert gold in without.readings and not any(without.are_seen)


def test_a_nouns_own_gender_is_the_one_that_it_has_alone():
    lemma = count(LINES).find_lemma("muKa", "NOUN")
    assert (lemma.uses, lemma.uses_alone) == ([1, 0, 1, 0], [0, 0, 1])


def test_counts_add_up_and_survive_saving():
    loaded = Lexicon()
    loaded.load_state_dict(count(LINES[:2], LINES[2:]).state_dict())
    whole = count(LINES)
    for table in ("forms", "lemmas", "rules"):
        assert list(getattr(loaded, table)) == list(getattr(whole, table)) != []
