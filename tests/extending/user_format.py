"""A user's format, written against the release. Never change it to suit the code."""

from nested_structs.formats import Format, register_format
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document


def parse_bars(line, location):
    text, *items = line.split(" ||| ")
    mentions = [Mention([(int(a), int(b))], label) for a, b, label in map(str.split, items)]
    return set_character_mentions(text_document(text, location), mentions)


def write_bars(documents, target):
    with target.open() as file:
        for document in map(target.with_text, documents):
            places = [(*document.characters(s.start, s.end), s.type) for s in document.entities]
            print(document.text, *(f"{a} {b} {t}" for a, b, t in places), sep=" ||| ", file=file)


register_format(
    Format(
        name="bars",
        detect=lambda source: " ||| " in source.head,
        read=lambda source: source.parse_lines(parse_bars),
        write=write_bars,
        holds=("entities", "text"),
    )
)
