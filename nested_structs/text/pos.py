"""Part-of-speech tags from a spaCy pipeline."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from nested_structs.errors import InputError

Tagger = Callable[[list[str]], list[str]]
DEFAULT_PIPELINE = "en_core_web_sm"
_UNNEEDED = ["parser", "senter", "ner", "lemmatizer"]


@cache
def load_tagger(name: str = DEFAULT_PIPELINE) -> Tagger:
    """A function from a sentence's tokens to their tags, by a pipeline's name or folder.

    The tags are the pipeline's fine ones, Penn's for English, or else its universal ones.
    """
    import spacy
    from spacy.tokens import Doc

    try:
        pipeline = spacy.load(name, exclude=_UNNEEDED)
    except OSError as error:
        raise InputError(_explain_installation(name)) from error

    def tag(tokens: list[str]) -> list[str]:
        # spaCy refuses a token with no characters.
        tagged = pipeline(Doc(pipeline.vocab, words=[token or " " for token in tokens]))
        return [token.tag_ or token.pos_ or "X" for token in tagged]

    if tag(["the"]) == ["X"]:
        raise InputError(f"the spaCy pipeline {name} gives no POS tags: use one with a tagger")
    return tag


def _explain_installation(name: str) -> str:
    if Path(name).exists() or not name.isidentifier():
        return f"{name} is not a spaCy pipeline: give a pipeline's name, or its folder"
    if name.startswith("en_core_sci"):
        command = "follow https://allenai.github.io/scispacy"
    else:
        command = f"run: python -m spacy download {name}"
    return f"the spaCy pipeline {name} is not installed. To install it, {command}"
