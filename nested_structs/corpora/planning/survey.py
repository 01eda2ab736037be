"""What a choice of model rests on: the text's size, script and language, and the hardware."""

import subprocess
import tarfile
import unicodedata
from collections import Counter
from importlib.metadata import version

import regex

from nested_structs.files import BUILTIN_FOLDER
from nested_structs.structures import Document
from nested_structs.structures.compounds import members
from nested_structs.text.sanskrit.detection import find_script
from nested_structs.text.sanskrit.scripts import to_slp1
from nested_structs.text.sentences import MAX_WORDS, split_sentences

# A fifth of English prose, and under a twentieth of Dutch, German or Polish.
_ENGLISH = {
    "the",
    "of",
    "and",
    "to",
    "is",
    "that",
    "with",
    "for",
    "was",
    "were",
    "you",
    "it",
    "this",
}
_LEAST_ENGLISH = 0.09
# Shorter words, and a model's rarer ones, are much the same in any subject.
_TELLING_LENGTH, _COMMON_WORDS = 5, 3000


class Survey:
    """Of the training data."""

    def __init__(self, documents: list[Document]) -> None:
        self._documents = documents
        self._tokens = Counter(token for document in documents for token in document.tokens)
        self._words: Counter[str] = Counter()
        for token, count in self._tokens.items():
            if token.isalpha():
                self._words[token.lower()] += count
        self.tokens = self._tokens.total()
        self.sentences = sum(map(_count_sentences, documents))
        self.is_english = _share(self._words, _ENGLISH) >= _LEAST_ENGLISH

    def script(self) -> str:
        """That of most letters, as their Unicode names begin: `Latin`, `Cyrillic`, `Cjk`."""
        scripts: Counter[str] = Counter()
        for token, count in self._tokens.items():
            for letter in filter(str.isalpha, unicodedata.normalize("NFKC", token)):
                scripts[unicodedata.name(letter, "unnamed").split()[0].title()] += count
        return max(scripts, key=scripts.__getitem__, default="Latin")

    def marks_inside_words(self) -> str:
        """Those of hyphen and slash that the corpus's own tokens mostly hold within them."""
        if sum(len(each.tokens) for each in self._documents if each.given_tokens) < self.tokens / 2:
            return ""
        inside = Counter(regex.findall(r"(?<=\w)[-/](?=\w)", " ".join(self._tokens.elements())))
        return "".join(mark for mark in "-/" if inside[mark] > self._tokens[mark])

    def share_of_common_words(self, builtin: str) -> float:
        """How many of the longer words are among a built-in model's most frequent."""
        longer = {word: n for word, n in self._words.items() if len(word) >= _TELLING_LENGTH}
        return _share(Counter(longer), set(_words_of(builtin)[:_COMMON_WORDS]))

    def share_of_known_members(self, builtin: str) -> float:
        """How many of the members of compounds a built-in model knows."""
        found: Counter[str] = Counter()
        for each in self._documents:
            forms = to_slp1(each.tokens, find_script(each.tokens, each.script, each.location))
            found.update(forms[place] for place in members(each))
        return _share(found, set(_words_of(builtin)))


def has_gpu() -> bool:
    """Asks the driver, since asking torch takes seconds."""
    try:
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return listed.stdout.startswith(b"GPU") and not version("torch").endswith("+cpu")


def _count_sentences(document: Document) -> int:
    size = len(document.tokens)
    if document.text and document.offsets and (not document.given_tokens or size > MAX_WORDS):
        return len(split_sentences(document.text, document.offsets))
    return len(document.sentences or ()) or 1 + size // MAX_WORDS


def _words_of(builtin: str) -> list[str]:
    """The most frequent first. A model that is not installed has none."""
    path = BUILTIN_FOLDER / f"{builtin}.tar.gz"
    if not path.exists():
        return []
    with tarfile.open(path) as archive:
        file = archive.extractfile("vocabulary/tokens.txt")
        return file.read().decode().splitlines() if file else []


def _share(counts: Counter[str], among: set[str]) -> float:
    return sum(count for word, count in counts.items() if word in among) / max(counts.total(), 1)
