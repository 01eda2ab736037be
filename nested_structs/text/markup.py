"""Turns superscripts, subscripts, TeX, inline tags and named characters into plain text.

A reader puts a mark such as `SUPERSCRIPT` before each script, and `END` after it. `spell_scripts`
then writes it out, since its spelling depends on the characters on both sides.
"""

import html
import re
import unicodedata
from functools import cache, lru_cache
from html.entities import html5
from typing import Any

# XML cannot hold these control characters, so they are never part of an article.
SUPERSCRIPT, SUBSCRIPT, REFERENCE, END = "\x01", "\x02", "\x03", "\x04"
POWER = "\x05"
"""A superscript in a formula, which is never a citation."""

INLINE_TAG_NAMES = "a|b|i|u|em|strong|sub|sup|inf|sc|scp|small|span|italic|bold|underline|monospace"
MAX_TEX_CHARACTERS = 5_000
"""A longer formula is left as it is written."""

_MARK = re.compile("([\x01-\x05])")
# Typesetters often raise a sign apart from its number: 10<sup>-</sup><sup>6</sup>.
_SPLIT_SIGN = re.compile(r"(\x01[+\-−–]|\x01\d(?=..[+\-−]\x04))\x04\x01")
_CONTEXT = 30
_LAYOUT = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_CITATIONS = re.compile(r"[1-9]\d{0,2}(?:\s?[,;\-‐–—−]\s?[1-9]\d{0,2})*")
_NUMBER = re.compile(r"(?:(?<![\w.\-‐])|(?<=[\d\s][x×\-‐])|(?<=^[\-‐]))\d+(?:[.,]\d+)?\Z")
_TEN = re.compile(r"(?:(?<![\w.])|[x×])10\s?\Z")
_YEAR = re.compile(r"\b(?:19|20)\d\d\Z")
_EXPONENT = re.compile(r"[+\-−–]?\d+(?:\.\d+)?")
_ORDINAL = re.compile("st|nd|rd|th|[oº°]")
_ELEMENT = re.compile(r"\s[A-Z][a-z]?(?![a-z])")
_LETTERED_NAME = re.compile(r"\w{3}(?:in|ine|itis) [A-HK]\Z")
_LAST_WORD = re.compile(r"\w+\Z")
# Raised digits after these are a power, a position in a peptide or an orbital's electrons.
_SYMBOL = re.compile(
    r"\d*(?:[^\W\d]|[^\W\d][^\W\dA-Z]|[kMG]?(?:Hz|Pa|Da)|[mµμnkd][A-Z]|mmHg|[mµμnp]?mol"
    r"|(?i:min|sec|chi|tau|eta|rho|sin|cos|tan|log|(?:centi|milli|kilo)?met(?:er|re)s?|inch)"
    r"|[DLp]?(?i:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val"
    r"|Nle|Sar|Aib|Orn))"
)

_TAG = re.compile(
    rf"""<(/?)(?:jats:)?({INLINE_TAG_NAMES}|p|br|inline-formula|tex-math|mml:\w+)
    (?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[\w-]+))*\s*/?>""",
    re.IGNORECASE | re.VERBOSE,
)
_SCRIPT_TAGS = {"sup": SUPERSCRIPT, "sub": SUBSCRIPT, "inf": SUBSCRIPT}
_CHARACTER = re.compile(r"&(?:amp;)*(?:([A-Za-z][\w.]{1,30})|(#\d{1,7}|#[xX][\da-fA-F]{1,6}));")
_TEX_PREAMBLE = re.compile(r"\\documentclass.{0,1000}?\\begin\{document\}|\\end\{document\}", re.S)
_TEX_IN_PROSE = re.compile(r"\$\$?([^$]{1,500})\$\$?(?!\d)")
_TEX_SYNTAX = re.compile(r"\\[A-Za-z]|[\^_]\{")
_TEX_SCRIPT = re.compile(r"(?<!\\)([\^_])\s*")
_TEX_UPRIGHT_GREEK = re.compile(r"\\(?:up|Up)(?=[a-z]{2})(?!arrow|downarrow|lus|harpoon|silon)")

_GREEK_LETTERS = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_GREEK_ACCENTS = {"ac": "\u0301", "di": "\u0308", "dia": "\u0308\u0301", "": ""}


@cache
def named_characters() -> dict[str, str]:
    """Returns the characters of ISO's entity sets and JATS, by name: `ndash`, `agr`, `b.beta`.

    HTML has all the sets but three Greek ones, whose names follow a pattern.
    """
    named = {name.removesuffix(";"): text for name, text in html5.items()}
    named |= {f"b.{name}": text for name, text in named.items() if "\u0370" <= text <= "\u03ff"}
    for code, name in enumerate(_GREEK_LETTERS.split(), ord("α")):
        for accent, marks in _GREEK_ACCENTS.items():
            for prefix, letter in ((name.upper(), chr(code).upper()), (name, chr(code))):
                named[f"{prefix}{accent}gr"] = unicodedata.normalize("NFC", letter + marks)
    return named | {"gcaron": "ǧ", "Hmacr": "H\u0304", "franc": "₣"}


def decode_markup(text: str) -> str:
    """Decodes the tags, references and TeX that publishers leave within an abstract's text.

    A tag counts only if it is closed, so `a<b>c` stays. Scripts are left for `spell_scripts`.
    """
    if "&" in text:
        text = _CHARACTER.sub(_decode_character, text)
    if "<" in text:
        closed = {name.lower() for slash, name in _TAG.findall(text) if slash} | {"br"}
        text = _TAG.sub(lambda tag: _decode_tag(tag) if tag[2].lower() in closed else tag[0], text)
    if "$" in text:
        text = _TEX_IN_PROSE.sub(_decode_formula, _TEX_PREAMBLE.sub("", text))
    return text


def _decode_character(match: re.Match[str]) -> str:
    if match[1]:
        return named_characters().get(match[1], match[0])
    return html.unescape(f"&{match[2]};")


def _decode_tag(tag: re.Match[str]) -> str:
    is_closing, name = tag[1], tag[2].lower()
    if name in _SCRIPT_TAGS:
        return END if is_closing else _SCRIPT_TAGS[name]
    return " " if name in ("p", "br") else ""


def _decode_formula(match: re.Match[str]) -> str:
    return decode_tex(match[1]) if _TEX_SYNTAX.search(match[1]) else match[0]


@lru_cache(maxsize=1_000)
def decode_tex(formula: str) -> str:
    """Returns the text of a TeX formula, with its scripts marked for `spell_scripts`."""
    tex = _TEX_PREAMBLE.sub("", formula).strip().strip("$").strip()
    if len(tex) > MAX_TEX_CHARACTERS:
        return tex
    converter, macros = _make_tex_converter()
    marked = _TEX_SCRIPT.sub(lambda mark: r"\raised " if mark[1] == "^" else r"\lowered ", tex)
    try:
        text = converter.latex_to_text(_TEX_UPRIGHT_GREEK.sub(r"\\", marked), latex_context=macros)
    except Exception:  # pylatexenc raises errors of many kinds for a macro that lacks an argument.
        return tex
    return " ".join(unicodedata.normalize("NFKC", text).split()) or tex


@cache
def _make_tex_converter() -> tuple[Any, Any]:
    """Returns pylatexenc's converter and its parser's macros, both taught to mark scripts."""
    from pylatexenc import latex2text, latexwalker, macrospec

    spellings = {"raised": f"{POWER}%s{END}", "lowered": f"{SUBSCRIPT}%s{END}"}
    macros = latexwalker.get_default_latex_context_db()
    macros.add_context_category("scripts", [macrospec.MacroSpec(name, "{") for name in spellings])
    texts = latex2text.get_default_latex_context_db()
    specs = [latex2text.MacroTextSpec(name, spelling) for name, spelling in spellings.items()]
    texts.add_context_category("scripts", specs)
    return latex2text.LatexNodes2Text(texts, strict_latex_spaces="based-on-source"), macros


def spell_scripts(marked: str) -> str:
    """Returns a text on one line, with its marked scripts written out.

    A script joins its word, as in `CD8+` and `CO2`, unless that would change a number or a name:
    `10^6`, `SO4^2-`, `cisplatin [7]`. A script within a script just joins it.
    """
    if _MARK.search(marked):
        marked = "".join(_spell_parts(_split_scripts(marked)))
    if "  " in marked or not marked.isprintable():
        marked = _LAYOUT.sub(" ", marked)
    return marked.strip()


def _split_scripts(marked: str) -> list[tuple[str, str]]:
    """Returns plain text and outermost scripts in turn, each with the marks that opened in it."""
    first, *rest = _MARK.split(_SPLIT_SIGN.sub(r"\1", marked))
    parts, depth = [([""], [first])], 0
    for mark, text in zip(rest[::2], rest[1::2], strict=True):
        if (mark != END and depth == 0) or (mark == END and depth == 1):
            parts.append(([], []))
        if mark == END:
            depth = max(depth - 1, 0)
        else:
            depth += 1
            parts[-1][0].append(mark)
        parts[-1][1].append(text)
    return [("".join(marks), "".join(texts)) for marks, texts in parts]


def _spell_parts(parts: list[tuple[str, str]]) -> list[str]:
    spelled: list[str] = []
    before = ""
    for (marks, text), (_, after) in zip(parts, [*parts[1:], ("", "")], strict=True):
        if marks and (script := text.strip()):
            leading, _, trailing = text.partition(script)
            after = trailing + after[:_CONTEXT]
            spelling = _spell_script(marks, before + leading, script, after)
            if spelling.startswith("^"):
                spelled[-1], leading = spelled[-1].rstrip(), ""
            if spelling[-1].isdigit() and after[:1].isdigit():
                spelling += " "
            text = leading + spelling + trailing
        spelled.append(text)
        before = (before + text[-_CONTEXT:])[-_CONTEXT:]
    return spelled


def _spell_script(marks: str, before: str, script: str, after: str) -> str:
    if marks[0] == SUBSCRIPT:
        return f"_{script}" if before[-1:].isdigit() and script[0].isdigit() else script
    if REFERENCE not in marks and not is_citation(before, script, after):
        return _spell_superscript(before, script, after)
    if marks[0] == POWER:
        return f"^{script}"
    is_mark = SUPERSCRIPT in marks or (before[-1:].isalnum() and _CITATIONS.fullmatch(script))
    if is_mark and script[0] not in "[(" and not before.endswith(("[", "(")):
        script = f"[{script}]"
    if before[-1:].isalnum() or (is_mark and before[-1:].strip(" ([-–")):
        script = f" {script}"
    return f"{script} " if after[:1].isalnum() else script


def _spell_superscript(before: str, script: str, after: str) -> str:
    joins_digits = before[-1:].isdigit() and script[0].isdigit()
    if script == "TM":
        return "™"
    is_isotope = script[0].isdigit() and (after[:1].isupper() or _ELEMENT.match(after))
    if (
        _TEN.search(before)
        and _EXPONENT.fullmatch(script)
        and (before[-1] == "0" or not is_isotope)
    ):
        return f"^{script}"
    if script[0].isdigit() and after[:1].isupper():
        return f" {script}" if joins_digits else script
    if _NUMBER.search(before) and not _ORDINAL.fullmatch(script) and any(map(str.isalnum, script)):
        return f"^{script}"
    is_note = len(script) == 1 and script.isalpha() and len(before) > 3 and before[-4:].isalpha()
    return f"^{script}" if joins_digits or is_note else script


def is_citation(before: str, script: str, after: str) -> bool:
    """Tells whether raised characters are the numbers of references, as in `cisplatin⁷`.

    They are not after a number, a unit or an amino acid (`10⁶`, `m²`, `Ser⁴⁷³`), nor before an
    element (`¹⁸F`). `script` is in plain digits; the others are a few words on either side.
    """
    if not _CITATIONS.fullmatch(script) or after[:1].isupper() or after.startswith("+"):
        return False
    text = before.rstrip()
    if text != before and not text.endswith(".") and (after[:1].isalpha() or _ELEMENT.match(after)):
        return False
    if _YEAR.search(text) or _LETTERED_NAME.search(text):
        return True
    if word := _LAST_WORD.search(text):
        is_list = "," in script and not after.startswith(("-", "]"))
        return is_list or not (_NUMBER.search(text) or _SYMBOL.fullmatch(word[0]))
    if text.endswith((")", "]")):
        return script not in ("2", "3")
    return text.endswith(tuple(".,;:?!%'\"’”®™"))
