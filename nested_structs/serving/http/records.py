"""The JSON of requests and answers: reading it, writing it, and its schemas.

`from_record` is the only judge of a record, so the pydantic models serve the description alone.
"""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model
from starlette.exceptions import HTTPException

from nested_structs.errors import InputError
from nested_structs.formats.json_stream import TOO_DEEP, check_depth
from nested_structs.nn.predictor import MAX_K_BEST
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.fields import show
from nested_structs.structures.records import from_record, to_record
from nested_structs.text.sanskrit.scripts import SCRIPTS

_EXAMPLE = '{"text": "..."}'
_encode_strictly = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False
).encode
encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Records:
    """The records of one request. Unless it is to `keep_going`, a bad one raises a 422."""

    def __init__(self, body: bytes, task: str, keep_going: bool) -> None:
        value = parse_json(body)
        if not isinstance(value, dict | list):
            expected = f"a record such as {_EXAMPLE}, or an array of them"
            raise InputError(f"the body must be {expected}, not {show(value)}")
        self.is_array, self._keep_going = isinstance(value, list), keep_going
        self.items: list[DocumentOrError] = []
        for index, record in enumerate(value if self.is_array else [value]):
            self.items.append(self.check(index, read_record(record, task)))

    def check(self, index: int, item: DocumentOrError) -> DocumentOrError:
        """Returns the item, unless it is an error that fails the request."""
        if isinstance(item, InputError) and not self._keep_going:
            raise HTTPException(422, self._to_record(index, item))  # type: ignore[arg-type]
        return item

    def to_json(self) -> str:
        """Writes a record for a record, and an array for an array."""
        lines = ",\n".join(encode(self._to_record(*pair)) for pair in enumerate(self.items))
        return f"[{lines}]" if self.is_array else lines

    def _to_record(self, index: int, item: DocumentOrError) -> dict[str, Any]:
        if isinstance(item, Document):
            return to_record(item)
        if not self.is_array:
            return item.to_record()
        error = InputError(f"the record at index {index}: {item.message}")
        return error.to_record() | {"index": index}


def parse_json(body: bytes) -> Any:
    """Returns the value of a body, or raises a 400 that says why it has none."""
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"the body is not valid JSON: {error.msg.removesuffix(' at')} at {place}"
        if error.msg == "Extra data":
            cause += "; send several records as an array"
        elif error.pos == 0:
            cause += f"; send a record such as {_EXAMPLE}"
    except UnicodeDecodeError as error:
        cause = f"the body is not UTF-8, at byte {error.start:,}"
    except RecursionError:
        cause = TOO_DEEP
    except ValueError:
        cause = "the body has a number with too many digits"
    raise HTTPException(400, cause)


def read_record(record: Any, task: str) -> DocumentOrError:
    """Returns the document of a request's record, or the error that stands in its place."""
    try:
        check_writable(record)
        return from_record(record, task=task)
    except InputError as error:
        return InputError(error.message)  # Its traceback would keep the whole body alive.


def check_writable(record: Any) -> None:
    """Refuses what Python reads but JSON in UTF-8 cannot hold, since users' keys are sent back."""
    try:
        written = _encode_strictly(record)
        written.encode()
    except UnicodeEncodeError as error:
        half = f"\\u{ord(error.object[error.start]):x}"
        raise InputError(f"{half} is half a character (a lone surrogate); remove it") from None
    except ValueError:
        raise InputError("NaN and Infinity are not JSON; write null in their place") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    check_depth(record, written, None)


# A key that users may also have for a purpose of their own is described, and not typed.
class Record(BaseModel, extra="allow"):
    """A record of nested_structs' JSON Lines, with a text or tokens. Your own keys pass through."""

    text: str | None = Field(None, description="Raw text, which the model tokenises.")
    sentence: Any = Field(None, description="Another name for `text`.")
    tokens: list[str] | None = Field(None, description="With a text, its pieces in order.")
    pos: list[str] | None = Field(None, description="A tag for each token.")
    doc_id: Any = Field(None, description="The document that the record belongs to.")


class SanskritRecord(Record):
    """A record with a `text`, `tokens`, `segmented` or `parse`. Your own keys pass through."""

    script: Any = Field(None, description=f"One of {', '.join(SCRIPTS)}; detected by default.")
    k_best: int | None = Field(None, ge=1, le=MAX_K_BEST, description="Alternatives to list.")


class Place(BaseModel, extra="allow"):
    start: int
    end: int
    start_char: int | None = None
    end_char: int | None = None
    score: float | None = None


class Span(Place):
    type: str
    text: str | None = None
    identifier: str | None = Field(None, description="The concept that the mention names.")
    concept: str | None = Field(None, description="That concept's preferred name.")
    source: str | None = Field(None, description="The model or file that gave the mention.")


class Compound(Place):
    spans: list[Span]


class Error(BaseModel):
    error: str
    index: int | None = Field(None, description="The record's place in the array.")


class Health(BaseModel):
    status: Literal["ok"]
    model: str
    task: str
    queued: int


def create_prediction_model(tasks: set[str]) -> type[BaseModel]:
    """Creates the schema of an answer, which has the keys of the tasks that are served."""
    fields: dict[str, Any] = {"tokens": list[str]}
    if "entities" in tasks:
        fields["entities"] = list[Span]
        fields["discontinuous"] = Annotated[Any, Field(None, description="Mentions in `pieces`.")]
    if "sandhi" in tasks:
        fields["segmented"] = Annotated[Any, Field(None, description="The text without sandhi.")]
    if tasks & {"morphology", "compounds"}:
        fields["analyses"] = Annotated[Any, Field(None, description="Each token's morphology.")]
    if "compounds" in tasks:
        fields["compounds"] = list[Compound]
        fields["parse"] = Annotated[Any, Field(None, description="The text with its brackets.")]
    summary = "The record, with what the model found."
    return create_model("Prediction", __doc__=summary, __config__={"extra": "allow"}, **fields)
