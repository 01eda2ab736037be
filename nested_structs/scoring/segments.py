"""The scores of a line with its sandhi undone, as counts that can be summed over lines."""

from collections import Counter
from collections.abc import Mapping, Sequence

from nested_structs.scoring.fractions import accuracy_of, precision_recall_f1
from nested_structs.text.sanskrit.joining import member_of_stem
from nested_structs.text.sanskrit.sounds import pausal, plain_spelling

Segment = tuple[str, bool]
"""A form in SLP1, and whether a hyphen follows it."""

_PRONOUNS = {"sa": "saH", "eza": "ezaH"}


def plain_segments(segments: Sequence[Segment], stems: bool = False) -> list[Segment]:
    """One spelling for each pausal form. With `stems`, a member may be given as its stem."""
    return [(_spell_plainly(form, joined and stems), joined) for form, joined in segments]


def _spell_plainly(form: str, is_stem: bool) -> str:
    form = member_of_stem(form, "k") if is_stem else _PRONOUNS.get(form, pausal(form))
    return plain_spelling(form)


def count_segments(gold: Sequence[Segment], predicted: Sequence[Segment]) -> Counter[str]:
    """What the scores need from the `plain_segments` of one line."""
    gold_forms, forms = ([form for form, _ in side] for side in (gold, predicted))
    return Counter(
        lines=1,
        right_lines=int(forms == gold_forms),
        strict_lines=1,
        right_strict_lines=int(predicted == gold),
        gold_segments=len(gold),
        predicted_segments=len(predicted),
        right_segments=(Counter(forms) & Counter(gold_forms)).total(),
    )


def segment_scores(counts: Mapping[str, int]) -> dict[str, float]:
    """The shares of `lines` that are wholly right, also in their hyphens; and F1 over segments."""
    sides = (counts.get(f"{side}_segments", 0) for side in ("right", "gold", "predicted"))
    return {
        "lines": accuracy_of(counts, "lines"),
        "lines_strict": accuracy_of(counts, "strict_lines"),
        **precision_recall_f1(*sides),
    }
