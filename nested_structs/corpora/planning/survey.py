"""What a choice of model rests on: the text's size, script and language, and the hardware."""

import json
import subprocess
import tarfile
import unicodedata
from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from statistics import mean

import regex

from nested_structs.files import BUILTIN_FOLDER
from nested_structs.structures import Document
from nested_structs.structures.checking import get_checked
from nested_structs.structures.compounds import members
from nested_structs.text.sanskrit.detection import find_script
from nested_structs.text.sanskrit.scripts import to_slp1
from nested_structs.text.sentences import MAX_WORDS, split_sentences

# A fifth of English prose, and under a twentieth of Dutch, German or Polish.
_ENGLISH = set("the of and to is that with for was were you it this".split())  # noqa: SIM905
_LEAST_ENGLISH = 0.09
# Shorter words, and a model's rarer ones, are much the same in any subject.
_TELLING_LENGTH, _COMMON_WORDS = 5, 3000
_MOST_UNKNOWN = 0.1
_SPELT_OUT = 0.75  # Pieces a letter.
# A multilingual transformer has one piece for each of these, and an English one only for the first.
_ENGLISH_PROBES = "because through between should people"
_FOREIGN_PROBES = "werden cuando depuis anche который"


class Survey:
    """The size, script and language of the training data."""

    def __init__(self, documents: list[Document]) -> None:
        self._documents = documents
        self._tokens = Counter(token for document in documents for token in document.tokens)
        self._words: Counter[str] = Counter()
        for token, count in self._tokens.items():
            if token.isalpha():
                self._words[token.lower()] += count
        self.tokens = self._tokens.total()
        self.sentences = sum(map(_count_sentences, documents))
        self.discontinuous = sum(len(document.discontinuous) for document in documents)
        self.mentions = sum(len(document.mentions) for document in documents)
        self.is_english = _measure_share(self._words, _ENGLISH) >= _LEAST_ENGLISH

    def detect_script(self) -> str:
        """Returns the script of most letters, as Unicode names it: `Latin`, `Cyrillic`, `Cjk`."""
        scripts: Counter[str] = Counter()
        for token, count in self._tokens.items():
            for letter in filter(str.isalpha, unicodedata.normalize("NFKC", token)):
                scripts[unicodedata.name(letter, "unnamed").split()[0].title()] += count
        return max(scripts, key=scripts.__getitem__, default="Latin")

    def find_marks_inside_words(self) -> str:
        """Returns those of hyphen and slash that the corpus's own tokens mostly contain."""
        given = sum(len(document.tokens) for document in self._documents if document.given_tokens)
        if given < self.tokens / 2:
            return ""
        inside = Counter(regex.findall(r"(?<=\w)[-/](?=\w)", " ".join(self._tokens.elements())))
        return "".join(mark for mark in "-/" if inside[mark] > self._tokens[mark])

    def measure_common_words(self, builtin: str) -> float:
        """Returns the share of the longer words that are among a built-in model's most frequent."""
        longer = {word: n for word, n in self._words.items() if len(word) >= _TELLING_LENGTH}
        return _measure_share(Counter(longer), set(_read_vocabulary(builtin)[:_COMMON_WORDS]))

    def measure_corrected_types(self, builtin: str) -> float:
        """Returns the share of the checked records' mentions that have a built-in model's types."""
        checked = filter(get_checked, self._documents)
        found = Counter(span.type for document in checked for span in document.mentions)
        tags = _read_vocabulary(builtin, "entity_tags") if found else []
        return _measure_share(found, {type_ for tag in tags for type_ in json.loads(tag)})

    def measure_known_members(self, builtin: str) -> float:
        """Returns the share of the members of compounds that a built-in model knows."""
        found: Counter[str] = Counter()
        for document in self._documents:
            script = find_script(document.tokens, document.script, document.location)
            forms = to_slp1(document.tokens, script)
            found.update(forms[place] for place in members(document))
        return _measure_share(found, set(_read_vocabulary(builtin)))

    def find_tokenizer_fault(
        self, tokenize: Callable[[str], list[str]], unknown: str
    ) -> str | None:
        """Returns the evidence, if any, that a transformer was made for another language.

        `tokenize` gives a word's pieces, and `unknown` is the piece for what it cannot spell.
        """
        words = Counter(dict(self._words.most_common(_COMMON_WORDS)))
        pieces = {word: tokenize(word) for word in words}
        share = _measure_share(words, {word for word in words if unknown in pieces[word]})
        if share >= _MOST_UNKNOWN:
            return f"it cannot spell {share:.0%} of the words"
        # Korean letters are counted apart, since their syllables are often pieces.
        letters = {word: len(unicodedata.normalize("NFD", word)) for word in words}
        longer = Counter({w: count for w, count in words.items() if letters[w] >= _TELLING_LENGTH})
        spelt_out = {word for word in longer if len(pieces[word]) >= _SPELT_OUT * letters[word]}
        if _measure_share(longer, spelt_out) > 0.5:
            return "it reads most longer words letter by letter"

        def knows(probes: str) -> bool:
            return mean(len(tokenize(word)) == 1 for word in probes.split()) > 0.5

        if not self.is_english and knows(_ENGLISH_PROBES) and not knows(_FOREIGN_PROBES):
            return "its word pieces are English, and the text is not English prose"
        return None


def has_gpu() -> bool:
    """Returns whether there is a GPU. It asks the driver, since asking torch takes seconds."""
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


def _read_vocabulary(builtin: str, namespace: str = "tokens") -> list[str]:
    """Returns a built-in model's words or tags, commonest first; none if it is not installed."""
    path = BUILTIN_FOLDER / f"{builtin}.tar.gz"
    if not path.exists():
        return []
    with tarfile.open(path) as archive:
        file = archive.extractfile(f"vocabulary/{namespace}.txt")
        return file.read().decode().splitlines() if file else []


def _measure_share(counts: Counter[str], among: set[str]) -> float:
    return sum(count for word, count in counts.items() if word in among) / max(counts.total(), 1)
