"""Other entity taggers. Their speed hardly depends on training, so spaCy's get only a little."""

import string
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from nested_structs.formats import read_documents

BERT = "dslim/bert-base-NER"
_TRAINING_SENTENCES = 3000
_MARK = "[" + "".join("\\" + mark for mark in string.punctuation) + "]"
_ABSTRACTS_A_BATCH = 4  # For spancat, faster than 1, 16 or 64.

Predict = Callable[[list[str]], list[Any]]


def train_spacy(component: str, data: Path, run: Path) -> None:
    """Trains `spancat`, on n-grams up to 8, or the flat `ner`, by spaCy's `efficiency` recipe."""
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.tokenizer import Tokenizer
    from spacy.training import Example

    config = init_config(lang="en", pipeline=[component], optimize="efficiency", silent=True)
    if component == "spancat":
        config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, 9))
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    # It splits at every mark, as ours does: spaCy's default could not reach many of the mentions.
    infixes = spacy.util.compile_infix_regex([_MARK]).finditer
    nlp.tokenizer = Tokenizer(nlp.vocab, infix_finditer=infixes)

    examples = []
    for document in islice(read_documents(data), _TRAINING_SENTENCES):
        gold = nlp.make_doc(document.text or "")
        places = [(*document.characters(s.start, s.end), s.type) for s in document.entities or ()]
        gold.spans["sc"] = [span for place in places if (span := gold.char_span(*place))]
        gold.ents = spacy.util.filter_spans(gold.spans["sc"])
        examples.append(Example(nlp.make_doc(gold.text), gold))
    nlp.initialize(lambda: examples[:200])
    for batch in spacy.util.minibatch(examples, 16):
        nlp.update(batch)
    nlp.to_disk(run)


def load_spacy(run: str) -> Predict:
    import spacy

    nlp = spacy.load(run)
    batch_size = _ABSTRACTS_A_BATCH if nlp.has_pipe("spancat") else 16
    return lambda texts: list(nlp.pipe(texts, batch_size=batch_size))


def load_bert() -> Predict:
    """A flat tagger on BERT-base, which stands for the systems that are built on one."""
    import transformers

    options = {"aggregation_strategy": "simple", "stride": 0, "device": "cpu"}
    return transformers.pipeline("token-classification", BERT, **options)
