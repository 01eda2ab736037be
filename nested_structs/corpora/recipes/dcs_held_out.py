"""The lines of the DCS that a parser must not learn from, since NeCTIS is scored on them."""

from collections.abc import Iterable, Iterator, Sequence

from nested_structs.formats import read_documents
from nested_structs.text.sanskrit.scripts import to_slp1
from nested_structs.text.sanskrit.sounds import plain_member

OUT_OF_DOMAIN_WORKS = ("Agnipurāṇa", "Viṣṇupurāṇa")
"""The works of NeCTIS-OOD."""
SHARED_RUN = 5


class HeldOut:
    """Tells the lines that are from NeCTIS-OOD's works, or that quote a held-out sentence.

    # Parameters

    sentences : the words of each held-out sentence, in SLP1.
    """

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        self._runs = {run for words in sentences for run in _list_runs(words)}

    @classmethod
    def from_files(cls, paths: Iterable[str]) -> "HeldOut":
        """Holds out the sentences of files of compounds."""
        documents = (document for path in paths for document in read_documents(path))
        return cls(to_slp1(document.tokens, document.script or "slp1") for document in documents)

    def covers(self, words: Sequence[str], work: str | None) -> bool:
        """Returns whether a line of a work, given as words in SLP1, must be left out."""
        return work in OUT_OF_DOMAIN_WORKS or not self._runs.isdisjoint(_list_runs(words))


def _list_runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    plain = list(map(plain_member, words))
    return zip(*(plain[start:] for start in range(SHARED_RUN)), strict=False)
