from nested_structs.corpora.sentences import join_sentences, sentences
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document


def describe(document):
    return sorted(
        (document.mention_text(span), *span.attributes.items()) for span in document.mentions
    )


def test_mentions_keep_their_pieces_and_keys_when_sentences_are_split_and_joined():
    mentions = [
        Mention([(0, 7)], "Drug", identifier="MESH:D001241"),
        Mention([(16, 20), (31, 35)], "Sign", extra={"note": 1}, source="rules.tsv"),
    ]
    text = text_document("Aspirin helped. Neck and joint pain eased.")
    document = set_character_mentions(text, mentions)
    first, second = sentences(document)
    assert describe(first) == [("Aspirin", ("identifier", "MESH:D001241"))]
    assert describe(second) == [("Neck pain", ("note", 1), ("source", "rules.tsv"))]
    assert describe(join_sentences([first, second])) == describe(document)
