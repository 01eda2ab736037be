"""Partly labelled compounds from the DCS, which has their members' analyses and no trees.

The evidence is a gender that the last noun never has alone, the dual, agreement, and the rules of
`dcs_tags.toml`. It tells of the outermost bracket. All is IAST.
"""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from nested_structs.structures import Analysis
from nested_structs.text.sanskrit.joining import join
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1, slp1_to_iast

BAHUVRIHI = "Bahuvrihi"
# A neuter singular may also be a collective or an adverb, whatever the gender of its noun.
_BAHUVRIHI_OR_NEUTER = f"{BAHUVRIHI}|Ds|Tds|Avyayibhava"
NO_BAHUVRIHI = "Tatpurusha|Dvandva|Avyayibhava"

_LEAST_USES_ALONE = 20
_SHARE_OF_A_FOREIGN_GENDER = 0.02
_TIMES_AS_COMMON = 4
_OWN_SHARE = 0.9
_SHARE_OF_A_RARE_DUAL = 0.05
_LEAST_USES_OF_A_MEMBER = 30
_SEGMENT = re.compile(r"([^-+ ]+)([-+ ]?)")
# The DCS has these as words, and NeCTIS as members.
_PREFIXES = ("a", "an", "su", "sa", "ati", "nānā")
_SAME_IN_MASCULINE_AND_NEUTER = ("Ins", "Dat", "Abl", "Gen", "Loc")


class Token(NamedTuple):
    """A segment, and whether the next one continues its compound."""

    form: str
    analysis: Analysis
    is_member: bool


class Rule(NamedTuple):
    """A rule of `dcs_tags.toml`. An empty set allows anything."""

    tag: str
    first: frozenset[str]
    last: frozenset[str]
    upos: frozenset[str]
    long: bool


class Label(NamedTuple):
    """The tags that a compound's outermost bracket may have."""

    tag: str
    splits_before_last: bool = False


def read_tokens(segmented: str, analyses: Sequence[Analysis], prefixes: bool) -> list[Token]:
    """Returns a line's tokens. With `prefixes`, one such as `su` is a member of its word."""
    tokens = []
    for (form, mark), analysis, following in zip(
        _SEGMENT.findall(segmented), analyses, [*analyses[1:], Analysis("")], strict=True
    ):
        is_prefix = prefixes and mark == "+" and form in _PREFIXES and not analysis.feats
        is_member = mark == "-" or (is_prefix and "Case=" in following.feats)
        tokens.append(Token(form, analysis, is_member))
    return tokens


def find_compounds(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each compound."""
    start = 0
    for end, token in enumerate(tokens, 1):
        if not token.is_member:
            if end - start > 1:
                yield start, end
            start = end


class Evidence:
    """Labels compounds by what the lines of a corpus show of their words."""

    def __init__(self, lines: Iterable[Sequence[Token]]) -> None:
        self._alone: dict[str, Counter[str]] = defaultdict(Counter)
        self._bound: dict[str, Counter[str]] = defaultdict(Counter)
        self._members: Counter[Token] = Counter()
        lasts: Counter[tuple[str | None, Analysis]] = Counter()
        for tokens in lines:
            before = None
            for token in tokens:
                if token.is_member:
                    self._members[token] += 1
                elif token.analysis.upos == "NOUN":
                    lasts[before, token.analysis] += 1
                before = token.analysis.lemma if token.is_member else None
        for (before, last), count in lasts.items():
            values = "", last.get_feature("Gender") or "-", last.get_feature("Number") or "-"
            uses = self._alone if before is None else self._bound
            uses[last.lemma].update(dict.fromkeys(values, count))
        self._pairs: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for (before, last), count in lasts.items():
            if before is not None:
                pair = self._pairs[before, last.lemma]
                pair["all"] += count
                pair["foreign"] += count * self._has_borrowed_gender(last)
                pair["dual"] += count * (last.get_feature("Number") == "Dual")
        self._rules, self._groups = _read_rules()
        self._firsts = self._index_first_members()
        self._lasts = _index_last_members(self._rules)
        self._cut = cache(self._find_cut)

    def has_foreign_gender(self, last: Analysis) -> bool:
        """Returns whether a noun has a gender that it hardly ever has outside compounds."""
        gender = last.get_feature("Gender")
        return bool(gender) and self._compute_share(last, gender) < _SHARE_OF_A_FOREIGN_GENDER

    def _has_borrowed_gender(self, last: Analysis) -> bool:
        """Returns whether a gender is foreign to a noun, or is far commoner in its compounds."""
        gender, uses = last.get_feature("Gender"), self._bound.get(last.lemma)
        in_compounds = uses[gender] / uses[""] if uses and gender else 0
        is_commoner = in_compounds > _TIMES_AS_COMMON * self._compute_share(last, gender)
        return is_commoner or self.has_foreign_gender(last)

    def _compute_share(self, noun: Analysis, value: str) -> float:
        """Returns how often a noun alone has a gender or a number; 1 where that is not known."""
        uses = self._alone.get(noun.lemma) if noun.upos == "NOUN" else None
        return uses[value] / uses[""] if uses and uses[""] >= _LEAST_USES_ALONE else 1

    def label(self, tokens: Sequence[Token], start: int, end: int) -> Label | None:
        """Returns what is known of the compound `[start, end)` of a line, if anything is."""
        members = [token.analysis for token in tokens[start:end]]
        first, last = members[-2:]
        agreeing = _find_agreeing(tokens, start, end)
        agrees = bool(agreeing)
        by_rule = self._apply_rules(members)
        pair = self._pairs.get((first.lemma, last.lemma), Counter())
        if self._is_of_one_group(members):
            return Label("Di|Ds" if last.get_feature("Number") == "Sing" else "Di")
        if self._has_borrowed_gender(last):
            return _label_foreign_gender(last, agrees, by_rule)
        if last.upos == "NOUN" and pair["foreign"] > 1 and 2 * pair["foreign"] >= pair["all"]:
            return _narrow(BAHUVRIHI, by_rule) if agrees else None
        if by_rule:
            return by_rule
        if self._is_dual_of_two(members, pair):
            return Label("Di")
        if last.upos != "NOUN":
            return None
        return self._label_by_agreement(first, last, agreeing, bool(pair["foreign"]))

    def _label_by_agreement(
        self, first: Analysis, last: Analysis, agreeing: set[str], is_ever_borrowed: bool
    ) -> Label | None:
        """Labels a compound whose noun has its own gender, by the words that agree with it.

        Where gender does tell, nine in ten of those with a participle and an agreeing word are
        bahuvrihis; four in five with an adjective and an agreeing noun; and few with neither.
        """
        case, gender, _ = _get_cell(last)
        if agreeing:
            qualifies_noun = gender == "Masc" and not agreeing.isdisjoint(["NOUN", "PRON"])
            is_likely = _is_past_participle(first) or (first.upos == "ADJ" and qualifies_noun)
            return Label(BAHUVRIHI) if is_likely else None
        is_own = last.lemma in self._alone and self._compute_share(last, gender) > _OWN_SHARE
        may_be_epithet = case == "Voc" or (gender == "Masc" and first.upos not in ("NOUN", "PRON"))
        return Label(NO_BAHUVRIHI) if is_own and not (may_be_epithet or is_ever_borrowed) else None

    def _apply_rules(self, members: Sequence[Analysis]) -> Label | None:
        first, last = members[-2:]
        is_long = len(members) > 2
        if last.upos == "VERB" and not _is_past_participle(last):
            return None
        for rule in self._rules:
            if (
                last.upos in rule.upos
                and (not rule.last or last.lemma in rule.last)
                and (not rule.first or not rule.first.isdisjoint([first.lemma, first.upos]))
                and (not is_long or (rule.long and members[0].feats))
            ):
                return Label(rule.tag, is_long)
        return None

    def _is_of_one_group(self, members: Sequence[Analysis]) -> bool:
        lemmas = {member.lemma for member in members if member.upos == "NOUN"}
        _, gender, number = _get_cell(members[-1])
        is_possible = len(lemmas) == len(members) and (number != "Sing" or gender == "Neut")
        return is_possible and any(lemmas <= group for group in self._groups)

    def _is_dual_of_two(self, members: Sequence[Analysis], pair: Counter[str]) -> bool:
        """Returns whether two nouns always make a dual, although the last seldom is one."""
        are_nouns = [member.upos for member in members] == ["NOUN", "NOUN"]
        is_rare = self._compute_share(members[-1], "Dual") < _SHARE_OF_A_RARE_DUAL
        return are_nouns and is_rare and 0 < pair["dual"] == pair["all"]

    def cut_words(self, tokens: Sequence[Token]) -> list[Token]:
        """Cuts the compounds that the DCS has as one word, where a rule knows their last member."""
        cut: list[Token] = []
        for before, token in zip([None, *tokens], tokens, strict=False):
            form, analysis, is_member = token
            is_alone = not (is_member or (before and before.is_member))
            found = is_alone and analysis.upos in ("NOUN", "ADJ") and self._cut(*analysis[:2])
            if found and form.startswith(found[1]):
                first, shared, lemma, upos = found
                last_form = _get_first_letter(lemma) + form.removeprefix(shared)
                cut += first, Token(last_form, Analysis(lemma, upos, analysis.feats), False)
            else:
                cut.append(token)
        return cut

    def _find_cut(self, lemma: str, upos: str) -> tuple[Token, str, str, str] | None:
        """Returns the first member, the word up to the last one's second letter, and that one."""
        letters = iast_to_slp1(lemma) or ""
        for tail in range(3, len(letters)):
            heads = (letters[:size] for size in range(tail - 3, tail))
            firsts = [first for head in heads for first in self._firsts.get(head, ())]
            for last, last_upos in self._lasts.get(letters[tail:], ()):
                for first in firsts:
                    members = [first.analysis, Analysis(last, last_upos)]
                    label = self._apply_rules(members)
                    # An adjective that ends in a noun can only be a bahuvrihi.
                    is_exocentric = (upos, last_upos) == ("ADJ", "NOUN")
                    if label is None or (is_exocentric and label.tag[0] != "B"):
                        continue
                    if join(iast_to_slp1(f"{first.form}-{last}") or "").text == letters:
                        return first, slp1_to_iast(letters[:tail]), last, last_upos
        return None

    def _index_first_members(self) -> dict[str, list[Token]]:
        """Lists the common members under all but their last letter, the commonest first."""
        firsts: dict[str, list[Token]] = defaultdict(list)
        for token, count in self._members.most_common():
            letters = iast_to_slp1(token.form) or ""
            if count >= _LEAST_USES_OF_A_MEMBER and len(letters) > 2:
                firsts[letters[:-1]].append(token)
        return firsts


def _index_last_members(rules: Iterable[Rule]) -> dict[str, list[tuple[str, str]]]:
    """Lists the rules' nouns and adjectives under all but their first letter."""
    lasts: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for rule in rules:
        if "VERB" not in rule.upos:
            for lemma in sorted(rule.last):
                lasts[(iast_to_slp1(lemma) or "")[1:]].append((lemma, min(rule.upos)))
    return lasts


def _get_first_letter(word: str) -> str:
    return slp1_to_iast((iast_to_slp1(word) or "")[:1])


def _read_rules() -> tuple[list[Rule], list[frozenset[str]]]:
    content = tomllib.loads(Path(__file__).with_name("dcs_tags.toml").read_text("utf-8"))

    def read_rule(rule: dict[str, Any]) -> Rule:
        first, last, upos = (frozenset(rule.get(key, "").split()) for key in Rule._fields[1:4])
        return Rule(rule["tag"], first, last, upos, rule.get("long", False))

    groups = [frozenset(group.split()) for group in content["groups"]]
    return list(map(read_rule, content["rules"])), groups


def _is_past_participle(analysis: Analysis) -> bool:
    is_past = analysis.get_feature("Tense") in ("", "Past")
    return is_past and analysis.get_feature("VerbForm") == "Part"


def _get_cell(analysis: Analysis) -> tuple[str, ...]:
    return tuple(map(analysis.get_feature, ("Case", "Gender", "Number")))


def _find_agreeing(tokens: Sequence[Token], start: int, end: int) -> set[str]:
    """Returns the parts of speech of the other words with a compound's case, gender and number."""
    cell = _get_cell(tokens[end - 1].analysis)
    others = (token.analysis for token in (*tokens[:start], *tokens[end:]))
    return {other.upos for other in others if _get_cell(other) == cell}


def _label_foreign_gender(last: Analysis, agrees: bool, by_rule: Label | None) -> Label | None:
    case, gender, number = _get_cell(last)
    if agrees:
        return _narrow(BAHUVRIHI, by_rule)
    if gender != "Fem" and case in _SAME_IN_MASCULINE_AND_NEUTER:
        return None  # Nothing in the line shows the gender, and the corpus often has it wrong.
    is_neuter_singular = (gender, number) == ("Neut", "Sing")
    return _narrow(_BAHUVRIHI_OR_NEUTER if is_neuter_singular else BAHUVRIHI, by_rule)


def _narrow(tag: str, by_rule: Label | None) -> Label:
    """Returns the tags of bahuvrihis that a rule names, or else `tag`."""
    own = [name for name in by_rule.tag.split("|") if name[0] == "B"] if by_rule else []
    return by_rule._replace(tag="|".join(own)) if by_rule and own else Label(tag)
