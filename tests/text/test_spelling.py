import pytest

from nested_structs.text.sanskrit.sounds import plain_member, plain_word
from nested_structs.text.sanskrit.stems import likeliest_stem


@pytest.mark.parametrize(
    "spellings",
    [
        "paYca paMca",
        "indriyam iMdriyaM",
        "saNgaH saMgas saMgo saMgaS",
        "sannyAsa saMnyAsa",
        "karma karmma",
        "punar punaH",
        "tad tat",
    ],
)
def test_the_spellings_of_a_word_are_one(spellings):
    assert len(set(map(plain_word, spellings.split()))) == 1


@pytest.mark.parametrize(
    "spellings",
    [
        "rAjan rAja",
        "yogin yogi",
        "mahat mahA mahad",
        "na a an",
        "manas manaH mano",
        "vAc vAk vAg",
        "nis nir niz niS niH",
        "sam saM saN",
    ],
)
def test_a_member_is_alike_as_a_stem_and_as_printed(spellings):
    assert len(set(map(plain_member, spellings.split()))) == 1


def test_different_words_stay_apart():
    words = ["anya", "aMya", "rAjan", "rAja", "go", "gaH", "tattva", "satya", "sattA", "satA"]
    assert len(set(map(plain_word, words))) == len(words)


@pytest.mark.parametrize(
    ("word", "stem"),
    [
        ("rAjYaH", "rAja"),
        ("manasA", "manaH"),
        ("senayA", "senA"),
        ("dAnam", "dAna"),  # Not the commoner dA, as if it were a stem in -an.
        ("vAcaH", "vAk"),
        ("xyz", None),
    ],
)
def test_the_likeliest_stem(word, stem):
    ranks = {"dA": 1, "da": 2, "rAja": 3, "manaH": 4, "senA": 5, "vAk": 6, "dAna": 50}
    assert likeliest_stem(word, ranks) == stem
